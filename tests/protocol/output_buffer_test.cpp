#include "protocol/output_buffer.h"

#include <gtest/gtest.h>

#include <array>
#include <memory>
#include <vector>

#include "tests/support/process.h"
#include "tests/support/random.h"
#include "tests/support/server_process.h"

namespace aerie::protocol {
namespace {

std::string gathered(const OutputBuffer& buffer) {
  std::array<iovec, 1024> parts;
  std::string bytes;
  for (const iovec& part : std::span(parts).first(buffer.gather(parts))) {
    bytes.append(static_cast<const char*>(part.iov_base), part.iov_len);
  }
  return bytes;
}

TEST(OutputBuffer, AnEmptyBufferOwnsNothing) {
  OutputBuffer buffer;
  buffer.append("");
  EXPECT_EQ(buffer.memory(), 0);
  buffer.append("abc");
  EXPECT_EQ(buffer.memory(), OutputBuffer::block_size);
  buffer.consume(1);
  EXPECT_EQ(buffer.front(), "bc");
  buffer.consume(2);
  EXPECT_TRUE(buffer.empty());
  EXPECT_EQ(buffer.memory(), 0);
}

TEST(OutputBuffer, BorrowedBytesAreNotCopiedAndTheLoanEndsWhenTheyLeave) {
  const auto text = std::make_shared<std::string>(50'000, 'x');
  OutputBuffer buffer;
  buffer.append("<");
  buffer.append(*text, text);
  buffer.append(">");
  EXPECT_GT(buffer.memory(), text->size());
  EXPECT_EQ(buffer.borrowed(), text->size());
  buffer.consume(1);
  EXPECT_EQ(buffer.front().data(), text->data());
  buffer.consume(text->size() - 1);
  EXPECT_EQ(text.use_count(), 2);
  buffer.consume(1);
  EXPECT_EQ(text.use_count(), 1);
  EXPECT_EQ(buffer.borrowed(), 0U);
  EXPECT_EQ(buffer.take(), ">");
}

TEST(OutputBuffer, ThousandsWithAShortMessageEachTakeLittle) {
  std::vector<OutputBuffer> buffers(5000);
  for (OutputBuffer& buffer : buffers) buffer.append("news");
  EXPECT_LE(buffers.back().memory(), 512);
  for (int count = 0; count < 10'000; ++count) buffers.back().append("more");
  EXPECT_EQ(buffers.back().take().size(), 40'004);
}

TEST(OutputBuffer, BlocksAreReused) {
  OutputBuffer first;
  first.append("a");
  const void* block = first.front().data();
  first.clear();
  OutputBuffer second;
  second.append("b");
  EXPECT_EQ(second.front().data(), block);
}

TEST(OutputBuffer, ABigReplyTakesFewBlocksAndFreesThemAsItIsSent) {
  OutputBuffer buffer;
  buffer.append(std::string(5'000'000, 'x'));
  std::array<iovec, 64> parts;
  EXPECT_EQ(buffer.gather(parts), 5);
  EXPECT_EQ(buffer.gather(std::span(parts).first(2)), 2);
  EXPECT_EQ(buffer.gather(parts, 2'500'000), 3);
  EXPECT_LT(buffer.memory(), 5'001'000);
  buffer.consume(4'500'000);
  EXPECT_LT(buffer.memory(), 1'100'000);
}

TEST(OutputBuffer, TheLimitIsExactAndOverflowLastsUntilClear) {
  OutputBuffer buffer;
  buffer.set_limit(4);
  buffer.append("abcd");
  buffer.consume(1);
  buffer.append("e");
  EXPECT_FALSE(buffer.overflowed());
  buffer.append("f");
  EXPECT_TRUE(buffer.overflowed());
  buffer.consume(2);
  buffer.append("g");
  EXPECT_EQ(buffer.take(), "de");
  EXPECT_FALSE(buffer.overflowed());
  EXPECT_EQ(buffer.limit(), 4);
}

TEST(OutputBuffer, ALoweredLimitAppliesToTheNextByte) {
  OutputBuffer buffer;
  buffer.append("abcd");
  buffer.set_limit(2);
  EXPECT_FALSE(buffer.overflowed());
  buffer.append("e");
  EXPECT_TRUE(buffer.overflowed());
  EXPECT_EQ(buffer.size(), 4);
}

TEST(OutputBuffer, SplicingKeepsToTheLimitAndCarriesOverflow) {
  OutputBuffer small;
  small.set_limit(10'000);
  OutputBuffer source;
  source.append(std::string(10'001, 'x'));
  small.splice(source);
  EXPECT_TRUE(small.overflowed());
  EXPECT_EQ(source.memory(), 0);
  source.splice(small);
  EXPECT_TRUE(source.overflowed());
}

TEST(OutputBuffer, MovingTakesTheContent) {
  OutputBuffer source;
  source.append("abc");
  OutputBuffer target;
  target.append("old");
  target = std::move(source);
  target.append("d");
  EXPECT_EQ(target.take(), "abcd");
}

TEST(OutputBuffer, RunningOutOfMemoryOverflows) {
  if (test::sanitized) GTEST_SKIP() << "AddressSanitizer cannot run with a capped address space";
  const auto fill = [] {
    const std::string chunk(1 << 20, 'x');
    const rlimit cap{128 << 20, 128 << 20};
    setrlimit(RLIMIT_AS, &cap);
    OutputBuffer buffer;
    for (int i = 0; i < 200; ++i) buffer.append(chunk);
    _exit(buffer.overflowed() ? 0 : 1);
  };
  EXPECT_EXIT(fill(), testing::ExitedWithCode(0), "");
}

TEST(OutputBuffer, BehavesLikeAString) {
  const std::string noise = test::Random(0).bytes(60'000);
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    test::Random random(seed);
    OutputBuffer buffer;
    std::string model;
    std::vector<std::pair<OutputBuffer::Mark, std::size_t>> marks;
    const auto some = [&](std::size_t length) {
      return std::string_view(noise).substr(random.below(999), length);
    };
    const auto some_length = [&] {
      if (random.one_in(4)) return buffer.free_space() - std::min(buffer.free_space(), random.below(40));
      return random.below(random.one_in(6) ? 50'000 : 50);
    };
    for (int step = 0; step < 80; ++step) {
      const std::size_t action = random.below(12);
      if (action < 4) {
        const std::string_view bytes = some(some_length());
        const bool borrows = !buffer.empty() && random.one_in(5);
        if (borrows) {
          buffer.append(bytes, std::make_shared<int>());
        } else {
          buffer.append(bytes);
        }
        model += bytes;
        // As after any bulk string.
        if (borrows) buffer.append("\r\n");
        if (borrows) model += "\r\n";
      } else if (action < 7) {
        marks.emplace_back(buffer.mark(), model.size());
      } else if (action < 10 && !marks.empty()) {
        if (random.one_in(5)) {
          buffer.rewind(marks.back().first);
          model.resize(marks.back().second);
        } else {
          const std::string_view bytes = some(1 + random.below(OutputBuffer::max_insertion));
          buffer.insert(marks.back().first, bytes);
          model.insert(marks.back().second, bytes);
        }
        marks.pop_back();
      } else if (action == 10) {
        OutputBuffer other;
        other.append(some(some_length()));
        other.consume(random.below(other.size() + 1));
        model += gathered(other);
        buffer.splice(other);
      } else if (action == 11) {
        const std::size_t count = random.one_in(3) ? model.size() : random.below(model.size() + 1);
        buffer.consume(count);
        model.erase(0, count);
        marks.clear();
      }
      ASSERT_EQ(buffer.size(), model.size()) << seed;
      ASSERT_EQ(buffer.empty(), model.empty()) << seed;
      ASSERT_TRUE(gathered(buffer) == model) << seed;
    }
    buffer.consume(model.size());
    ASSERT_EQ(buffer.memory(), 0) << seed;
  }
}

}  // namespace
}  // namespace aerie::protocol
