#include "server/net/listener.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <stdexcept>
#include <system_error>
#include <vector>

#include "tests/server/process/captured_log.h"
#include "tests/server/process/descriptor_shortage.h"
#include "tests/support/socket.h"
#include "tests/support/waiting.h"

namespace aerie::test {
namespace {

using namespace std::chrono_literals;
using Family = SocketAddress::Family;

constexpr int backlog = 128;
const std::vector<BindAddress> loopback{{.host = "127.0.0.1"}};
const std::string foreign_host = "192.0.2.1";  // Reserved for documentation, so no machine has it.

class Listeners : public testing::Test {
 protected:
  struct Accepted {
    eventloop::FileDescriptor socket;
    SocketAddress peer;
  };

  int pass() { return loop.process_events(eventloop::Pass::full | eventloop::Pass::dont_wait); }

  const Accepted& accept_next() {
    const std::size_t before = accepted.size();
    eventually([&] { return pass() > 0 && accepted.size() > before; });
    return accepted.at(before);
  }

  static std::string receive(const Socket& client) {
    char bytes[100];
    const ssize_t size = recv(client.descriptor(), bytes, sizeof bytes, 0);
    return size > 0 ? std::string(bytes, size) : "";
  }

  CapturedLog captured;
  TemporaryFolder folder;
  const std::string path = folder.path("socket");
  const Socket reservation = Socket::reserve_port();
  const int port = reservation.local_port();

