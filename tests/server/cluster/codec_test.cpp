#include "server/cluster/gossip/codec.h"

#include <gtest/gtest.h>

namespace aerie::cluster {
namespace {

Message heartbeat() {
  const NodeId id = NodeId::parse(std::string(40, 'a')).value();
  return {.flags = MessageFlag::knows_extensions,
          .sender = id,
          .address = {"10.0.0.1", 7000, 8000, 17000},
          .current_epoch = 9,
          .gossip = {{.id = id, .address = {"::1", 1, 2, 3}}},
          .extensions = Extensions{.hostname = "eightchr",
                                   .name = "bee",
                                   .forgotten = {{id, std::chrono::seconds(60)}},
                                   .shard = id,
                                   .secret = std::string(40, '\0')}};
}

TEST(BusCodec, AMessageComesBackAsItWas) {
  const std::string bytes = encode(heartbeat(), FirstPort::tls);
  EXPECT_EQ(size_of_message(bytes, 0), bytes.size());
  const Message read = decode(bytes, FirstPort::tls).value();
  EXPECT_EQ(read.address, heartbeat().address);
  EXPECT_EQ(read.extensions.value().hostname, "eightchr");
  EXPECT_EQ(encode(read, FirstPort::tls), bytes);
  EXPECT_EQ(decode(bytes, FirstPort::plain).value().address.port, 8000);
}

TEST(BusCodec, AMessageThatIsCutOrPaddedIsMalformed) {
  const std::string bytes = encode(heartbeat(), FirstPort::plain);
  for (std::size_t size = header_size - 1; size < bytes.size(); ++size)
    EXPECT_THROW(decode(bytes.substr(0, size), FirstPort::plain), MalformedMessage) << size;
  EXPECT_THROW(decode(bytes + '\0', FirstPort::plain), MalformedMessage);
}

TEST(BusCodec, ANameThatWouldBreakALineIsMalformed) {
  Message message = heartbeat();
  message.gossip[0].address.ip = "1\r\n2";
  EXPECT_THROW(decode(encode(message, FirstPort::plain), FirstPort::plain), MalformedMessage);
}

TEST(BusCodec, TheStartIsEnoughToRefuseAHugeOrForeignMessage) {
  std::string start = encode(heartbeat(), FirstPort::plain).substr(0, 14);
  EXPECT_EQ(size_of_message(start.substr(0, 13), 0), std::nullopt);
  start[4] = 0x7f;
  EXPECT_THROW(size_of_message(start, SIZE_MAX), MalformedMessage);
  EXPECT_THROW(size_of_message("*", 0), MalformedMessage);
}

}  // namespace
}  // namespace aerie::cluster
