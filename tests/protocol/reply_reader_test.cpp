#include "protocol/reply_reader.h"

#include <gtest/gtest.h>

#include <cmath>

#include "protocol/request_writer.h"
#include "tests/support/reply.h"

namespace aerie::protocol {
namespace {

using test::array;
using test::nil;
using test::Reply;

constexpr std::string_view every_type =
    "*14\r\n+OK\r\n-ERR "
    "no\r\n:-5\r\n$4\r\na\r\nb\r\n_\r\n$-1\r\n*-1\r\n#t\r\n,1.5\r\n(123\r\n=6\r\nmkd:hi\r\n"
    "%1\r\n+k\r\n:1\r\n~1\r\n:2\r\n>0\r\n";

ReplyToken first_token(std::string_view bytes) {
  ReplyToken token;
  EXPECT_EQ(ReplyReader(bytes).next(token), ReadStatus::ok) << bytes;
  return token;
}

TEST(ReplyReader, ReadsEveryType) {
  const Reply reply = Reply::parse(every_type);
  EXPECT_EQ(reply, array("OK", test::error("ERR no"), -5, "a\r\nb", nil, nil, nil, true, 1.5,
                         Reply(ReplyType::big_number, "123"), "hi", array("k", 1), array(2), array()));
  EXPECT_EQ(reply.bytes(), every_type);
  EXPECT_EQ(first_token("!3\r\nERR\r\n").type, ReplyType::error);
  EXPECT_EQ(first_token(",-inf\r\n").real, -INFINITY);
  EXPECT_TRUE(std::isnan(first_token(",nan\r\n").real));
}

TEST(ReplyReader, ANumberBeyondADoubleIsRounded) {
  EXPECT_EQ(first_token(",-1" + std::string(400, '0') + "\r\n").real, -INFINITY);
  EXPECT_EQ(first_token(",+1e99999\r\n").real, INFINITY);
  EXPECT_EQ(first_token(",1e-400\r\n").real, 0);
}

// No terminator follows these bytes, so AddressSanitizer sees a read past them.
TEST(ReplyReader, ReadsNoFurtherThanItsInput) {
  const auto skip = [](std::string_view text) {
    const std::vector<char> bytes(text.begin(), text.end());
    return ReplyReader({bytes.data(), bytes.size()}).skip();
  };
  for (const char* bytes : {",N'\r\n", ",nan(\r\n", ",in\r\n", ",1e\r\n", ",1e400x\r\n", ",\r\n"}) {
    EXPECT_EQ(skip(bytes), ReadStatus::malformed) << bytes;
  }
  for (const char* bytes : {",nan\r\n", ",nan(1)\r\n", ",inf\r\n", ",1e400\r\n"}) {
    EXPECT_EQ(skip(bytes), ReadStatus::ok) << bytes;
  }
}

TEST(ReplyReader, AnUnfinishedReplyConsumesNothing) {
  for (std::size_t length = 0; length < every_type.size(); ++length) {
    ReplyReader reader(every_type.substr(0, length));
    ASSERT_EQ(reader.skip(), ReadStatus::incomplete) << length;
    ASSERT_EQ(reader.consumed(), 0);
  }
}

TEST(ReplyReader, AnAttributeBelongsToTheReplyAfterIt) {
  ReplyReader reader("|1\r\n+ttl\r\n:3\r\n+OK\r\n:1\r\n");
  EXPECT_EQ(reader.skip(), ReadStatus::ok);
  EXPECT_EQ(reader.consumed(), 19);
}

TEST(ReplyReader, MalformedRepliesAreRefused) {
  for (const char* bytes : {"\r\n", "?\r\n", ":\r\n", ":1x\r\n", "$-2\r\n", "$1\r\nabc", "%-1\r\n", "#x\r\n",
                            "_x\r\n", ",x\r\n", "=3\r\ntxt\r\n", "*9223372036854775807\r\n"}) {
    EXPECT_EQ(ReplyReader(bytes).skip(), ReadStatus::malformed) << bytes;
  }
}

TEST(ReplyReader, DeepNestingNeedsNoStack) {
  std::string bytes;
  for (int depth = 0; depth < 200'000; ++depth) bytes += "*1\r\n";
  EXPECT_EQ(ReplyReader(bytes + "_\r\n").skip(), ReadStatus::ok);
}

TEST(AppendCommand, WritesAnArrayOfBulkStrings) {
  std::string out = "x";
  append_command(out, {"SET", "", "a\r\n"});
  EXPECT_EQ(out, "x*3\r\n$3\r\nSET\r\n$0\r\n\r\n$3\r\na\r\n\r\n");
}

TEST(ReplyTree, DifferentRepliesAreUnequal) {
  const std::vector<Reply> all{
      nil, 0, 1, true, 1.0, "", "1", test::error("1"), array(), array(1), array(array(1))};
  for (const Reply& left : all) {
    for (const Reply& right : all) EXPECT_EQ(left == right, &left == &right) << left << " and " << right;
  }
}

TEST(ReplyTree, SortsAndLooksUp) {
  const Reply pairs = array("b", 1, "a", 2);
  EXPECT_EQ(array("b", "aa", "c").sorted(), array("aa", "b", "c"));
  EXPECT_EQ(pairs.sorted_pairs(), array("a", 2, "b", 1));
  EXPECT_EQ(pairs.field("a"), 2);
  EXPECT_THROW(pairs.field("c"), std::runtime_error);
  EXPECT_THROW(pairs[0].integer(), std::runtime_error);
  EXPECT_EQ(testing::PrintToString(array("a", 0, nil)), "array(\"a\", 0, nil)");
}

}  // namespace
}  // namespace aerie::protocol
