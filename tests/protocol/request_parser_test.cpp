#include "protocol/request_parser.h"

#include <gtest/gtest.h>

#include "protocol/request_writer.h"
#include "protocol/words.h"
#include "tests/protocol/transcript.h"
#include "tests/support/random.h"

namespace aerie::protocol {
namespace {

using namespace std::string_literals;
using test::transcribe;
using Requests = std::vector<std::vector<std::string>>;

std::string fault(std::string_view stream, const RequestLimits& limits = {}) {
  const std::string error = transcribe(stream, limits).error;
  constexpr std::string_view prefix = "ERR Protocol error: ";
  return error.starts_with(prefix) ? error.substr(prefix.size()) : error;
}

std::string random_stream(test::Random& random, Requests& requests) {
  std::string stream;
  for (std::size_t count = 1 + random.below(5); count > 0; --count) {
    auto& words = requests.emplace_back(random.below(random.one_in(5) ? 13 : 4));
    for (std::string& word : words) word = random.bytes(random.below(random.one_in(8) ? 130 : 12));
    if (random.one_in(4)) {
      for (const std::string& word : words) stream += quote(word) + ' ';
      stream += random.one_in(2) ? "\n" : "\r\n";
    } else {
      append_command(stream, words);
    }
  }
  return stream;
}

TEST(RequestParser, ReadsArraysAndInlineCommands) {
  EXPECT_EQ(transcribe("*2\r\n$3\r\nGET\r\n$0\r\n\r\nSET a 'b c'\r\nPING\n*1\r\n$3\r\n\r\n\0\r\n"s).requests,
            (Requests{{"GET", ""}, {"SET", "a", "b c"}, {"PING"}, {"\r\n\0"s}}));
}

TEST(RequestParser, EmptyRequestsHaveNoArguments) {
  EXPECT_EQ(transcribe("*0\r\n*-5\r\n\r\n \nPING\n").requests, (Requests{{}, {}, {}, {}, {"PING"}}));
}

TEST(RequestParser, ABatchSharesOneListOfViews) {
  std::string stream = "*1\r\n$4\r\nPING\r\n";
  for (int i = 0; i < 500; ++i) stream += "ECHO \"\\x41" + std::to_string(i) + "\"\n";
  RequestParser parser;
  ArgumentList arguments;
  for (std::string_view input = stream; !input.empty();)
    input.remove_prefix(parser.parse(input, arguments, {}).consumed);
  ASSERT_EQ(arguments.size(), 1001);
  EXPECT_EQ(arguments[0].data(), stream.data() + 8);
  for (int i = 0; i < 500; ++i) ASSERT_EQ(arguments.slice(1 + 2 * i, 2)[1], "A" + std::to_string(i));
}

TEST(RequestParser, MalformedRequestsGetRedisErrors) {
  for (const char* count : {"", "x", "-0", "01", "+1", "1 ", "2147483648", "99999999999999999999"}) {
    EXPECT_EQ(fault("*"s + count + "\r\n$1\r\na\r\n"), "invalid multibulk length") << count;
  }
  for (const char* length : {"", "x", "-1", "01", "536870913", "18446744073709551617"}) {
    EXPECT_EQ(fault("*1\r\n$"s + length + "\r\na\r\n"), "invalid bulk length") << length;
  }
  EXPECT_EQ(fault("*1\r\n:1\r\n"), "expected '$', got ':'");
  EXPECT_EQ(fault("*1\r\n\r\n"), "expected '$', got ' '");
  EXPECT_EQ(fault("*1\r\n\nx\r\n"), "expected '$', got ' '");
  EXPECT_EQ(fault("GET \"a\n"), "unbalanced quotes in request");
}

TEST(RequestParser, ALineMustEndWithin64KB) {
  const std::string line(RequestLimits::max_line_length, '1');
  EXPECT_EQ(transcribe(line + "\n").requests, Requests{{line}});
  EXPECT_EQ(fault(line), "");
  EXPECT_EQ(fault(line + "1"), "too big inline request");
  EXPECT_EQ(fault("*" + line), "too big mbulk count string");
  EXPECT_EQ(fault("*1\r\n$" + line), "too big bulk count string");
}

TEST(RequestParser, AZeroByteInTheFirstLineRunsNothing) {
  EXPECT_EQ(transcribe("\0\nPING\n"s).requests, Requests{});
  EXPECT_EQ(fault('\0' + std::string(70'000, '\n')), "too big inline request");
}

TEST(RequestParser, TheBulkLimitHoldsEvenWhenAllHasArrived) {
  EXPECT_EQ(fault("*1\r\n$3\r\nabc\r\n", {.max_bulk_length = 3}), "");
  EXPECT_EQ(fault("*1\r\n$4\r\nabcd\r\n", {.max_bulk_length = 3}), "invalid bulk length");
}

TEST(RequestParser, LimitsAreTighterBeforeAuth) {
  const RequestLimits stranger{.authenticated = false};
  EXPECT_EQ(transcribe("*1\r\n$4\r\nAUTH\r\n", stranger).requests, Requests{{"AUTH"}});
  EXPECT_EQ(fault("*10\r\n$16384\r\n", stranger), "");
  EXPECT_EQ(fault("*11\r\n", stranger), "unauthenticated multibulk length");
  EXPECT_EQ(fault("*1\r\n$16385\r\n", stranger), "unauthenticated bulk length");
}

TEST(RequestParser, AnnouncedSizesAllocateNothing) {
  RequestParser parser;
  ArgumentList arguments;
  const std::string_view input = "*2000000000\r\n$500000000\r\nabc";
  EXPECT_EQ(parser.parse(input, arguments, {}).status, ParseStatus::incomplete);
  EXPECT_EQ(arguments.data(), nullptr);
  EXPECT_EQ(parser.bytes_needed(input.size()), 500'000'000 - 3 + 2);
  EXPECT_LE(sizeof parser, 24);
}

TEST(RequestParser, AnErrorIsFinal) {
  RequestParser parser;
  ArgumentList arguments;
  EXPECT_EQ(parser.parse("*x\r\n", arguments, {}).status, ParseStatus::error);
  EXPECT_EQ(parser.parse("*1\r\n$4\r\nPING\r\n", arguments, {}).status, ParseStatus::error);
}

// Spoiling bytes that the parser has passed shows that it does not go back to them for each new byte.
TEST(RequestParser, ResumesWhereItStopped) {
  RequestParser parser;
  ArgumentList arguments;
  EXPECT_EQ(parser.parse("*3\r\n$1\r\na\r\n$", arguments, {}).status, ParseStatus::incomplete);
  EXPECT_EQ(parser.parse("*?\r\n??\r\na\r\n$5\r\nb", arguments, {}).status, ParseStatus::incomplete);
  EXPECT_EQ(parser.bytes_needed(16), 6);
}

TEST(RequestParser, AStreamMaySplitAtAnyByte) {
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    test::Random random(seed);
    test::Transcript sent;
    const std::string stream = random_stream(random, sent.requests);
    ASSERT_EQ(transcribe(stream), sent) << seed;
    ASSERT_EQ(transcribe(stream, {}, [] { return 1; }), sent) << seed;
    ASSERT_EQ(transcribe(stream, {}, [&] { return 1 + random.below(40); }), sent) << seed;
  }
}

TEST(RequestParser, ADamagedStreamReadsTheSameHoweverItSplits) {
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    test::Random random(seed);
    Requests unused;
    std::string stream = random_stream(random, unused);
    stream[random.below(stream.size())] = random.pick("*$\r\n-019\"");
    ASSERT_EQ(transcribe(stream), transcribe(stream, {}, [&] { return 1 + random.below(9); })) << seed;
  }
}

}  // namespace
}  // namespace aerie::protocol
