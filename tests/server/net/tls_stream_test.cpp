#include "server/net/tls_stream.h"

#include <gtest/gtest.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <optional>
#include <string>

#include "server/config/config.h"
#include "server/net/tls_contexts.h"
#include "server/net/tls_error.h"
#include "server/net/transport.h"
#include "tests/support/tls.h"

namespace aerie::test {
namespace {

using eventloop::Events;

class TlsStreams : public testing::Test {
 protected:
  TlsStreams() {
    config.load(authority.settings() + "tls-port 1\ntls-replication yes", "test");
    contexts.emplace(config);
  }

  // Both ends are this server's, with `client_changes` made in between.
  void connect(std::initializer_list<Config::Change> client_changes = {}) {
    std::array<int, 2> ends{};
    ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), 0);
    server.emplace(eventloop::FileDescriptor(ends[0]), contexts->wrap(ends[0], TlsStream::Role::server));
    config.set(client_changes);
    client.emplace(eventloop::FileDescriptor(ends[1]), contexts->wrap(ends[1], TlsStream::Role::client));
    while (client->tls()->handshake() != Events::none) server->tls()->handshake();
    ASSERT_EQ(server->tls()->handshake(), Events::none);
  }

  Authority authority;
  Config config;
  std::optional<TlsContexts> contexts;
  std::optional<Transport> server;
  std::optional<Transport> client;
  std::string room = std::string(TlsStream::min_read_size, '\0');
};

TEST_F(TlsStreams, WhatCanBeReadShowsOnTheSocket) {
  connect();
  std::size_t sent = 0;
  for (ssize_t count = 0; count >= 0; count = client->send(room)) sent += static_cast<std::size_t>(count);
  EXPECT_EQ(errno, EAGAIN);
  std::size_t received = 0;
  for (char byte = 0; recv(server->descriptor(), &byte, 1, MSG_PEEK) == 1;) {
    if (const ssize_t count = server->receive(room); count > 0) received += static_cast<std::size_t>(count);
  }
  EXPECT_GT(sent, room.size());
  EXPECT_EQ(received, sent);
  client.reset();
  EXPECT_LE(server->receive(room), 0);
  EXPECT_EQ(server->send("anyone?"), -1);
  EXPECT_NE(errno, EAGAIN);
}

TEST_F(TlsStreams, AClientShowsItsOwnCertificateIfItHasOne) {
  connect();
  EXPECT_EQ(server->tls()->peer_common_name(), "server");
  const Identity replica = authority.issue("replica");
  connect({{"tls-client-cert-file", replica.certificate}, {"tls-client-key-file", replica.key}});
  EXPECT_EQ(server->tls()->peer_common_name(), "replica");
}

TEST_F(TlsStreams, AClientRefusesAServerOfAnotherAuthority) {
  const Authority other;
  EXPECT_THROW(connect({{"tls-ca-cert-file", other.certificate()}}), TlsError);
}

}  // namespace
}  // namespace aerie::test
