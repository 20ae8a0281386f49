#include "tests/support/tls.h"

#include <gtest/gtest.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cstddef>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/sanitized.h"
#include "tests/support/server_process.h"

namespace aerie::test {
namespace {

class Tls : public testing::Test {
 protected:
  int port() const { return reserved.local_port(); }
  TlsClient connect() const { return TlsClient(port(), {.identity = ann}); }
  void configure(const std::string& changes) {
    ASSERT_EQ(plain.run("CONFIG SET " + changes), "OK") << server.log();
  }
  bool is_served(const TlsOptions& options) const {
    try {
      return TlsClient(port(), options).run("PING") == "PONG";
    } catch (const std::runtime_error&) {
      return false;
    }
  }

  Authority authority;
  Identity ann = authority.issue("ann");
  Socket reserved = Socket::reserve_port();
  ServerProcess server{
      {.config = authority.settings() + "enable-protected-configs yes\ntls-port " + std::to_string(port())}};
  RawClient plain = server.connect();
};

TEST_F(Tls, SharesTheDataWithThePlainPortAndEndsInOrder) {
  for (const int version : {TLS1_2_VERSION, TLS1_3_VERSION}) {
    TlsClient client(port(), {.identity = ann, .highest_version = version});
    EXPECT_EQ(SSL_version(client.ssl()), version);
    EXPECT_EQ(client.run("SET version " + std::to_string(version)), "OK");
    EXPECT_EQ(plain.run("GET version"), std::to_string(version));
    EXPECT_EQ(client.run("QUIT"), "OK");
    EXPECT_TRUE(client.ends_in_order());
  }
}

TEST_F(Tls, MigrateUsesItUnderTlsCluster) {
  const ServerProcess source({.config = authority.settings() + "tls-cluster yes"});
  RawClient client = source.connect();
  for (const std::string key : {"first", "second"}) {
    client.run("SET " + key + " 1");
    EXPECT_EQ(client.run("MIGRATE localhost " + std::to_string(port()) + " " + key + " 0 20000"), "OK");
    EXPECT_EQ(plain.run("GET " + key), "1");
  }
  EXPECT_TRUE(server.logged("Ready to accept connections tls"));
}

TEST_F(Tls, CarriesValuesLargerThanTheSocketsBuffers) {
  std::string value;
  for (int number = 0; value.size() < 20'000'000; ++number) value += std::to_string(number);
  const std::string bulk = "$" + std::to_string(value.size()) + "\r\n" + value + "\r\n";
  TlsClient client = connect();
  client.send_raw("*3\r\n$3\r\nSET\r\n$1\r\nk\r\n" + bulk + "GET k\r\nINCR done\r\n");
  ASSERT_TRUE(eventually([&] { return plain.run("GET done") == "1"; }));
  // More replies join those that wait for room.
  client.send_raw("PING\r\n");
  const std::string expected = "+OK\r\n" + bulk + ":1\r\n+PONG\r\n";
  EXPECT_TRUE(client.read_bytes(expected.size()) == expected);
}

TEST_F(Tls, LeavesNoRequestUnreadWhateverTheSizeOfRecords) {
  TlsClient client = connect();
  for (const std::size_t record : {sanitized ? 211U : 7U, 1000U, 16384U}) {
    for (const std::size_t pings : {1U, 2731U, 7500U, 10923U, 20000U}) {
      std::string requests;
      std::string replies;
      for (std::size_t ping = 0; ping < pings; ++ping) {
        requests += "PING\r\n";
        replies += "+PONG\r\n";
      }
      for (std::size_t at = 0; at < requests.size(); at += record)
        client.send_raw(std::string_view(requests).substr(at, record));
      ASSERT_TRUE(client.read_bytes(replies.size()) == replies) << pings << " in records of " << record;
    }
  }
}

TEST_F(Tls, HearsOfAnEndThatComesWithTheLastRequest) {
  TlsClient client = connect();
  const auto cork = [&](int on) {
    setsockopt(SSL_get_fd(client.ssl()), IPPROTO_TCP, TCP_CORK, &on, sizeof on);
  };
  cork(1);
  client.send_raw("PING\r\n");
  SSL_shutdown(client.ssl());
  cork(0);
  EXPECT_EQ(client.read_bytes(7), "+PONG\r\n");
  EXPECT_TRUE(client.ends_in_order());
}

TEST_F(Tls, ADamagedRecordClosesOnlyItsOwnConnection) {
  TlsClient damaged = connect();
  TlsClient other = connect();
  const std::string record = std::string("\x17\x03\x03\x00\x20", 5) + std::string(32, 'x');
  ASSERT_EQ(send(SSL_get_fd(damaged.ssl()), record.data(), record.size(), 0), std::ssize(record));
  EXPECT_THROW(damaged.read_bytes(1), std::runtime_error);
  EXPECT_EQ(other.run("PING"), "PONG");
}

TEST_F(Tls, AsksForClientCertificatesAsConfigured) {
  const Authority other;
  const TlsOptions stranger{.identity = other.issue("ann")};
  EXPECT_TRUE(is_served({.identity = ann}));
  EXPECT_FALSE(is_served({}));
  EXPECT_FALSE(is_served(stranger));
  EXPECT_TRUE(server.logged("peer did not return a certificate"));
  configure("tls-auth-clients optional");
  EXPECT_TRUE(is_served({}));
  EXPECT_FALSE(is_served(stranger));
  configure("tls-auth-clients no");
  EXPECT_TRUE(is_served(stranger));
}

TEST_F(Tls, KeepsToTheChosenProtocolsAndCiphers) {
  const TlsOptions older{.identity = ann, .highest_version = TLS1_2_VERSION};
  configure("tls-protocols TLSv1.3 tls-ciphersuites TLS_AES_128_GCM_SHA256");
  EXPECT_FALSE(is_served(older));
  EXPECT_STREQ(SSL_get_cipher(connect().ssl()), "TLS_AES_128_GCM_SHA256");
  configure("tls-protocols tlsv1.2 tls-ciphers ECDHE-ECDSA-AES128-GCM-SHA256:ECDHE-ECDSA-AES256-GCM-SHA384");
  EXPECT_STREQ(SSL_get_cipher(connect().ssl()), "ECDHE-ECDSA-AES256-GCM-SHA384");
  configure("tls-prefer-server-ciphers yes");
  EXPECT_STREQ(SSL_get_cipher(connect().ssl()), "ECDHE-ECDSA-AES128-GCM-SHA256");
}

TEST_F(Tls, ResumesSessionsUnlessCachingIsOff) {
  const auto resumes = [&] {
    TlsClient first = connect();
    first.run("PING");
    const TlsClient second(
        port(), {.identity = ann, .session_to_resume = {SSL_get1_session(first.ssl()), SSL_SESSION_free}});
    return SSL_session_reused(second.ssl()) == 1;
  };
  EXPECT_TRUE(resumes());
  configure("tls-session-caching no");
  EXPECT_FALSE(resumes());
}

TEST_F(Tls, ReloadsCertificatesForNewConnections) {
  TlsClient before = connect();
  const Identity second = authority.issue("second", "sesame");
  configure("tls-cert-file " + second.certificate + " tls-key-file " + second.key +
            " tls-key-file-pass sesame");
  EXPECT_EQ(connect().server_name(), "second");

  // As when a renewal replaces the files.
  const Identity third = authority.issue("third");
  write_file(second.certificate, read_file(third.certificate));
  write_file(second.key, read_file(third.key));
  configure("tls-cert-file " + second.certificate);
  EXPECT_EQ(connect().server_name(), "third");
  EXPECT_EQ(before.run("PING"), "PONG");
}

TEST_F(Tls, RefusesSettingsThatCannotWorkAndKeepsTheOldOnes) {
  const Identity locked = authority.issue("locked", "sesame");
  const std::vector<std::string> changes = {
      "tls-cert-file missing",
      "tls-key-file " + ann.key,
      "tls-cert-file " + ann.certificate,
      "tls-key-file ''",
      "tls-cert-file " + locked.certificate + " tls-key-file " + locked.key,
      "tls-ca-cert-file ''",
      "tls-ca-cert-dir missing",
      "tls-dh-params-file " + ann.key,
      "tls-protocols SSLv3",
      "tls-ciphers nonsense",
      "tls-ciphersuites nonsense"};
  for (const std::string& change : changes) {
    EXPECT_TRUE(plain.run("CONFIG SET " + change).contains("Unable to update TLS configuration")) << change;
    EXPECT_EQ(connect().server_name(), "server");
  }
  EXPECT_TRUE(server.logged("can't use tls-cert-file missing: No such file or directory"));
}

TEST_F(Tls, ThePortCanBeClosedAndOpened) {
  configure("tls-port 0");
  EXPECT_FALSE(is_served({.identity = ann}));
  configure("tls-port " + std::to_string(port()) + " port 0");
  EXPECT_TRUE(is_served({.identity = ann}));
}

TEST_F(Tls, StalledHandshakesMakeWayAndAClientTooManyIsTold) {
  configure("maxclients 3");
  std::vector<RawClient> stalled;
  for (int count = 0; count < 10; ++count) stalled.emplace_back(port()).try_send_raw("\x16\x03\x01");
  TlsClient second = connect();
  EXPECT_EQ(second.run("PING"), "PONG");
  EXPECT_EQ(stalled[0].read_until_closed(), "");
  RawClient third = server.connect();
  EXPECT_EQ(third.run("PING"), "PONG");
  const std::string refusal = "-ERR max number of clients reached\r\n";
  EXPECT_EQ(connect().read_bytes(refusal.size()), refusal);
}

TEST_F(Tls, ACrowdOfHandshakesAllFinishEvenDuringASlowScript) {
  configure("busy-reply-threshold 1 max-new-tls-connections-per-cycle 100");
  plain.send("EVAL 'while true do end' 0");
  ASSERT_TRUE(eventually([&] { return connect().run("PING").is_error("BUSY"); }));
  std::vector<std::thread> crowd;
  for (int count = 0; count < 20; ++count)
    crowd.emplace_back([&] { EXPECT_TRUE(connect().run("PING").is_error("BUSY")); });
  for (std::thread& thread : crowd) thread.join();
  EXPECT_EQ(connect().run("SCRIPT KILL"), "OK");
}

TEST_F(Tls, PlainTextOnItsPortRunsNothing) {
  RawClient mistaken(port());
  mistaken.send("SET key value");
  EXPECT_EQ(mistaken.read_until_closed().find("OK"), std::string::npos);
  EXPECT_EQ(plain.run("EXISTS key"), 0);
}

TEST(TlsAtStart, AMissingCertificateStopsTheServer) {
  ServerProcess server({.config = "tls-replication yes\ntls-ca-cert-dir .", .start = false});
  server.launch();
  EXPECT_EQ(server.wait(), 1);
  EXPECT_TRUE(server.logged("TLS needs tls-cert-file and tls-key-file"));
}

}  // namespace
}  // namespace aerie::test
