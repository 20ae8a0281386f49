#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

class Messages : public ServerTest {
 protected:
  // What has come for a pattern's subscriber, as "channel message".
  static Lines heard_by(TestClient& listener) {
    Lines lines;
    while (listener.has_reply()) {
      const Reply message = listener.read();
      lines.push_back(message[2].text() + " " + message[3].text());
    }
    return lines;
  }
};

TEST_F(Messages, ReachChannelsPatternsAndShardsApart) {
  TestClient listener = connect();
  EXPECT_EQ(listener.run("SUBSCRIBE news"), array("subscribe", "news", 1));
  EXPECT_EQ(listener.run("PSUBSCRIBE n*"), array("psubscribe", "n*", 2));
  EXPECT_EQ(listener.run("SSUBSCRIBE news"), array("ssubscribe", "news", 1));
  EXPECT_EQ(run("PUBLISH news hi"), 2);
  EXPECT_EQ(listener.read(), array("message", "news", "hi"));
  EXPECT_EQ(listener.read(), array("pmessage", "n*", "news", "hi"));
  EXPECT_EQ(run("SPUBLISH news ho"), 1);
  EXPECT_EQ(listener.read(), array("smessage", "news", "ho"));
  EXPECT_EQ(run("PUBSUB NUMSUB news other"), array("news", 1, "other", 0));
  listener.disconnect();
  EXPECT_EQ(run("PUBLISH news hi"), 0);
  EXPECT_EQ(run("PUBSUB CHANNELS"), array());
  EXPECT_EQ(run("PUBSUB NUMPAT"), 0);
}

TEST_F(Messages, ReachThoseThatStayInWhateverOrderTheOthersLeave) {
  std::vector<TestClient> listeners;
  for (int count = 0; count < 5; ++count) listeners.emplace_back(connect()).run("SUBSCRIBE news");
  for (const std::size_t leaver : {0U, 4U, 2U}) listeners[leaver].run("UNSUBSCRIBE");
  EXPECT_EQ(run("PUBLISH news hello"), 2);
  for (std::size_t index = 0; index < listeners.size(); ++index)
    EXPECT_EQ(listeners[index].has_reply(), index % 2 == 1) << index;
}

TEST_F(Messages, AResp2SubscriberMayOnlyDoSomeThings) {
  run("SUBSCRIBE a");
  EXPECT_TRUE(run("GET a").is_error("ERR Can't execute 'get': only (P|S)SUBSCRIBE"));
  EXPECT_EQ(run("PING"), array("pong", ""));
  EXPECT_EQ(run("UNSUBSCRIBE"), array("unsubscribe", "a", 0));
  EXPECT_EQ(run("UNSUBSCRIBE"), array("unsubscribe", nil, 0));
  EXPECT_EQ(run("GET a"), nil);
}

TEST_F(Messages, OnesOwnMessageComesAfterTheWholeReply) {
  use_resp3();
  run("SUBSCRIBE a");
  run("MULTI");
  run("PUBLISH a x");
  run("PING");
  EXPECT_EQ(run_raw("EXEC"), "*2\r\n:1\r\n+PONG\r\n>3\r\n$7\r\nmessage\r\n$1\r\na\r\n$1\r\nx\r\n");
}

TEST_F(Messages, ALongOneStaysWholeForEachSubscriberHoweverLateItReads) {
  TestClient early = connect();
  TestClient late = connect();
  use_resp3();
  for (TestClient* subscriber : {&early, &late, &client()}) subscriber->run("SUBSCRIBE news");
  const std::string first(100'000, 'a');
  const std::string second(100'000, 'b');
  for (const std::string& message : {first, second}) {
    EXPECT_EQ(call({"PUBLISH", "news", message}), 3);
    EXPECT_EQ(client().read()[2], message);
    EXPECT_EQ(early.read(), array("message", "news", message));
  }
  EXPECT_EQ(late.read(), array("message", "news", first));
  EXPECT_EQ(late.read(), array("message", "news", second));
}

TEST_F(Messages, NotificationsFollowTheSetting) {
  TestClient listener = connect();
  listener.run("PSUBSCRIBE *");
  run("SET quiet v");
  configure("notify-keyspace-events", "KE$");
  run("SET a v");
  run("DEL a");
  EXPECT_EQ(heard_by(listener), (Lines{"__keyspace@0__:a set", "__keyevent@0__:set a"}));

  configure("notify-keyspace-events", "Kxmnoc");
  run("GET a");
  run("RPUSH a v");
  run("SET a v PX 10");
  advance(11ms);
  cron();
  EXPECT_EQ(heard_by(listener),
            (Lines{"__keyspace@0__:a keymiss", "__keyspace@0__:a new", "__keyspace@0__:a overwritten",
                   "__keyspace@0__:a type_changed", "__keyspace@0__:a expired"}));
}

TEST_F(Messages, NotificationsNameAHashsFields) {
  TestClient listener = connect();
  listener.run("PSUBSCRIBE *");
  configure("notify-keyspace-events", "STIVh");
  run("HSET user name ann age 7");
  EXPECT_EQ(heard_by(listener),
            (Lines{"__subkeyspace@0__:user hset|4:name,3:age", "__subkeyevent@0__:hset 4:user|4:name,3:age",
                   "__subkeyspaceitem@0__:user\nname hset", "__subkeyspaceitem@0__:user\nage hset",
                   "__subkeyspaceevent@0__:hset|user 4:name,3:age"}));
}

}  // namespace
}  // namespace aerie::test
