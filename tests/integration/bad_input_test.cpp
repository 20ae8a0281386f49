#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "tests/support/server_process.h"

namespace aerie::test {
namespace {

constexpr std::size_t megabyte = 1'000'000;

class BadInput : public testing::Test {
 protected:
  BadInput() { bystander.run("SET kept 1"); }
  ~BadInput() override {
    EXPECT_EQ(bystander.run("KEYS *"), array("kept"));
    EXPECT_EQ(bystander.run("GET kept"), "1");
  }
  std::string answer_to(std::string_view bytes) const {
    RawClient client = server.connect();
    client.try_send_raw(bytes);
    return client.read_until_closed();
  }

  ServerProcess server;
  RawClient bystander = server.connect();
};

TEST_F(BadInput, AMalformedRequestGetsAnErrorAndAClose) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"*x\r\n", "invalid multibulk length"},          {"*3000000000\r\n", "invalid multibulk length"},
      {"*1\r\n+PING\r\n", "expected '$', got '+'"},    {"*1\r\n$-1\r\n", "invalid bulk length"},
      {"*1\r\n$600000000\r\n", "invalid bulk length"}, {"SET \"a b\r\n", "unbalanced quotes in request"},
  };
  for (const auto& [request, cause] : cases) {
    EXPECT_EQ(answer_to("PING\r\n" + request + "DEL kept\r\n"),
              "+PONG\r\n-ERR Protocol error: " + cause + "\r\n");
  }
}

TEST_F(BadInput, ALineWithNoEndIsCutOff) {
  const std::string endless(64 * 1024 + 1, '1');
  EXPECT_EQ(answer_to(endless), "-ERR Protocol error: too big inline request\r\n");
  EXPECT_EQ(answer_to("*" + endless), "-ERR Protocol error: too big mbulk count string\r\n");
  EXPECT_EQ(answer_to("*1\r\n$" + endless), "-ERR Protocol error: too big bulk count string\r\n");
}

TEST_F(BadInput, AnHttpRequestRunsNothing) {
  EXPECT_EQ(answer_to("POST / HTTP/1.1\r\nHost: localhost\r\n\r\nDEL kept\r\n"), "");
  answer_to("GET / HTTP/1.1\r\nHost: localhost\r\n\r\nDEL kept\r\n");
  EXPECT_TRUE(server.logged("HTTP request"));
}

TEST_F(BadInput, ARequestCutShortRunsNothing) {
  RawClient client = server.connect();
  client.send_raw("*2\r\n$3\r\nDEL\r\n$4\r\nkept\r");
  client.shut_down_sending();
  EXPECT_EQ(client.read_until_closed(), "");
}

TEST_F(BadInput, TheLimitsOnRequestsCanBeLowered) {
  bystander.run("CONFIG SET proto-max-bulk-len 2mb client-query-buffer-limit 1mb");
  EXPECT_EQ(answer_to("*1\r\n$2097153\r\n"), "-ERR Protocol error: invalid bulk length\r\n");
  EXPECT_EQ(answer_to("*3\r\n$3\r\nSET\r\n$1\r\na\r\n$2000000\r\n" + std::string(1'500'000, 'x')), "");
  EXPECT_EQ(bystander.info_number("client_query_buffer_limit_disconnections"), 1);
}

TEST_F(BadInput, BeforeAuthTheLimitsAreTighter) {
  bystander.run("CONFIG SET requirepass secret");
  EXPECT_EQ(answer_to("*11\r\n"), "-ERR Protocol error: unauthenticated multibulk length\r\n");
  EXPECT_EQ(answer_to("*1\r\n$16385\r\n"), "-ERR Protocol error: unauthenticated bulk length\r\n");

  RawClient client = server.connect();
  const std::string text(20'000, 'x');
  client.send_raw("AUTH secret\r\n*2\r\n$4\r\nECHO\r\n$20000\r\n" + text + "\r\n");
  EXPECT_EQ(client.read(), "OK");
  EXPECT_EQ(client.read(), text);
}

TEST_F(BadInput, ARequestMayArriveAByteAtATime) {
  RawClient client = server.connect();
  for (const char byte : std::string_view("*2\r\n$3\r\nGET\r\n$4\r\nkept\r\n\r\n\nECHO 'a b'\n")) {
    client.send_raw({&byte, 1});
    bystander.run("PING");
  }
  EXPECT_EQ(client.read(), "1");
  EXPECT_EQ(client.read(), "a b");
}

// The sanitizers reserve terabytes of addresses.
ServerOptions capped_at(std::size_t bytes) {
  return sanitized ? ServerOptions{} : ServerOptions{.limits = {{RLIMIT_AS, bytes}}};
}

TEST(Announcements, CostNoMemoryUntilTheBytesArrive) {
  ServerProcess server(capped_at(2000 * megabyte));
  RawClient bystander = server.connect();
  const std::size_t before = server.process().resident_bytes();
  std::vector<RawClient> clients;
  for (int count = 0; count < 40; ++count) {
    clients.push_back(server.connect());
    clients.back().send_raw(count % 2 == 0 ? "*3\r\n$3\r\nSET\r\n$1\r\na\r\n$500000000\r\nx"
                                           : "*2000000000\r\n$1\r\na\r\n");
    bystander.run("PING");
    clients.back().send_raw("$");
  }
  EXPECT_EQ(bystander.info_number("connected_clients"), 41);
  EXPECT_LT(server.process().resident_bytes(), before + 16 * megabyte);
}

}  // namespace
}  // namespace aerie::test
