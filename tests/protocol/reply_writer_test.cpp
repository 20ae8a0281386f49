#include "protocol/reply_writer.h"

#include <gtest/gtest.h>

#include "tests/support/reply.h"

namespace aerie::protocol {
namespace {

class ReplyWriterTest : public testing::Test {
 protected:
  template <class Write>
  void expect_shapes(Write write, std::string_view resp2, std::string_view resp3) {
    for (const bool use_resp3 : {false, true}) {
      reply.set_resp3(use_resp3);
      write();
      EXPECT_EQ(buffer.take(), use_resp3 ? resp3 : resp2);
    }
  }

  OutputBuffer buffer;
  ReplyWriter reply{buffer};
};

TEST_F(ReplyWriterTest, WritesScalars) {
  reply.ok();
  reply.simple("PONG");
  reply.bulk("a\r\nb");
  reply.bulk({});
  reply.bulk_integer(INT64_MIN);
  reply.bulk_or_null("x");
  reply.bulk_or_null(std::nullopt);
  EXPECT_EQ(buffer.take(),
            "+OK\r\n+PONG\r\n$4\r\na\r\nb\r\n$0\r\n\r\n$20\r\n-9223372036854775808\r\n$1\r\nx\r\n$-1\r\n");
}

TEST_F(ReplyWriterTest, WritesIntegersOfEveryWidth) {
  std::string expected;
  for (const std::int64_t value : {INT64_MIN, -1L, 0L, 9L, 10L, 99L, 100L, INT64_MAX}) {
    reply.integer(value);
    expected += ':' + std::to_string(value) + "\r\n";
  }
  EXPECT_EQ(buffer.take(), expected);
}

TEST_F(ReplyWriterTest, EachTypeHasAShapeInBothVersions) {
  expect_shapes([&] { reply.null(); }, "$-1\r\n", "_\r\n");
  expect_shapes([&] { reply.null_array(); }, "*-1\r\n", "_\r\n");
  expect_shapes([&] { reply.boolean(true); }, ":1\r\n", "#t\r\n");
  expect_shapes([&] { reply.boolean(false); }, ":0\r\n", "#f\r\n");
  expect_shapes([&] { reply.real(1.5); }, "$3\r\n1.5\r\n", ",1.5\r\n");
  expect_shapes([&] { reply.big_number("12"); }, "$2\r\n12\r\n", "(12\r\n");
  expect_shapes([&] { reply.verbatim("hi"); }, "$2\r\nhi\r\n", "=6\r\ntxt:hi\r\n");
  expect_shapes([&] { reply.array(2); }, "*2\r\n", "*2\r\n");
  expect_shapes([&] { reply.map(2); }, "*4\r\n", "%2\r\n");
  expect_shapes([&] { reply.set(2); }, "*2\r\n", "~2\r\n");
  expect_shapes([&] { reply.push(2); }, "*2\r\n", ">2\r\n");
  expect_shapes([&] { reply.finish_map(reply.defer(), 2); }, "*4\r\n", "%2\r\n");
  expect_shapes([&] { reply.finish_set(reply.defer(), 2); }, "*2\r\n", "~2\r\n");
  reply.attribute(1);
  EXPECT_EQ(buffer.take(), "|1\r\n");
}

TEST_F(ReplyWriterTest, ALineBreakCannotEndALineEarly) {
  reply.error("ERR a\r\n+OK\n");
  reply.simple("\rb");
  EXPECT_EQ(buffer.take(), "-ERR a  +OK \r\n+ b\r\n");
}

TEST_F(ReplyWriterTest, TheListenerHearsErrors) {
  struct Recorder final : ErrorListener {
    void on_error_reply(std::string_view text) override { heard += text; }
    std::string heard;
  } recorder;
  reply.set_error_listener(&recorder);
  reply.simple("fine");
  reply.error("OOM no room");
  EXPECT_EQ(recorder.heard, "OOM no room");
}

TEST_F(ReplyWriterTest, DeferredLengthsNestAcrossBlocks) {
  OutputBuffer expected;
  ReplyWriter direct(expected);
  const std::size_t rows = 3000;
  const auto outer = reply.defer();
  direct.array(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    const auto inner = reply.defer();
    direct.array(row % 13);
    for (std::size_t cell = 0; cell < row % 13; ++cell) {
      for (ReplyWriter* writer : {&reply, &direct}) writer->bulk(std::string(row % 29, 'x'));
    }
    reply.finish_array(inner, row % 13);
  }
  reply.finish_array(outer, rows);
  EXPECT_LT(buffer.memory(), expected.memory() + expected.memory() / 10);
  EXPECT_TRUE(buffer.take() == expected.take());
}

TEST_F(ReplyWriterTest, AReplyMayFillTheLimitExactly) {
  buffer.set_limit(13);
  reply.integer(1);
  reply.bulk("abc");
  EXPECT_FALSE(reply.abandoned());
  const auto placeholder = reply.defer();
  reply.integer(1);
  reply.finish_array(placeholder, 1);
  EXPECT_TRUE(reply.abandoned());
  EXPECT_EQ(buffer.size(), 13);
}

}  // namespace
}  // namespace aerie::protocol