  eventloop::TimePoint now;
  eventloop::EventLoop loop{1024, eventloop::make_backend(), [this] { return now; }};
  std::vector<Accepted> accepted;
  bool out_of_memory = false;
  unsigned refusals = 0;
  Listener listener{loop,
                    [this](eventloop::FileDescriptor socket, const SocketAddress& peer) {
                      if (out_of_memory) throw std::bad_alloc();
                      accepted.push_back({std::move(socket), peer});
                    },
                    [this] { ++refusals; }};
};

TEST_F(Listeners, HandOnNonBlockingSocketsWithTheirPeers) {
  listener.listen_tcp(loopback, port, backlog);
  const Socket client = Socket::connect_tcp(port);
  const auto& [socket, peer] = accept_next();
  EXPECT_EQ(peer.text(), "127.0.0.1:" + std::to_string(client.local_port()));
  EXPECT_EQ(local_address(socket.get()).text(), "127.0.0.1:" + std::to_string(port));
  EXPECT_NE(fcntl(socket.get(), F_GETFL) & O_NONBLOCK, 0);
}

TEST_F(Listeners, ServeIpv6BesideIpv4) {
  listener.listen_tcp({{.host = "127.0.0.1"}, {.host = "::1", .optional = true}}, port, backlog);
  if (listener.addresses().size() == 1) GTEST_SKIP() << "this machine has no IPv6 loopback";
  const Socket client = Socket::connect_tcp(port, "::1");
  EXPECT_EQ(accept_next().peer.text(), "[::1]:" + std::to_string(client.local_port()));
}

TEST_F(Listeners, SkipAMissingAddressOnlyIfItIsOptional) {
  EXPECT_THROW(listener.listen_tcp({{.host = "127.0.0.1"}, {.host = foreign_host}}, port, backlog),
               std::runtime_error);
  EXPECT_TRUE(listener.addresses().empty());
  listener.listen_tcp({{.host = foreign_host, .optional = true}, {.host = "127.0.0.1"}}, port, backlog);
  EXPECT_EQ(listener.addresses().size(), 1U);
  EXPECT_EQ(captured.count(foreign_host), 1);
}

TEST_F(Listeners, MoveToAnotherPortOrToNone) {
  const Socket other = Socket::reserve_port();
  listener.listen_tcp(loopback, port, backlog);
  listener.listen_tcp(loopback, other.local_port(), backlog);
  EXPECT_THROW(Socket::connect_tcp(port), std::system_error);
  const Socket client = Socket::connect_tcp(other.local_port());
  EXPECT_EQ(accept_next().peer.port, client.local_port());
  listener.listen_tcp(loopback, 0, backlog);
  EXPECT_TRUE(listener.addresses().empty());
}

TEST_F(Listeners, StayWhereTheyAreIfTheNewPortIsTaken) {
  const Socket taken = Socket::reserve_port();
  ASSERT_EQ(listen(taken.descriptor(), 1), 0);
  listener.listen_tcp(loopback, port, backlog);
  EXPECT_THROW(listener.listen_tcp({{.host = "127.0.0.1", .optional = true}}, taken.local_port(), backlog),
               std::runtime_error);
  const Socket client = Socket::connect_tcp(port);
  EXPECT_EQ(accept_next().peer.port, client.local_port());
}

TEST_F(Listeners, AUnixSocketHasItsPermissionsAndGoesAtTheEnd) {
  ASSERT_EQ(mknod(path.c_str(), S_IFSOCK | 0600, 0), 0);  // As a crash leaves it.
  listener.listen_unix(path, 0770, backlog);
  struct stat status {};
  ASSERT_EQ(stat(path.c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0770U);
  const Socket client = Socket::connect_unix(path);
  EXPECT_EQ(accept_next().peer.text(), path + ":0");
  listener.close();
  EXPECT_FALSE(file_exists(path));
}

TEST_F(Listeners, ABadUnixPathIsRefusedAndDestroysNothing) {
  write_file(path, "precious");
  for (const std::string& bad : {path, folder.path(std::string(200, 'x')), folder.path("missing/socket")}) {
    EXPECT_THROW(listener.listen_unix(bad, 0, backlog), std::runtime_error) << bad;
  }
  EXPECT_EQ(read_file(path), "precious");
  EXPECT_TRUE(listener.addresses().empty());
}

TEST_F(Listeners, AcceptABoundedNumberInATurn) {
  listener.listen_unix(path, 0, backlog);
  listener.set_accepts_per_turn(2);
  const Socket clients[] = {Socket::connect_unix(path), Socket::connect_unix(path),
                            Socket::connect_unix(path)};
  pass();
  EXPECT_EQ(accepted.size(), 2U);
  pass();
  EXPECT_EQ(accepted.size(), 3U);
}

TEST_F(Listeners, DropAConnectionThatCannotBeSetUpAndGoOn) {
  listener.listen_unix(path, 0, backlog);
  out_of_memory = true;
  const Socket dropped = Socket::connect_unix(path);
  pass();
  EXPECT_EQ(receive(dropped), "");
  out_of_memory = false;
  const Socket client = Socket::connect_unix(path);
  EXPECT_TRUE(accept_next().peer.is_unix());
}

TEST_F(Listeners, OutOfDescriptorsTheyRefuseRestAndRecover) {
  listener.listen_unix(path, 0, backlog);
  for (int round = 0; round < 3; ++round) {
    const Socket refused = Socket::connect_unix(path);
    {
      const DescriptorShortage shortage;
      pass();
    }
    EXPECT_EQ(receive(refused), "-ERR max number of clients reached\r\n");
    const Socket patient = Socket::connect_unix(path);
    EXPECT_EQ(pass(), 0);
    now += Listener::rest;
    EXPECT_TRUE(accept_next().peer.is_unix());
  }
  EXPECT_EQ(refusals, 3U);
  EXPECT_EQ(captured.count("Too many open files"), 1);
}

TEST_F(Listeners, AClientThatTheLoopCannotWatchIsToldSo) {
  listener.listen_unix(path, 0, backlog);
  const Socket refused = Socket::connect_unix(path);
  // Every lower descriptor is taken, so the next is a higher one.
  loop.resize(static_cast<std::size_t>(refused.descriptor()) + 1);
  pass();
  EXPECT_EQ(receive(refused), "-ERR max number of clients reached\r\n");
  EXPECT_TRUE(accepted.empty());
}

TEST_F(Listeners, KeepaliveTakesAnyIdleTime) {
  const int socket = reservation.descriptor();
  const auto option = [&](int level, int name) {
    int value = 0;
    socklen_t size = sizeof value;
    getsockopt(socket, level, name, &value, &size);
    return value;
  };
  for (const std::chrono::seconds idle : {1s, 2147483647s, 300s}) EXPECT_TRUE(set_keepalive(socket, idle));
  EXPECT_EQ(option(SOL_SOCKET, SO_KEEPALIVE), 1);
  EXPECT_EQ(option(IPPROTO_TCP, TCP_KEEPIDLE), 300);
  EXPECT_EQ(option(IPPROTO_TCP, TCP_KEEPINTVL) * option(IPPROTO_TCP, TCP_KEEPCNT), 300);
  EXPECT_TRUE(set_keepalive(socket, 0s));
  EXPECT_EQ(option(SOL_SOCKET, SO_KEEPALIVE), 0);
}

TEST(SocketAddresses, OnlyThisMachineIsLoopback) {
  const auto is_loopback = [](const char* host, Family family) {
    return SocketAddress{.host = host, .family = family}.is_loopback();
  };
  EXPECT_TRUE(is_loopback("127.8.0.1", Family::ipv4));
  EXPECT_TRUE(is_loopback("::1", Family::ipv6));
  EXPECT_TRUE(is_loopback("/run/aerie.sock", Family::unix_socket));
  EXPECT_FALSE(is_loopback("12.7.0.1", Family::ipv4));
  EXPECT_FALSE(is_loopback("::11", Family::ipv6));
  EXPECT_FALSE(peer_address(-1).is_loopback());
}

}  // namespace
}  // namespace aerie::test
