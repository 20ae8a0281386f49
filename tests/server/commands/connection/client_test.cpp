#include <algorithm>

#include "server/subsystems.h"
#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

using Clients = ServerTest;

TEST_F(Clients, InfoDescribesTheConnection) {
  run("CLIENT SETNAME ann");
  run("CLIENT SETINFO lib-name tool");
  run("CLIENT NO-TOUCH on");
  run("SELECT 3");
  advance(5s);
  const Reply line = run("CLIENT INFO");
  EXPECT_TRUE(line.contains("id=1 addr=127.0.0.1:50001 laddr=127.0.0.1:6379 fd=-1 name=ann age=5 ")) << line;
  EXPECT_TRUE(line.contains(" flags=T db=3 sub=0 psub=0 ssub=0 multi=-1 ")) << line;
  EXPECT_TRUE(line.contains(" cmd=client|info user=default redir=-1 resp=2 lib-name=tool lib-ver= ")) << line;
  EXPECT_TRUE(run("CLIENT SETNAME \"a\\nb\"").is_error("ERR Client names cannot"));
  EXPECT_EQ(run("CLIENT GETNAME"), "ann");
}

TEST_F(Clients, ListPicksByTypeOrId) {
  TestClient subscriber = connect();
  subscriber.run("SUBSCRIBE news");
  EXPECT_EQ(std::ranges::count(run("CLIENT LIST").text(), '\n'), 2);
  EXPECT_TRUE(run("CLIENT LIST TYPE pubsub").text().starts_with("id=2 "));
  EXPECT_TRUE(run("CLIENT LIST ID 9 2").contains("flags=P"));
  EXPECT_EQ(run("CLIENT LIST TYPE master"), "");
}

TEST_F(Clients, KillNeedsEveryFilterToMatchAndSparesTheCaller) {
  TestClient old = connect();
  advance(10s);
  TestClient young = connect();
  EXPECT_EQ(run("CLIENT KILL MAXAGE 5 ID 3"), 0);
  EXPECT_EQ(run("CLIENT KILL MAXAGE 5 USER default LADDR 127.0.0.1:6379"), 1);
  EXPECT_TRUE(old.is_closed());
  EXPECT_FALSE(young.is_closed());
  EXPECT_EQ(run("CLIENT KILL 127.0.0.1:50003"), "OK");
  EXPECT_EQ(run("CLIENT KILL 127.0.0.1:50003"), error("ERR No such client"));
  EXPECT_EQ(run("CLIENT KILL TYPE normal SKIPME no"), 1);
  EXPECT_TRUE(client().is_closed());
}

TEST_F(Clients, RepliesCanBeSkippedOrSwitchedOff) {
  EXPECT_EQ(run_raw("CLIENT REPLY SKIP"), "");
  EXPECT_EQ(run_raw("INCR n"), "");
  EXPECT_EQ(run("INCR n"), 2);
  for (const char* line : {"CLIENT REPLY OFF", "CLIENT REPLY SKIP", "INCR n", "NOSUCH"})
    EXPECT_EQ(run_raw(line), "");
  EXPECT_EQ(run("CLIENT REPLY ON"), "OK");
  run("MULTI");
  run("CLIENT REPLY OFF");
  EXPECT_TRUE(run("EXEC")[0].is_error());
}

TEST_F(Clients, UnblockEndsAWaitEitherWay) {
  TestClient waiter = connect();
  waiter.send("BLPOP q 0");
  EXPECT_EQ(run("CLIENT UNBLOCK 2"), 1);
  EXPECT_EQ(waiter.read(), nil);
  waiter.send("BLPOP q 0");
  EXPECT_EQ(run("CLIENT UNBLOCK 2 ERROR"), 1);
  EXPECT_TRUE(waiter.read().is_error("UNBLOCKED"));
  EXPECT_EQ(run("CLIENT UNBLOCK 2"), 0);
}

TEST_F(Clients, AWritePauseHoldsWhateverMightReachReplicas) {
  for (const char* line : {"SET k v", "PUBLISH news x", "EVAL \"return 1\" 0", "PFCOUNT h"}) {
    TestClient writer = connect();
    run("CLIENT PAUSE 100 WRITE");
    writer.send(line);
    EXPECT_FALSE(writer.has_reply()) << line;
    EXPECT_EQ(run("GET other"), nil);
    EXPECT_TRUE(run("INFO clients").contains("blocked_clients:1\r"));
    run("CLIENT UNPAUSE");
    EXPECT_TRUE(writer.has_reply()) << line;
  }
}

TEST_F(Clients, APauseOnlyGetsLongerAndStricter) {
  run("MULTI");
  run("CLIENT PAUSE 200 ALL");
  run("CLIENT PAUSE 50 WRITE");
  run("EXEC");
  client().send("PING");
  advance(199ms);
  EXPECT_FALSE(client().has_reply());
  advance(1ms);
  EXPECT_EQ(client().read(), "PONG");
}

TEST_F(Clients, NothingExpiresDuringAPause) {
  run("SET k v PX 10");
  propagated();
  run("CLIENT PAUSE 9000000000000000 WRITE");
  advance(1s);
  cron();
  EXPECT_EQ(run("GET k"), nil);
  EXPECT_EQ(propagated(), Lines{});
  run("CLIENT UNPAUSE");
  cron();
  EXPECT_EQ(propagated(), Lines{"DEL k"});
}

TEST_F(Clients, UnpauseLeavesAFailoversPauseAlone) {
  Pause& pause = core().subsystems->pause;
  pause.begin(Pause::Cause::failover, Pause::Extent::writes);
  TestClient writer = connect();
  TestClient leaver = connect();
  writer.send("SET k v");
  leaver.send("SET k w");
  leaver.disconnect();
  run("CLIENT UNPAUSE");
  EXPECT_FALSE(writer.has_reply());
  EXPECT_EQ(pause.held_count(), 1U);
  pause.end(Pause::Cause::failover);
  EXPECT_EQ(writer.read(), "OK");
}

}  // namespace
}  // namespace aerie::test
