#include <array>
#include <string>

#include "server/subsystems.h"
#include "store/compression/strings.h"
#include "tests/server/fixture.h"
#include "tests/server/persistence/memory_disk.h"
#include "tests/support/random.h"

namespace aerie::test {
namespace {

using store::compressed::totals;

// Records of one kind share long names, which only a dictionary can take out of them.
std::string record(int number, std::uint64_t kind = 1) {
  Random names(kind);
  Random values(static_cast<std::uint64_t>(number));
  std::string text;
  for (int field = 0; field < 20; ++field)
    text += names.bytes(30) + std::to_string(values.below(100'000'000));
  return text;
}

class Compression : public ServerTest {
 protected:
  static constexpr std::string_view on = "value-compression yes\nenable-debug-command yes\n";

  Compression() { restart(on); }

  static std::string key(int number) { return "key:" + std::to_string(number); }
  void fill(int count, int first = 0, std::uint64_t kind = 1) {
    for (int number = first; number < first + count; ++number) {
      client().send_words({"SET", key(number), record(number, kind)});
      if (!client().has_reply()) cron();
      ASSERT_EQ(client().read(), "OK");
    }
  }
  void let_cool(int ticks = 20) {
    for (int tick = 0; tick < ticks; ++tick) {
      advance(6s);
      cron();
    }
  }
  bool is_compressed(const std::string& name) {
    return core().dataset.database(0).find(name)->is_compressed();
  }
  std::size_t memory() { return core().dataset.memory(); }
  void heat(const std::string& name) {
    for (int count = 0; count < 30; ++count) call({"GET", name});
    cron();
  }
  // The most memory that there was while the files were loaded.
  std::size_t peak_of_boot(const std::string& settings) {
    boot(settings, disk());
    store::heap::take_peak();
    ValueCompression& compression = core().subsystems->value_compression;
    while (core().dataset.is_loading) {
      core().jobs.run_step();
      // Jobs get equal time, which this clock does not tell. A step of a load takes as long as this many.
      for (int left = 64; left > 0 && compression.step();) --left;
      compression.finish_training();
    }
    cron();
    EXPECT_FALSE(core().dataset.is_loading);
    return store::heap::take_peak();
  }
};

TEST_F(Compression, IsOffByDefault) {
  restart("");
  fill(100);
  let_cool();
  EXPECT_EQ(totals().strings, 0);
}

TEST_F(Compression, ShrinksColdStringsUnseen) {
  fill(1000);
  run("EXPIRE key:1 100000");
  const Reply digest = run("DEBUG DIGEST");
  const Reply sizes = run("INFO keysizes");
  const Reply dump = run("DUMP key:7");
  cron();
  EXPECT_EQ(totals().strings, 0);

  TestClient watcher = connect();
  watcher.run("WATCH key:1");
  events();
  propagated();
  const std::int64_t changes = core().dataset.changes();
  let_cool();
  EXPECT_EQ(totals().strings, 1000);
  EXPECT_GT(totals().text_bytes, 4 * totals().stored_bytes);
  const std::string saving =
      "compressed_values_saved_bytes:" + std::to_string(totals().text_bytes - totals().stored_bytes);
  EXPECT_NE(run_raw("INFO memory").find(saving), std::string::npos);

  EXPECT_EQ(events(), Lines{});
  EXPECT_EQ(propagated(), Lines{});
  EXPECT_EQ(core().dataset.changes(), changes);
  EXPECT_FALSE(watcher.session().watch->has_changed);
  EXPECT_EQ(run("OBJECT IDLETIME key:2"), 120);
  EXPECT_EQ(run("TTL key:1"), 100000 - 120);
  EXPECT_EQ(run("DEBUG DIGEST"), digest);
  EXPECT_EQ(run("INFO keysizes"), sizes);
  EXPECT_EQ(run("DUMP key:7"), dump);
}

TEST_F(Compression, EveryCommandSeesAndChangesTheText) {
  constexpr std::array lines{"GET a",
                             "MGET a b",
                             "STRLEN a",
                             "GETRANGE a 5 50",
                             "DIGEST a",
                             "LCS a b LEN",
                             "BITCOUNT a",
                             "BITPOS a 0 3",
                             "GETBIT a 77",
                             "BITOP XOR c a b",
                             "BITFIELD_RO a GET u8 9",
                             "BITFIELD a INCRBY u8 9 1",
                             "SETBIT a 5 1",
                             "APPEND a more",
                             "SETRANGE a 3 xyz",
                             "INCR a",
                             "INCRBYFLOAT a 1",
                             "GETSET a 1",
                             "GETDEL a",
                             "GETEX a EX 100",
                             "SET a x IFNE y GET",
                             "SET a 12",
                             "DELEX a IFNE y",
                             "PFADD a x",
                             "PFCOUNT a b",
                             "PFCOUNT sketch",
                             "COPY a c",
                             "COPY a b REPLACE",
                             "RENAME a c",
                             "RENAME a b",
                             "RENAME list a",
                             "MOVE a 1",
                             "PEXPIREAT a 99999999999999",
                             "TYPE a",
                             "OBJECT ENCODING a",
                             "LLEN a",
                             "SORT list BY nosort GET *",
                             "SCAN 0 TYPE string MATCH a",
                             "SORT list ALPHA STORE a",
                             "DEBUG RELOAD",
                             "EVAL \"return redis.call('GET', 'a')\" 0",
                             "GET long",
                             "APPEND long x",
                             "SWAPDB 0 1"};
  const auto outcome = [&](std::string_view line, bool compresses) {
    run("FLUSHALL");
    std::string halves = Random(1).bytes(40'000);
    call({"MSET", "a", std::string(90, 'a') + record(1) + record(1), "b", std::string(200, 'b'), "long",
          halves + halves});
    run("RPUSH list a b");
    run("PFADD sketch x");
    run("PFDEBUG TODENSE sketch");
    if (compresses) let_cool(3);
    EXPECT_EQ(totals().strings, compresses ? 3 : 0);
    const std::string reply = run_raw(line);
    run("PERSIST a");
    return reply + run_raw("DEBUG DIGEST") + run_raw("INFO keysizes");
  };
  for (const std::string_view line : lines) EXPECT_EQ(outcome(line, true), outcome(line, false)) << line;
  run("FLUSHALL");
  cron();
  EXPECT_EQ(totals().strings + totals().text_bytes + totals().stored_bytes, 0);
}

TEST_F(Compression, LeavesAloneWhatIsInUseOrWouldNotShrink) {
  fill(200);
  call({"SET", "noise", Random(99).bytes(50'000)});
  call({"SET", "short", std::string(63, 's')});
  call({"SET", "huge", std::string(store::compressed::max_size + 1, 'h')});
  for (int second = 0; second < 30; ++second) {
    run("GET key:0");
    advance(1s);
    cron();
  }
  EXPECT_EQ(totals().strings, 199);
  EXPECT_FALSE(is_compressed("key:0"));
  EXPECT_FALSE(store::compressed::is_untried(*core().dataset.database(0).find("noise")));
}

TEST_F(Compression, AHotStringIsExpandedUnderEveryPolicyButNotPastTheLimit) {
  for (const std::string_view policy : {"noeviction", "allkeys-lfu", "allkeys-lrm"}) {
    restart(on);
    configure("maxmemory-policy", policy);
    fill(300);
    let_cool();
    run("GET key:1");
    heat("key:2");
    EXPECT_TRUE(is_compressed("key:1")) << policy;
    EXPECT_FALSE(is_compressed("key:2")) << policy;
    let_cool(40);
    EXPECT_TRUE(is_compressed("key:2")) << policy;

    const std::size_t limit = memory() + 2000;
    configure("maxmemory", std::to_string(limit));
    for (int number = 0; number < 300; ++number) heat(key(number));
    EXPECT_LE(memory(), limit);
    EXPECT_EQ(run("DBSIZE"), 300);
  }
}

TEST_F(Compression, NeitherHotStringsNorOtherKeysKeepWritesOut) {
  for (int number = 0; number < 20'000; ++number) call({"SET", "counter:" + std::to_string(number), "1"});
  run("SELECT 1");
  for (int number = 0; number < 100; ++number)
    call({"SET", "page:" + std::to_string(number), std::string(30'000, 'p')});
  let_cool();
  configure("maxmemory", std::to_string(memory() + 2'000'000));
  for (int number = 0; number < 600; ++number) call({"STRLEN", "page:" + std::to_string(number % 100)});
  cron();
  EXPECT_LT(totals().strings, 60);
  for (int number = 0; number < 600; ++number) call({"STRLEN", "page:" + std::to_string(number % 100)});
  for (int number = 0; number < 1000; ++number)
    ASSERT_EQ(call({"SET", key(number), Random(number).bytes(900)}), "OK") << number;
}

TEST_F(Compression, AReplayLeavesAStringThatItKeepsChangingPlain) {
  const std::string settings = std::string(on) + "appendonly yes";
  boot(settings, MemoryDisk());
  cron();
  for (int number = 0; number < 1000; ++number) call({"APPEND", "log", std::string(100, 'a')});
  call({"SET", "page", std::string(1000, 'p')});
  run("SAVE");
  cron();
  peak_of_boot(settings);
  EXPECT_FALSE(is_compressed("log"));
  EXPECT_TRUE(is_compressed("page"));
}

TEST_F(Compression, AReplayGivesEachNewDictionaryToTheStringsThatLedToIt) {
  constexpr int per_kind = 6000;
  const std::string settings = std::string(on) + "appendonly yes\nauto-aof-rewrite-percentage 0";
  boot(settings, MemoryDisk());
  cron();
  for (int kind = 0; kind < 3; ++kind) {
    fill(per_kind, kind * per_kind, kind + 1);
    let_cool(60);
  }
  const std::size_t stored = totals().stored_bytes;
  const Reply digest = run("DEBUG DIGEST");
  boot(settings, disk());
  // A replay leaves the walk far behind.
  while (core().dataset.is_loading) {
    core().subsystems->value_compression.finish_training();
    core().jobs.run_step();
  }
  EXPECT_LT(totals().stored_bytes, stored + stored / 10);
  EXPECT_EQ(run("DEBUG DIGEST"), digest);
}

TEST_F(Compression, TheDictionaryFollowsTheDataAndGoesWithIt) {
  fill(6000);
  let_cool();
  const std::size_t usual = totals().stored_bytes;
  fill(6000, 6000, 2);
  let_cool(60);
  EXPECT_LT(totals().stored_bytes, 2 * usual + usual / 10);
  EXPECT_GE(totals().dictionaries, 2);
  EXPECT_EQ(run("GET key:5"), record(5));
  run("FLUSHALL");
  let_cool(2);
  EXPECT_EQ(totals().dictionaries, 1);
}

TEST_F(Compression, TurningItOffExpandsAsFarAsThereIsRoom) {
  fill(3000);
  let_cool();
  const std::size_t limit = memory() + 500'000;
  configure("maxmemory", std::to_string(limit));
  configure("maxmemory-policy", "allkeys-lru");
  configure("value-compression", "no");
  let_cool();
  EXPECT_LE(memory(), limit);
  EXPECT_GT(totals().strings, 0);
  EXPECT_LT(totals().strings, 3000);
  for (int number = 0; number < 3000; ++number) ASSERT_EQ(call({"GET", key(number)}), record(number));

  configure("maxmemory", "0");
  let_cool();
  EXPECT_EQ(totals().strings + totals().dictionaries, 0);
  EXPECT_EQ(run("DBSIZE"), 3000);
}

TEST_F(Compression, ASnapshotHasTheTextOfItsInstant) {
  fill(2000);
  let_cool();
  fill(500, 2000);
  const Reply digest = run("DEBUG DIGEST");
  advance(6s);
  run("BGSAVE");
  core().cron();
  for (int number = 0; core().dataset.has_snapshot(); ++number) {
    call({"APPEND", key(number % 2500), "later"});
    if (number == 50) run("FLUSHDB");
    core().jobs.run_step();
    disk().run_jobs();
  }
  cron();
  boot("enable-debug-command yes", disk());
  cron();
  EXPECT_EQ(run("DEBUG DIGEST"), digest);
}

TEST_F(Compression, WhatIsLoadedSlightlyOverTheLimitIsSqueezedWhileCommandsGoOn) {
  const auto words = [](int number) {
    Random random(static_cast<std::uint64_t>(number));
    std::string text;
    while (text.size() < 800) text += Random(random.below(300)).bytes(3 + random.below(6)) + ' ';
    return text;
  };
  for (int number = 0; number < 8000; ++number) call({"SET", key(number), words(number)});
  run("SAVE");
  peak_of_boot(std::string(on));
  let_cool();
  const std::size_t limit = memory() - memory() / 100;

  boot(std::string(on) + "maxmemory-policy allkeys-lru\nmaxmemory " + std::to_string(limit), disk());
  core().subsystems->persistence.loader.finish();
  EXPECT_GT(memory(), limit);
  EXPECT_EQ(run("SET new v"), "OK");
  cron();
  EXPECT_LE(memory(), limit);
  EXPECT_EQ(run("DBSIZE"), 8001);
  EXPECT_EQ(run("GET key:5"), words(5));
}

// The parameter is how the data is stored.
class FullCache : public Compression, public testing::WithParamInterface<const char*> {};

TEST_P(FullCache, HoldsMoreKeysAndRestartsWithAllOfThem) {
  constexpr std::size_t limit = 6'000'000;
  const std::string settings =
      std::string(on) + "maxmemory 6000000\nmaxmemory-policy allkeys-lru\n" + GetParam();
  boot(settings, MemoryDisk());
  cron();
  int count = 0;
  for (; core().counters.evicted_keys < 100; count += 100) fill(100, count);
  EXPECT_GT(count, 3 * limit / record(0).size());
  let_cool();
  run("SAVE");
  const Reply digest = run("DEBUG DIGEST");

  EXPECT_LT(peak_of_boot(settings), limit + limit / 10);
  let_cool();
  EXPECT_EQ(core().counters.evicted_keys, 0);
  EXPECT_EQ(run("DEBUG DIGEST"), digest);
}

INSTANTIATE_TEST_SUITE_P(Files, FullCache,
                         testing::Values("", "appendonly yes\nauto-aof-rewrite-percentage 0"));

}  // namespace
}  // namespace aerie::test
