#include <csignal>

#include "tests/integration/cluster/rig.h"
#include "tests/support/tls.h"

namespace aerie::test {
namespace {

using ClusterBus = WithRedis;

TEST_F(ClusterBus, MessagesArePublishedAcrossBothKindsOfServer) {
  ClusterNode one;
  ClusterNode other(redis);
  ClusterNode replica;
  form_cluster({&one, &other, &replica}, 2);
  replica.replicate(other);
  const std::string long_message(300'000, 'x');
  for (const auto& [from, to] : {std::pair(&one, &other), std::pair(&other, &one)}) {
    RawClient subscriber = to->server.connect();
    subscriber.run("SUBSCRIBE news");
    from->client.call({"PUBLISH", "news", long_message});
    EXPECT_EQ(subscriber.read(), array("message", "news", long_message));
  }
  RawClient subscriber = replica.server.connect();
  subscriber.run("SSUBSCRIBE a");
  other.run("SPUBLISH a once");
  other.run("SPUBLISH a next");
  EXPECT_EQ(subscriber.read(), array("smessage", "a", "once"));
  EXPECT_EQ(subscriber.read(), array("smessage", "a", "next"));
}

TEST_F(ClusterBus, AMalformedMessageClosesOnlyItsLink) {
  ClusterNode one;
  ClusterNode other;
  form_cluster({&one, &other}, 2);
  const std::string huge("RCmb\x7f\0\0\0\0\1\0\0\0\0", 14);
  const std::string without_sender = std::string("RCmb\0\0\x08\xd0\0\1", 10) + std::string(2246, '\0');
  for (const std::string& bytes : {std::string("PING\r\n"), huge, without_sender}) {
    RawClient stranger(one.bus.local_port());
    stranger.send_raw(bytes);
    EXPECT_EQ(stranger.read_until_closed(), "");
  }
  EXPECT_TRUE(one.server.logged("it is not of the cluster bus"));
  EXPECT_EQ(one.run("SET b 1"), "OK");
  EXPECT_TRUE(eventually([&] { return one.run("CLUSTER LINKS").size() == 2; }));
}

TEST_F(ClusterBus, AValkeyNodeIsRefused) {
  const std::string binary = valkey_binary();
  if (binary.empty()) return;
  ClusterNode valkey(binary);
  ClusterNode caller;
  ClusterNode called;
  caller.meet(valkey);
  valkey.meet(called);
  for (ClusterNode* node : {&caller, &called}) {
    EXPECT_TRUE(eventually([&] { return node->server.logged("Refusing the Valkey node at 127.0.0.1"); }));
    EXPECT_FALSE(node->run("CLUSTER NODES").contains(valkey.id));
  }
}

TEST_F(ClusterBus, ASecondNodeOnTheSameFileDoesNotStart) {
  const ClusterNode first;
  const Socket bus = Socket::reserve_port();
  ServerProcess second({.config = "cluster-enabled yes\ncluster-port " + std::to_string(bus.local_port()) +
                                  "\ncluster-config-file " + first.server.path("nodes.conf"),
                        .start = false});
  second.launch();
  EXPECT_EQ(second.wait(), 1);
  EXPECT_TRUE(second.logged("nodes.conf is in use by another node"));
}

TEST_F(ClusterBus, NodesThatHaveAllMovedFindEachOtherByName) {
  ClusterNode one;
  ClusterNode other;
  form_cluster({&one, &other}, 2);
  announce_localhost({&one, &other});
  // As if they had been at another address, where the bus does not listen.
  for (ClusterNode* node : {&one, &other}) node->server.stop();
  for (ClusterNode* node : {&one, &other}) {
    std::string text = read_file(node->server.path("nodes.conf"));
    for (std::size_t at = 0; (at = text.find("127.0.0.1:", at)) != std::string::npos;)
      text.replace(at, 9, "127.0.0.2");
    write_file(node->server.path("nodes.conf"), text);
    node->server.start();
    node->client = node->server.connect();
  }
  EXPECT_THROW(Socket::connect_tcp(one.bus.local_port(), "127.0.0.2"), std::system_error);
  EXPECT_TRUE(one.says("GET a", "MOVED 15495 127.0.0.1:"));
  EXPECT_TRUE(other.says("GET b", "MOVED 3300 127.0.0.1:"));
  EXPECT_TRUE(eventually([&] { return !one.run("CLUSTER NODES").contains("127.0.0.2"); }));
}

TEST_F(ClusterBus, WithTlsItTakesOnlyCertifiedNodesAndRedirectsByTheClientsKind) {
  const Authority authority;
  const std::array<Socket, 2> ports{Socket::reserve_port(), Socket::reserve_port()};
  const auto settings = [&](const Socket& port) {
    return authority.settings() + "tls-cluster yes\ntls-replication yes\ntls-auth-clients no\ntls-port " +
           std::to_string(port.local_port());
  };
  ClusterNode one(aerie_binary(), settings(ports[0]));
  ClusterNode other(redis, settings(ports[1]));
  form_cluster({&one, &other}, 2);
  EXPECT_EQ(one.run("GET a"), error("MOVED 15495 127.0.0.1:" + std::to_string(other.server.port())));
  EXPECT_EQ(TlsClient(ports[0].local_port()).run("GET a"),
            error("MOVED 15495 127.0.0.1:" + std::to_string(ports[1].local_port())));
  EXPECT_THROW(TlsClient(one.bus.local_port()).read_bytes(1), std::runtime_error);
  EXPECT_TRUE(eventually([&] { return one.server.logged("it has shown no certificate"); }));

  other.run("SET a moved");
  one.run("CLUSTER MIGRATION IMPORT 15495 15495");
  EXPECT_TRUE(one.says("GET a", "\"moved\""));
}

}  // namespace
}  // namespace aerie::test
