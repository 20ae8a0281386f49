// Lists of reads and writes, made one by one or through io_uring.

#include <gtest/gtest.h>

#include <array>
#include <cerrno>
#include <span>
#include <string>
#include <vector>

#include "tests/eventloop/fixture.h"
#include "tests/support/backends.h"

namespace aerie::eventloop {
namespace {

class Transfers : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { test::require_backend(GetParam()); }

  static void transfer(std::span<Write> writes, std::span<Read> reads) {
    test::on_another_thread([&] {
      const auto backend = make_backend(GetParam());
      backend->send(writes);
      backend->receive(reads);
    });
  }
};

INSTANTIATE_TEST_SUITE_P(Backends, Transfers, testing::Values("epoll", "io_uring"),
                         [](const auto& test) { return test.param; });

TEST_P(Transfers, EachOfALongListMovesItsOwnBytes) {
  const std::vector<Channel> channels(150);
  std::vector<std::string> texts;
  std::vector<std::array<char, 8>> buffers(channels.size());
  std::vector<Write> writes;
  std::vector<Read> reads;
  for (std::size_t index = 0; index < channels.size(); ++index) texts.push_back(std::to_string(index));
  for (std::size_t index = 0; index < channels.size(); ++index) {
    writes.push_back({channels[index].far.get(), texts[index]});
    reads.push_back({channels[index].fd(), buffers[index]});
  }
  transfer(writes, reads);
  for (std::size_t index = 0; index < channels.size(); ++index) {
    EXPECT_EQ(writes[index].result, std::ssize(texts[index]));
    EXPECT_EQ(reads[index].result, std::ssize(texts[index]));
    EXPECT_EQ(buffers[index].data(), texts[index]);
  }
}

TEST_P(Transfers, NoneWaitsOrRaisesASignal) {
  const Channel stuck;
  Channel ended;
  stuck.make_unwritable();
  ended.far.reset();
  std::array<char, 8> room{};
  std::array reads{Read{stuck.fd(), room}, Read{ended.fd(), room}};
  std::array writes{Write{stuck.fd(), "x"}, Write{ended.fd(), "x"}};
  transfer(writes, reads);
  EXPECT_EQ(reads[0].result, -EAGAIN);
  EXPECT_EQ(reads[1].result, 0);
  EXPECT_EQ(writes[0].result, -EAGAIN);
  EXPECT_EQ(writes[1].result, -EPIPE);
}

}  // namespace
}  // namespace aerie::eventloop
