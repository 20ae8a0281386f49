#include <span>
#include <string>

#include "store/memory/heap.h"
#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

class Caching : public ServerTest {
 protected:
  Caching() { cache.run("HELLO 3"); }
  TestClient cache = connect();
};

TEST_F(Caching, AReaderIsToldOnceOfAChange) {
  cache.run("CLIENT TRACKING ON");
  cache.run("GET a");
  run("MSET a 1 b 1");
  run("SET a 2");
  EXPECT_EQ(cache.read(), array("invalidate", array("a")));
  EXPECT_FALSE(cache.has_reply());
  run("FLUSHALL");
  EXPECT_EQ(cache.read(), array("invalidate", nil));
}

TEST_F(Caching, NoKeyIsMissedWhileManyComeAndGo) {
  constexpr int keys_per_round = 12'000;
  cache.run("CLIENT TRACKING ON");
  for (int round = 0; round < 3; ++round) {
    Lines words{"MGET"};
    for (int key = 0; key < keys_per_round; ++key)
      words.push_back(std::to_string(round * keys_per_round + key));
    cache.call(words);
    for (const std::string& key : std::span(words).subspan(1)) {
      call({"SET", key, "1"});
      ASSERT_EQ(cache.read(), array("invalidate", array(key)));
    }
  }
}

TEST_F(Caching, SwitchingRepliesOffLosesNoNewsOfTheEvictionThatCameFirst) {
  cache.run("CLIENT TRACKING ON");
  run("SET a 1 EX 1000");
  cache.run("GET a");
  configure("maxmemory-policy", "volatile-lru");
  configure("maxmemory", std::to_string(store::heap::used() + 500'000));
  cache.run("SETRANGE fill 2000000 x");
  cache.send("CLIENT REPLY OFF");
  EXPECT_EQ(cache.read(), array("invalidate", array("a")));
}

TEST_F(Caching, TheTableCountsAsUsedMemoryUntilItIsEmptied) {
  const std::size_t before = store::heap::used();
  cache.run("CLIENT TRACKING ON");
  for (int count = 0; count < 100; ++count)
    cache.call({"GET", std::to_string(count) + std::string(1000, 'k')});
  EXPECT_GT(store::heap::used(), before + 100'000);
  cache.run("CLIENT TRACKING OFF");
  EXPECT_EQ(store::heap::used(), before);
}

TEST_F(Caching, OptInTracksOnlyTheNextCommand) {
  cache.run("CLIENT TRACKING ON OPTIN");
  cache.run("CLIENT CACHING YES");
  cache.run("GET a");
  cache.run("GET b");
  run("MSET b 1 a 1");
  EXPECT_EQ(cache.read(), array("invalidate", array("a")));
  EXPECT_FALSE(cache.has_reply());
}

TEST_F(Caching, BroadcastsGoByPrefixAndCanSkipOnesOwnWrites) {
  cache.run("CLIENT TRACKING ON BCAST PREFIX user: NOLOOP");
  EXPECT_TRUE(cache.run("CLIENT TRACKING ON BCAST PREFIX user:1").is_error("ERR Prefix 'user:1' overlaps"));
  cache.run("SET user:0 own");
  run("MSET user:1 a user:2 b other c");
  EXPECT_EQ(cache.read(), array("invalidate", array("user:1", "user:2")));
  EXPECT_FALSE(cache.has_reply());
}

TEST_F(Caching, ARedirectReachesAResp2SubscriberUntilItLeaves) {
  TestClient listener = connect();
  const std::int64_t id = listener.run("CLIENT ID").integer();
  listener.run("SUBSCRIBE __redis__:invalidate");
  cache.run("CLIENT TRACKING ON REDIRECT " + std::to_string(id));
  cache.run("MGET a b");
  run("SET a 1");
  EXPECT_EQ(listener.read(), array("message", "__redis__:invalidate", array("a")));
  listener.disconnect();
  run("SET b 1");
  EXPECT_EQ(cache.read(), array("tracking-redir-broken", id));
}

TEST_F(Caching, WhatWasReadIsForgottenOnceNobodyTracks) {
  cache.run("CLIENT TRACKING ON");
  cache.run("GET a");
  cache.run("CLIENT TRACKING OFF");
  run("FLUSHALL");
  cache.run("CLIENT TRACKING ON");
  run("SET a 1");
  EXPECT_FALSE(cache.has_reply());
}

TEST_F(Caching, KeysPastTheLimitAreInvalidated) {
  configure("tracking-table-max-keys", "2");
  cache.run("CLIENT TRACKING ON");
  cache.run("MGET a b c");
  const Reply dropped = cache.read();
  EXPECT_FALSE(cache.has_reply());
  // Which one goes is left to chance. The others are still tracked.
  for (const std::string key : {"a", "b", "c"}) {
    const Reply message = array("invalidate", array(key));
    call({"SET", key, "1"});
    EXPECT_EQ(cache.has_reply() ? cache.read() : dropped, message);
  }
}

}  // namespace
}  // namespace aerie::test
