#include <gtest/gtest.h>

#include <csignal>
#include <fstream>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/server_process.h"
#include "tests/support/tls.h"

namespace aerie::test {
namespace {

// The log of a server that must refuse to start.
std::string refusal_of(const std::string& config, const std::string& acl_file = "") {
  ServerProcess server({.config = config, .start = false});
  write_file(server.path("users.acl"), acl_file);
  server.launch();
  EXPECT_EQ(server.wait(), 1) << config;
  return server.log();
}

TEST(UserLines, SurviveConfigRewrite) {
  ServerProcess server({.config = "requirepass first\nuser ann on >hunter2 (+get ~a)\nuser bob on nopass"});
  RawClient client = server.connect();
  client.run("AUTH first");
  EXPECT_EQ(client.run(R"-(ACL SETUSER "c'\"" %RW~* %R~a &\xff +@all -config|set "(~a) +get)")-"), "OK");
  client.run("ACL DELUSER bob");
  const Reply users = client.run("ACL LIST");
  ASSERT_EQ(client.run("CONFIG REWRITE"), "OK");
  const std::string file = read_file(server.path("redis.conf"));
  EXPECT_EQ(file.find("hunter2"), std::string::npos);
  EXPECT_EQ(file.find("user default"), std::string::npos);

  server.restart();
  client = server.connect();
  client.run("AUTH first");
  EXPECT_EQ(client.run("ACL LIST"), users);
  client.run("ACL SETUSER default resetpass >second");
  client.run("CONFIG REWRITE");
  server.restart();
  EXPECT_TRUE(server.connect().run("AUTH first").is_error("WRONGPASS"));
  EXPECT_EQ(server.connect().run("AUTH second"), "OK");
  EXPECT_TRUE(server.logged("requirepass has no effect"));
}

TEST(UserLines, InAnIncludedFileAreOverriddenByConfigRewrite) {
  ServerProcess server({.config = "include users.conf", .start = false});
  write_file(server.path("users.conf"), "user default on nopass ~* &* +@all\nuser bob on >b ~* +@all\n");
  server.start();
  RawClient client = server.connect();
  for (const char* line : {"CONFIG SET requirepass secret", "ACL DELUSER bob", "CONFIG REWRITE"})
    client.run(line);
  server.restart();
  EXPECT_TRUE(server.connect().run("GET a").is_error("NOAUTH"));
  EXPECT_TRUE(server.connect().run("AUTH bob b").is_error("WRONGPASS"));
  EXPECT_EQ(server.connect().run("AUTH secret"), "OK");
}

TEST(Passwords, AmongTheFlagsDoNotShowInTheListOfProcesses) {
  ServerProcess server({.arguments = {"--requirepass", "hunter2", "--hz", "17", "--masterauth hunter2",
                                      "--user", "ann", "on", ">hunter2"}});
  std::ifstream file("/proc/" + std::to_string(server.process().pid()) + "/cmdline");
  const std::string shown(std::istreambuf_iterator<char>(file), {});
  EXPECT_NE(shown.find("--hz"), std::string::npos);
  EXPECT_EQ(shown.find("hunter2"), std::string::npos);
  EXPECT_EQ(server.connect().run("AUTH hunter2"), "OK");
}

TEST(Passwords, AreNotLoggedWhenAPrimaryQuotesThemBack) {
  const ServerProcess primary({.config = "rename-command AUTH LOGIN"});
  const ServerProcess replica(
      {.config = "masterauth hunter2\nreplicaof 127.0.0.1 " + std::to_string(primary.port())});
  EXPECT_TRUE(eventually([&] { return replica.logged("AUTH with -ERR unknown command"); }));
  EXPECT_FALSE(replica.logged("hunter2"));
}

TEST(ARefusedConfigSet, LeavesPasswordsTheAofAndTheSlowLogAlone) {
  const ServerProcess other;
  ServerProcess server(
      {.config = "user default on >secret ~* &* +@all\nappendonly yes\nslowlog-log-slower-than 0"});
  RawClient client = server.connect();
  for (const char* line : {"AUTH secret", "PING", "PING"}) client.run(line);
  const std::string rewrites = client.info("aof_rewrites");
  EXPECT_TRUE(client
                  .run("CONFIG SET requirepass new appendonly no slowlog-max-len 1 port " +
                       std::to_string(other.port()))
                  .is_error("ERR CONFIG SET failed"));
  EXPECT_GT(client.run("SLOWLOG LEN").integer(), 3);
  EXPECT_TRUE(server.connect().run("PING").is_error("NOAUTH"));
  EXPECT_EQ(client.info("aof_rewrites"), rewrites);
  client.run("SET acknowledged 1");
  server.restart(SIGKILL);
  client = server.connect();
  client.run("AUTH secret");
  EXPECT_EQ(client.run("GET acknowledged"), "1");
}

TEST(ARefusedConfigSet, IsWhatComesOfAnAofThatHasNowhereToGo) {
  const ServerProcess server;
  write_file(server.path("appendonlydir"), "a plain file");
  RawClient client = server.connect();
  EXPECT_TRUE(client.run("CONFIG SET appendonly yes requirepass secret").is_error("ERR CONFIG SET failed"));
  EXPECT_EQ(server.connect().info("aof_enabled"), "0");
}

TEST(UserLines, AMistakeStopsTheServerAndShowsNoPassword) {
  const std::string log = refusal_of("user ann on hunter2");
  EXPECT_NE(log.find("user ann: Error in applying operation 2: Syntax error"), std::string::npos) << log;
  EXPECT_EQ(log.find("hunter2"), std::string::npos);
  for (const char* line : {"user 'ann on >hunter2'", "user ann>hunter2 bad", "user ann on (>hunter2 ~a",
                           "user ann on '~*\t>hunter2'"})
    EXPECT_EQ(refusal_of(line).find("hunter2"), std::string::npos) << line;
  EXPECT_NE(refusal_of("aclfile users.acl", "\nuser ann +gte")
                .find("users.acl:2: Error in applying operation '+gte'"),
            std::string::npos);
  EXPECT_NE(refusal_of("aclfile missing.acl").find("missing.acl"), std::string::npos);
  EXPECT_NE(refusal_of("aclfile users.acl\nuser ann").find("not from both"), std::string::npos);
}

TEST(Renames, AMistakeStopsTheServer) {
  EXPECT_NE(refusal_of("rename-command FLUSHAL ''").find("No such command"), std::string::npos);
  EXPECT_NE(refusal_of("rename-command FLUSHALL get").find("already exists"), std::string::npos);
}

class AclFile : public testing::Test {
 protected:
  void SetUp() override {
    write_file(path,
               "\xef\xbb\xbf# people\r\n\r\n  USER ann on >a\"b +@all ~* &*\t\r\nuser bob on nopass +ping");
    server.start();
  }
  RawClient log_in(const std::vector<std::string>& request) const {
    RawClient client = server.connect();
    EXPECT_EQ(client.call(request), "OK");
    return client;
  }

  ServerProcess server{{.config = "aclfile users.acl\nrequirepass secret", .start = false}};
  std::string path = server.path("users.acl");
};

TEST_F(AclFile, LeavesRequirepassInForceIfItHasNoDefaultUser) {
  EXPECT_TRUE(server.connect().run("PING").is_error("NOAUTH"));
}

TEST_F(AclFile, IsLoadedWholeOrNotAtAll) {
  RawClient admin = log_in({"AUTH", "secret"});
  RawClient ann = log_in({"AUTH", "ann", "a\"b"});
  RawClient bob = log_in({"AUTH", "bob", ""});
  const Reply before = admin.run("ACL LIST");
  for (const std::string text : {"user ann\nuser ann", "user ann\nbob on", "user ann (+get", "user"}) {
    write_file(path, text);
    EXPECT_TRUE(admin.run("ACL LOAD").is_error("ERR users.acl:")) << text;
    EXPECT_EQ(admin.run("ACL LIST"), before);
  }
  write_file(path, "user ann on +ping");
  EXPECT_EQ(admin.run("ACL LOAD"), "OK");
  EXPECT_EQ(bob.read_until_closed(), "");
  EXPECT_EQ(ann.run("PING"), "PONG");
  EXPECT_TRUE(ann.run("GET a").is_error("NOPERM"));
}

TEST_F(AclFile, IsSavedOnlyIfItCanBeReadAgain) {
  RawClient admin = log_in({"AUTH", "secret"});
  admin.run("ACL SETUSER cy on >c %R~a (+get ~b &c)");
  const Reply users = admin.run("ACL LIST");
  EXPECT_EQ(admin.run("ACL SAVE"), "OK");
  admin.run("ACL SETUSER cy '(~a) +get)'");
  EXPECT_TRUE(admin.run("ACL SAVE").is_error("ERR"));
  EXPECT_EQ(admin.run("CONFIG REWRITE"), "OK");
  server.restart();
  EXPECT_EQ(log_in({"AUTH", "secret"}).run("ACL LIST"), users);
}

TEST(Certificates, LogClientsInByTheirCommonName) {
  const Authority authority;
  const Socket reserved = Socket::reserve_port();
  const int port = reserved.local_port();
  const ServerProcess server({.config = authority.settings() + "tls-port " + std::to_string(port) +
                                        "\nrequirepass secret\nuser ann on +acl|whoami\nuser bob off +@all"});
  const auto who_is = [&](const std::string& name) {
    return TlsClient(port, {.identity = authority.issue(name)}).run("ACL WHOAMI");
  };
  EXPECT_TRUE(who_is("ann").is_error("NOAUTH"));
  RawClient admin = server.connect();
  admin.run("AUTH secret");
  admin.run("CONFIG SET tls-auth-clients-user CN");
  EXPECT_EQ(who_is("ann"), "ann");
  for (const std::string& name : {std::string("ann\0x", 5), std::string("bob"), std::string("cy")})
    EXPECT_TRUE(who_is(name).is_error("NOAUTH"));
  EXPECT_EQ(admin.info_number("acl_access_denied_tls_cert"), 3);
  EXPECT_EQ(admin.run("ACL LOG")[0].field("reason"), "tls-cert");
}

TEST(WithoutThePassword, AClientCannotMakeTheServerHoldMuch) {
  const ServerProcess server({.config = "requirepass secret"});
  for (const std::string_view header : {"*11\r\n", "*2\r\n$4\r\nAUTH\r\n$20000\r\n"}) {
    RawClient client = server.connect();
    client.send_raw(header);
    EXPECT_TRUE(client.read().is_error("ERR Protocol error: unauthenticated")) << header;
  }
  // It reads no reply, and is closed once the sockets' own buffers are full.
  RawClient deaf = server.connect();
  std::string requests;
  for (int count = 0; count < 100; ++count) requests += "PING\r\n";
  bool is_open = true;
  for (int round = 0; round < 100'000 && is_open; ++round) is_open = deaf.try_send_raw(requests);
  EXPECT_FALSE(is_open);
  RawClient admin = server.connect();
  admin.run("AUTH secret");
  EXPECT_EQ(admin.info_number("client_output_buffer_limit_disconnections"), 1);
}

}  // namespace
}  // namespace aerie::test
