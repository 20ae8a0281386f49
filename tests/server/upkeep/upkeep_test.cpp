#include "store/memory/upkeep.h"

#include <string>

#include "server/core.h"
#include "server/upkeep/eviction_pool.h"
#include "tests/server/fixture.h"
#include "tests/support/random.h"

namespace aerie::test {
namespace {

class Upkeep : public ServerTest {
 protected:
  void fill(const std::string& prefix, int count, const std::vector<std::string>& options = {},
            std::size_t size = 100) {
    for (int number = 0; number < count; ++number) {
      std::vector<std::string> words{"SET", prefix + std::to_string(number), std::string(size, 'v')};
      words.insert(words.end(), options.begin(), options.end());
      ASSERT_EQ(call(words), "OK");
    }
  }
  void make_set(const std::string& key, int members) {
    std::vector<std::string> words{"SADD", key};
    for (int number = 0; number < members; ++number) words.push_back("member" + std::to_string(number));
    call(words);
  }
  std::size_t count(const std::string& prefix) { return call({"KEYS", prefix + "*"}).size(); }
  void limit_to(std::size_t bytes, std::string_view policy) {
    configure("maxmemory-policy", policy);
    configure("maxmemory", std::to_string(bytes));
  }
};

const Reply over_maxmemory = error("OOM command not allowed when used memory > 'maxmemory'.");

TEST_F(Upkeep, ExpiresUntouchedKeysWithinATickAndNoOthers) {
  fill("later", 3000, {"EX", "1000"});
  fill("soon", 3000, {"PX", "500"});
  run("SELECT 15");
  run("SET far v PX 500");
  advance(500ms);
  cron();
  EXPECT_EQ(core().counters.expired_keys, 0);
  advance(1ms);
  events();
  propagated();
  cron();
  EXPECT_EQ(core().counters.expired_keys, 3001);
  EXPECT_EQ(events().back(), "expired far");
  EXPECT_EQ(propagated().size(), 3001);
}

TEST_F(Upkeep, ExpiresAKeyWhoseTimeWasPutOffOrThatMoved) {
  run("SET a v PX 100");
  run("PEXPIRE a 5000");
  run("SET b v PX 5000");
  run("RENAME b c");
  run("SWAPDB 0 3");
  advance(1s);
  cron();
  EXPECT_EQ(core().counters.expired_keys, 0);
  advance(5s);
  cron();
  EXPECT_EQ(core().counters.expired_keys, 2);
}

TEST_F(Upkeep, FlushingFreesInSlices) {
  const std::size_t before = store::heap::used();
  fill("key", 10'000);
  run("FLUSHALL");
  EXPECT_EQ(run("DBSIZE"), 0);
  EXPECT_GT(store::heap::used(), before + 500'000);
  cron();
  EXPECT_EQ(store::heap::used(), before);
  EXPECT_FALSE(run("INFO memory").contains("lazyfreed_objects:0"));
  run("CONFIG RESETSTAT");
  EXPECT_TRUE(run("INFO memory").contains("lazyfreed_objects:0"));
}

TEST_F(Upkeep, FlushingManyMiddlingCollectionsFreesInSlices) {
  const std::size_t before = store::heap::used();
  make_set("set", 600);
  for (int number = 0; number < 100; ++number) call({"COPY", "set", "copy" + std::to_string(number)});
  const std::size_t full = store::heap::used();
  run("FLUSHALL");
  EXPECT_GT(store::heap::used(), full - 200'000);
  cron();
  EXPECT_EQ(store::heap::used(), before);
}

TEST_F(Upkeep, CompactionRunsThoughEveryTickHasGarbage) {
  constexpr int keys = 20'000;
  make_set("set", 2500);
  fill("key", keys, {}, 1000);
  const std::size_t full = store::heap::usage().held;
  for (int number = 0; number < keys; ++number) {
    if (number % 10 != 0) call({"DEL", "key" + std::to_string(number)});
  }
  for (int tick = 0; tick < 40; ++tick) {
    run("COPY set copy");
    run("DEL copy");
    cron();
  }
  EXPECT_LT(store::heap::usage().held, full / 2);
}

TEST_F(Upkeep, CompactionReturnsWhatRandomDeletesFreed) {
  constexpr int keys = 40'000;
  fill("key", keys, {}, 1000);
  const std::size_t full = store::heap::usage().held;
  Random random(5);
  std::vector<std::string> kept;
  for (int number = 0; number < keys; ++number) {
    const std::string key = "key" + std::to_string(number);
    if (random.one_in(10)) {
      kept.push_back(key);
    } else {
      static_cast<void>(call({"DEL", key}));
    }
  }
  for (int tick = 0; tick < 6; ++tick) cron();
  EXPECT_LT(store::heap::usage().held, full / 5);
  for (const std::string& key : kept) ASSERT_EQ(call({"GET", key}), std::string(1000, 'v'));
}

// In these no job runs meanwhile, as inside a script.
TEST_F(Upkeep, AStoredResultFreesTheOneThatItReplaces) {
  make_set("set", 50'000);
  run("SUNIONSTORE copy set");
  const std::size_t settled = store::heap::used();
  for (int round = 0; round < 5; ++round) {
    run("SUNIONSTORE copy set");
    ASSERT_LT(store::heap::used(), settled + 300 * kibibyte);
  }
}

TEST_F(Upkeep, WhoeverMakesGarbagePaysForIt) {
  const std::size_t empty = store::heap::used();
  for (int round = 0; round < 25; ++round) {
    make_set("set", 30'000);
    run("DEL set");
    ASSERT_LT(store::heap::used(), empty + 6 * mebibyte);
  }
  EXPECT_GT(store::reclaim_counts().pending_bytes, 0U);
  cron();
  EXPECT_EQ(store::reclaim_counts().pending_bytes, 0U);
}

TEST_F(Upkeep, FlushingAgainAndAgainIsPaidForToo) {
  const std::size_t empty = store::heap::used();
  for (int round = 0; round < 12; ++round) {
    fill("key", 5000, {}, 400);
    run("FLUSHDB");
    ASSERT_LT(store::heap::used(), empty + 10 * mebibyte);
  }
}

TEST_F(Upkeep, SoIsFlushingOneBigValue) {
  const std::size_t empty = store::heap::used();
  for (int round = 0; round < 25; ++round) {
    make_set("set", 30'000);
    run("FLUSHDB");
    ASSERT_LT(store::heap::used(), empty + 6 * mebibyte);
  }
}

TEST_F(Upkeep, DeletingManyBigValuesFreesNoneAtOnceAndMakesRoom) {
  make_set("set0", 50'000);
  for (int number = 1; number < 10; ++number) call({"COPY", "set0", "set" + std::to_string(number)});
  const std::size_t full = store::heap::used();
  limit_to(full - mebibyte, "noeviction");
  for (int number = 0; number < 10; ++number) call({"UNLINK", "set" + std::to_string(number)});
  EXPECT_GT(store::heap::used(), full - mebibyte);
  EXPECT_NE(run("INFO memory")
                .text()
                .find("lazyfree_pending_bytes:" + std::to_string(store::reclaim_counts().pending_bytes)),
            std::string::npos);
  EXPECT_LT(core().dataset.memory(), full / 4);
  EXPECT_EQ(run("SET more v"), "OK");
}

TEST_F(Upkeep, VolatileEvictionGoesOnWithLittleToEvict) {
  fill("lasting", 100'000, {}, 1);
  limit_to(store::heap::used() + 20'000, "volatile-lru");
  fill("brief", 2000, {"EX", "1000"});
  EXPECT_EQ(count("lasting"), 100'000U);
}

TEST_F(Upkeep, KeysThatNoLongerExpireLeaveNothingThatRefusesWrites) {
  fill("lasting", 100'000, {}, 1);
  const std::size_t limit = store::heap::used() + 20'000;
  fill("brief", 500, {"EX", "1000"});
  for (int number = 0; number < 500; ++number) call({"DEL", "brief" + std::to_string(number)});
  ASSERT_GT(store::heap::used(), limit);
  limit_to(limit, "volatile-lru");
  cron();
  EXPECT_EQ(run("SET more v"), "OK");
}

TEST_F(Upkeep, NoEvictionRefusesWritesAndLosesNothing) {
  const std::size_t empty = store::heap::used();
  fill("key", 1000);
  limit_to((empty + store::heap::used()) / 2, "noeviction");
  cron();
  EXPECT_EQ(run("SET more v"), over_maxmemory);
  EXPECT_EQ(run("STRLEN key1"), 100);
  run("MULTI");
  EXPECT_EQ(run("GET key1"), "QUEUED");
  EXPECT_EQ(run("SET more v"), over_maxmemory);
  run("DISCARD");
  EXPECT_EQ(run("DBSIZE"), 1000);
  for (int number = 0; number < 700; ++number) ASSERT_EQ(call({"DEL", "key" + std::to_string(number)}), 1);
  EXPECT_EQ(run("SET more v"), "OK");
}

TEST_F(Upkeep, EveryPolicyHoldsTheLimit) {
  constexpr std::size_t limit = 200'000;
  for (const std::string kind : {"lru", "lfu", "lrm", "random", "ttl"}) {
    for (const std::string scope : {"allkeys-", "volatile-"}) {
      if (scope + kind == "allkeys-ttl") continue;
      restart("");
      limit_to(limit, scope + kind);
      fill("lasting", 300);
      fill("cached", 3000, {"EX", "1000"});
      run("PING");
      EXPECT_LE(store::heap::used(), limit) << scope << kind;
      EXPECT_GT(store::heap::used(), limit * 9 / 10) << scope << kind;
      EXPECT_EQ(count("lasting") == 300, scope == "volatile-") << scope << kind;
    }
  }
}

TEST_F(Upkeep, AVolatilePolicyWithNothingToEvictRefusesWrites) {
  fill("key", 1000);
  limit_to(store::heap::used() / 2, "volatile-lru");
  EXPECT_EQ(run("SET more v"), over_maxmemory);
}

TEST_F(Upkeep, AnExpiringKeyAmongHashesWithExpiringFieldsIsFoundAtOnce) {
  for (int number = 0; number < 5000; ++number)
    run("HSETEX hash" + std::to_string(number) + " EX 1000 FIELDS 1 a b");
  run("SET only v EX 1000");
  Settings settings;
  settings.maxmemory_policy = MaxmemoryPolicy::volatile_lru;
  EvictionPool pool(core().dataset, settings);
  for (int search = 0; search < 100; ++search) ASSERT_TRUE(pool.choose());

  limit_to(1, "volatile-lru");
  cron();
  EXPECT_EQ(run("EXISTS only"), 0);
  EXPECT_EQ(run("SET more v"), over_maxmemory);
}

TEST_F(Upkeep, EachPolicyKeepsWhatItValues) {
  for (const std::string policy : {"allkeys-lru", "allkeys-lfu", "allkeys-lrm", "volatile-ttl"}) {
    restart("maxmemory-policy " + policy);
    fill("hot", 500, {"EX", "2000"});
    fill("cold", 1500, {"EX", "1000"});
    advance(10s);
    for (int number = 0; number < 500; ++number) {
      const std::string key = "hot" + std::to_string(number);
      if (policy == "allkeys-lrm") {
        call({"SETRANGE", key, "0", "x"});
      } else {
        call({"GET", key});
      }
    }
    if (policy == "allkeys-lrm") {
      for (int number = 0; number < 1500; ++number) call({"GET", "cold" + std::to_string(number)});
    }
    limit_to(store::heap::used() / 2, policy);
    cron();
    EXPECT_GE(count("hot"), 490) << policy;
    EXPECT_LT(count("cold"), 600) << policy;
  }
}

TEST_F(Upkeep, EvictionIsAnnouncedAndPropagated) {
  run("SET only v");
  events();
  propagated();
  limit_to(1, "allkeys-random");
  cron();
  EXPECT_EQ(events(), Lines{"evicted only"});
  EXPECT_EQ(propagated(), Lines{"DEL only"});
}

}  // namespace
}  // namespace aerie::test
