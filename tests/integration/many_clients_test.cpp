// Clients whose requests the server finds all in one turn of its loop, and so reads and answers in groups.

#include <gtest/gtest.h>

#include <csignal>
#include <string>
#include <vector>

#include "tests/support/backends.h"
#include "tests/support/server_process.h"

namespace aerie::test {
namespace {

class ManyClients : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!require_backend(GetParam())) return;
    server.start();
    while (clients.size() < 150) ASSERT_EQ(clients.emplace_back(server.connect()).run("PING"), "PONG");
  }

  // send(client, index) runs while the server stands still.
  template <class Send>
  void all_at_once(Send send) {
    server.process().signal(SIGSTOP);
    for (std::size_t index = 0; index < clients.size(); ++index) send(clients[index], index);
    server.process().signal(SIGCONT);
  }

  ServerProcess server{{.config = "busy-reply-threshold 10\nevent-backend " + GetParam(), .start = false}};
  std::vector<RawClient> clients;
};

INSTANTIATE_TEST_SUITE_P(Backends, ManyClients, testing::Values("epoll", "io_uring"),
                         [](const auto& test) { return test.param; });

TEST_P(ManyClients, EachGetsItsOwnReplyWhateverTheOthersSend) {
  const auto text = [](std::size_t index) { return std::to_string(index) + std::string(index * index, 'x'); };
  all_at_once([&](RawClient& client, std::size_t index) {
    switch (index % 5) {
      case 0: return client.close();
      case 1: return client.send_raw("*2\r\n$4\r\nECHO\r\n$2\r\nh");
      case 2: return client.send_raw("*x\r\n");
      default: client.send_words({"SET", "key" + std::to_string(index), text(index), "GET"});
    }
  });
  for (std::size_t index = 0; index < clients.size(); index += 5) {
    clients[index + 1].send_raw("i\r\n");
    EXPECT_EQ(clients[index + 1].read(), "hi");
    EXPECT_TRUE(clients[index + 2].read_until_closed().starts_with("-ERR Protocol error"));
    for (const std::size_t writer : {index + 3, index + 4}) {
      EXPECT_EQ(clients[writer].read(), nil);
      EXPECT_EQ(clients[writer].run("GET key" + std::to_string(writer)), text(writer));
    }
  }
}

TEST_P(ManyClients, PipelinesThatAreParsedTogetherKeepTheirDatabasesAndOrder) {
  for (std::size_t index = 0; index < clients.size(); index += 7) clients[index].run("SELECT 1");
  const auto key = [](std::size_t index) { return "key" + std::to_string(index); };
  const auto count = [](std::size_t index) { return index % 10 == 0 ? index : index % 10; };
  for (std::size_t index = 0; index < clients.size(); ++index) clients[index].run("SET " + key(index) + " 0");
  all_at_once([&](RawClient& client, std::size_t index) {
    std::string pipeline;
    for (std::size_t step = 0; step < count(index); ++step) pipeline += "INCR " + key(index) + "\r\n";
    if (index % 3 == 0) pipeline += "BLPOP nothing 0.01\r\n";
    client.send_raw(pipeline + "GETDEL " + key(index) + "\r\nGET " + key(index) + "\r\n");
  });
  for (std::size_t index = 0; index < clients.size(); ++index) {
    RawClient& client = clients[index];
    for (std::size_t step = 1; step <= count(index); ++step) ASSERT_EQ(client.read(), static_cast<int>(step));
    if (index % 3 == 0) client.read();
    ASSERT_EQ(client.read(), std::to_string(count(index)));
    ASSERT_EQ(client.read(), nil);
  }
}

TEST_P(ManyClients, NoneSeesAValueThatAnotherHasRemovedSinceItWasPrefetched) {
  const auto count_sightings = [&](const std::string& removal) {
    clients[0].run("SET key value");
    all_at_once([&](RawClient& client, std::size_t) { client.send_raw("GET key\r\n" + removal + "\r\n"); });
    int sightings = 0;
    for (RawClient& client : clients) {
      sightings += client.read() == "value" ? 1 : 0;
      client.read();
    }
    return sightings;
  };
  // On a busy machine the first client's turn may end between its two requests, and a second rightly sees it.
  for (const std::string removal : {"DEL key", "FLUSHALL SYNC", "PEXPIREAT key 1", "SET key x PXAT 1"})
    EXPECT_TRUE(eventually([&] { return count_sightings(removal) == 1; })) << removal;
}

TEST_P(ManyClients, ThoseReadAlongWithABusyScriptAreAnswered) {
  constexpr std::size_t runner = 20;
  all_at_once([&](RawClient& client, std::size_t index) {
    client.send(index == runner ? "EVAL 'while true do end' 0" : "PING");
  });
  for (std::size_t index = 0; index < clients.size(); ++index) {
    if (index == runner) continue;
    const Reply reply = clients[index].read();
    EXPECT_TRUE(reply == "PONG" || reply.is_error("BUSY")) << reply.to_string();
  }
  EXPECT_TRUE(eventually([&] { return clients[0].run("SCRIPT KILL") == "OK"; }));
  EXPECT_TRUE(clients[runner].read().is_error("ERR Script killed"));
}

}  // namespace
}  // namespace aerie::test
