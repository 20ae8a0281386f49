#include <array>

#include "server/persistence/snapshot_walk.h"
#include "tests/server/persistence/persistence_fixture.h"

namespace aerie::test {
namespace {

using Saving = PersistenceTest;

constexpr std::array types{"list", "set", "zset", "hash", "stream", "string"};

TEST_F(Saving, EveryTypeComesBack) {
  add_samples(client());
  run("HPEXPIREAT hash 4102444800000 FIELDS 1 age");
  for (const char* type : types) make_large(std::string("large-") + type, type);
  const Contents before = data();
  EXPECT_EQ(run("SAVE"), "OK");
  EXPECT_EQ(disk().paths(), Lines{dump});
  start_on(disk());
  EXPECT_EQ(difference(data(), before), "");
  EXPECT_EQ(run("FCALL one 0"), 1);
  EXPECT_EQ(info("rdb_changes_since_last_save"), "0");
}

TEST_F(Saving, AScheduledSaveGoesWhereTheSettingsSayWhenItStarts) {
  run("BGREWRITEAOF");
  EXPECT_EQ(run("BGSAVE SCHEDULE"), "Background saving scheduled");
  configure("dbfilename", "other.rdb");
  finish_jobs();
  EXPECT_TRUE(disk().has("./other.rdb"));
  EXPECT_FALSE(disk().has(dump));
}

TEST_F(Saving, TheVersionIsTheOldestThatHoldsTheData) {
  run("HSET hash a 1");
  run("SAVE");
  EXPECT_TRUE(disk().content(dump).starts_with("REDIS0010"));
  run("HEXPIRE hash 100 FIELDS 1 a");
  run("SAVE");
  EXPECT_TRUE(disk().content(dump).starts_with("REDIS0012"));
}

TEST_F(Saving, NoKindOfWriterWaitsForALargeValueOrHasItSaved) {
  for (const char* type : types) make_large(type, type, 2000);
  run("XGROUP CREATE stream readers 0");
  TestClient woken = connect();
  woken.send("BLMOVE empty list LEFT LEFT 0");
  const Contents before = data();
  run("BGSAVE");
  for (const char* line :
       {"ZADD zset 1 direct", "EVAL \"return redis.call('SADD', 'set', 'undeclared')\" 0", "MULTI",
        "HSET hash 1 queued", "EXEC", "XREADGROUP GROUP readers ann COUNT 1 STREAMS stream >",
        "SETBIT string 80000 1", "LPUSH empty item"})
    EXPECT_FALSE(run(line).is_error()) << line;
  EXPECT_EQ(woken.read(), "item");
  woken.disconnect();
  // Each value has 2 MB.
  EXPECT_LT(std::stoul(info("current_cow_size")), 50'000U);
  finish_jobs();
  EXPECT_EQ(info("current_cow_size"), "0");
  EXPECT_NE(info("rdb_last_cow_size"), "0");
  start_on(disk());
  EXPECT_EQ(difference(data(), before), "");
}

TEST_F(Saving, ItemsThatComeAndGoCostASnapshotNothing) {
  for (const char* type : types) make_large(type, type);
  run("BGSAVE");
  for (int number = 0; number < 5000; ++number) {
    const std::string item = "job" + std::to_string(number);
    for (const Lines& words :
         {Lines{"ZADD", "zset", "0", item}, Lines{"ZREM", "zset", item}, Lines{"SADD", "set", item},
          Lines{"SREM", "set", item}, Lines{"HSET", "hash", item, "1"}, Lines{"HDEL", "hash", item}})
      call(words);
  }
  EXPECT_EQ(info("current_cow_size"), "0");
  EXPECT_EQ(info("current_save_deleted_size"), "0");
}

TEST_F(Saving, FieldsOfALargeHashExpireBeforeItIsSaved) {
  make_large("hash", "hash");
  run("HPEXPIRE hash 10 FIELDS 2 5 6");
  const Contents before = data();
  const std::int64_t start = now_ms();
  run("BGSAVE");
  advance(20ms);
  events();
  EXPECT_EQ(run("HLEN hash"), 398);
  EXPECT_EQ(events(), Lines{"hexpired hash"});
  finish_jobs();
  boot_at(start, "", disk());
  finish_jobs();
  EXPECT_EQ(difference(data(), before), "");
}

TEST_F(Saving, RemovingALargeValueDoesNotWaitForIt) {
  for (const char* type : types) {
    restart("");
    make_large("large", type);
    run("EXPIRE large 1000");
    const Contents before = data();
    run("BGSAVE");
    step_jobs(3);
    EXPECT_EQ(run("DEL large"), 1);
    EXPECT_GE(std::stoul(info("current_save_deleted_size")), 400'000U) << type;
    EXPECT_EQ(info("current_cow_size"), "0") << type;
    EXPECT_EQ(run("SET large other"), "OK");
    finish_jobs();
    start_on(disk());
    EXPECT_EQ(difference(data(), before), "") << type;
  }
}

// A snapshot that has paused for a disk that does nothing.
class SlowDisk : public PersistenceTest {
 protected:
  static constexpr std::size_t size = 50'000;
  static constexpr int keys = 400;

  void start_saving(std::string_view settings) {
    restart("rdbcompression no\n" + std::string(settings));
    fill("key", keys, size);
    before = data();
    run("BGSAVE");
    run_jobs_only();
  }
  void run_jobs_only() {
    while (core().jobs.any_running()) core().jobs.run_slice();
  }
  // Gives the number of the first key whose write has to wait.
  int overwrite_until_held(TestClient& writer, int first = 0) {
    int index = first;
    for (; index < keys && !writer.is_waiting(); ++index)
      writer.send_words({"SET", "key" + std::to_string(index), std::string(size, 'n')});
    return index;
  }
  std::size_t growth() { return std::stoul(info("current_cow_size")); }
  void expect_file_of_the_instant() {
    finish_jobs();
    start_on(disk());
    EXPECT_EQ(difference(data(), before), "");
  }

  Contents before;
};

TEST_F(SlowDisk, TheWalkPausesAndWritersDoNot) {
  start_saving("");
  EXPECT_LT(std::stoul(info("current_save_keys_processed")) * size, SnapshotWalk::max_backlog + 20 * size);
  EXPECT_EQ(info("current_cow_limit"), std::to_string(256 * mebibyte));
  {
    TestClient writer = connect();
    EXPECT_EQ(overwrite_until_held(writer), keys);
  }
  EXPECT_GT(growth(), keys / 2 * size);
  expect_file_of_the_instant();
}

TEST_F(SlowDisk, PastTheLimitWritesGoAtItsPaceAndNothingElseWaits) {
  constexpr std::size_t limit = 2 * mebibyte;
  start_saving("snapshot-memory-limit 2mb");
  {
    TestClient writer = connect();
    int next = overwrite_until_held(writer);
    EXPECT_LT(growth(), limit + 2 * size);
    EXPECT_EQ(info("current_save_slows_writes"), "1");
    EXPECT_NE(log.text().find("Slowing writes"), std::string::npos);

    EXPECT_EQ(run("STRLEN key399"), size);
    EXPECT_EQ(run("PUBLISH news hello"), 0);
    TestClient script = connect();
    script.send("EVAL \"return redis.call('SET', 'a', 1)\" 0");
    EXPECT_TRUE(script.is_waiting());
    Session primary(Session::Origin::primary);
    const std::array<std::string_view, 3> set{"SET", "from-primary", "1"};
    EXPECT_EQ(core().engine.submit(primary, set), Engine::Outcome::done);

    int steps_without_a_write = 0;
    while (next < keys) {
      disk().run_a_little(noise);
      run_jobs_only();
      const int last = std::exchange(next, overwrite_until_held(writer, next));
      steps_without_a_write = next == last ? steps_without_a_write + 1 : 0;
      ASSERT_LT(steps_without_a_write, 60);
      ASSERT_LT(growth(), limit + limit / 4 + 2 * size);
    }
    finish_jobs();
    EXPECT_EQ(script.read(), "OK");
  }
  expect_file_of_the_instant();
}

TEST_F(SlowDisk, TheLimitIsAtMostHalfOfMaxmemory) {
  start_saving("maxmemory 100mb");
  EXPECT_EQ(info("current_cow_limit"), std::to_string(50 * mebibyte));
}

TEST_F(SlowDisk, DeletedKeysAreNoGrowth) {
  start_saving("snapshot-memory-limit 1mb");
  for (int index = 0; index < keys; ++index) ASSERT_EQ(call({"DEL", "key" + std::to_string(index)}), 1);
  EXPECT_EQ(growth(), 0U);
  EXPECT_GT(std::stoul(info("current_save_deleted_size")), keys / 2 * size);
  expect_file_of_the_instant();
}

// Nothing is written, so the whole of a big value stays unsaved.
class StalledDisk : public PersistenceTest {
 protected:
  void start_saving(std::string_view type) {
    restart("snapshot-memory-limit 100kb");
    make_large("large", type, 2000);
    run("BGSAVE");
  }
  bool takes_a_write() {
    TestClient writer = connect();
    writer.send("INCR counter");
    return !writer.is_waiting();
  }
  void expect_no_growth(std::string_view after) {
    EXPECT_LT(std::stoul(info("current_cow_size")), 50'000U) << after;
    EXPECT_TRUE(takes_a_write() && takes_a_write()) << after;
    finish_jobs();
  }
};

TEST_F(StalledDisk, ReplacingABigValueByASmallOneIsNoGrowth) {
  for (const char* type : {"string", "zset"}) {
    for (const char* command : {"SET large x", "RENAME small large", "COPY small large REPLACE"}) {
      start_saving(type);
      run("SET small x");
      run(command);
      expect_no_growth(command);
    }
  }
}

TEST_F(StalledDisk, DrainingAQueueIsNoGrowth) {
  start_saving("list");
  for (int item = 1; item < 2000; ++item) ASSERT_EQ(run("RPOP large").text().size(), 1000);
  expect_no_growth("RPOP");
  start_saving("stream");
  for (int left = 1999; left > 0; --left)
    ASSERT_EQ(call({"XTRIM", "large", "MAXLEN", std::to_string(left)}), 1);
  expect_no_growth("XTRIM");
}

TEST_F(StalledDisk, OneCommandFarPastTheLimitDoesNotStopWriters) {
  start_saving("zset");
  run("ZUNIONSTORE large 1 large");
  EXPECT_GT(std::stoul(info("current_cow_size")), 1'000'000U);
  EXPECT_TRUE(takes_a_write());
  finish_jobs();
}

TEST_F(SlowDisk, AFullCacheStaysWithinMaxmemoryAndTheLimit) {
  start_saving("maxmemory-policy allkeys-random\nsnapshot-memory-limit 2mb");
  configure("maxmemory", std::to_string(core().dataset.memory()));
  {
    TestClient writer = connect();
    int written = 0;
    for (; written < keys && !writer.is_waiting(); ++written)
      writer.send_words({"SET", "new" + std::to_string(written), noise.bytes(size)});
    EXPECT_LT(written, keys);
    EXPECT_LT(growth() + std::stoul(info("current_save_deleted_size")), 2 * mebibyte + 8 * size);
  }
  expect_file_of_the_instant();
}

TEST_F(SlowDisk, AFlushedDatabaseMakesRoomAtOnce) {
  start_saving("maxmemory-policy allkeys-lru");
  configure("maxmemory", std::to_string(core().dataset.memory() + mebibyte));
  run("FLUSHALL");
  fill("new", keys, size);
  EXPECT_EQ(run("DBSIZE"), keys);
  expect_file_of_the_instant();
}

TEST_F(SlowDisk, ACancelledSnapshotLetsWritersGoAndWritesNoMore) {
  start_saving("snapshot-memory-limit 12mb");
  TestClient writer = connect();
  EXPECT_LT(overwrite_until_held(writer), keys);
  std::size_t writes = 0;
  disk().before_change = [&](std::string_view what, const std::string&) {
    writes += what == "write";
    return 0;
  };
  persistence().snapshots.abort("enough");
  finish_jobs();
  EXPECT_EQ(writer.read(), "OK");
  EXPECT_LE(writes, 32U);
  EXPECT_EQ(disk().paths(), Lines{});
}

TEST_F(Saving, EvictionDoesNotCountWhatOnlyTheSnapshotHolds) {
  make_large("large", "list", 2000);
  fill("key", 100);
  run("BGSAVE");
  run("DEL large");
  configure("maxmemory-policy", "allkeys-lru");
  configure("maxmemory", std::to_string(store::heap::used() - 1'000'000));
  finish_jobs();
  EXPECT_EQ(run("DBSIZE"), 100);
}

TEST_F(Saving, RulesStartASaveWhenBothTheirTimeAndTheirChangesAreReached) {
  configure("save", "100 1 10 3");
  fill("key", 2);
  advance(11s);
  cron();
  EXPECT_FALSE(disk().has(dump));
  run("SET third change");
  cron();
  EXPECT_EQ(info("rdb_saves"), "1");
  EXPECT_EQ(run("LASTSAVE"), now_ms() / 1000);
  advance(1000s);
  cron();
  EXPECT_EQ(info("rdb_saves"), "1");
}

TEST_F(Saving, ChangesDuringASaveAreStillUnsaved) {
  fill("key", 5);
  run("BGSAVE");
  EXPECT_EQ(info("rdb_bgsave_in_progress"), "1");
  EXPECT_EQ(run("BGSAVE"), error("ERR Background save already in progress"));
  EXPECT_EQ(run("SAVE"), error("ERR Background save already in progress"));
  fill("key", 2);
  finish_jobs();
  EXPECT_EQ(info("rdb_changes_since_last_save"), "2");
}

TEST_F(Saving, BgsaveInATransactionHoldsAllOfIt) {
  for (const char* line : {"MULTI", "SET a 1", "BGSAVE", "SET b 2"}) run(line);
  EXPECT_EQ(run("EXEC"), array("OK", "Background saving scheduled", "OK"));
  finish_jobs();
  start_on(disk());
  EXPECT_EQ(run("MGET a b"), array("1", "2"));
}

TEST_F(Saving, ACancelledSaveLeavesNoFileAndIsNoFailure) {
  run("SET a 1");
  run("BGSAVE");
  EXPECT_EQ(run("BGSAVE CANCEL"), "Background saving cancelled");
  finish_jobs();
  EXPECT_TRUE(disk().paths().empty());
  EXPECT_EQ(info("rdb_last_bgsave_status"), "ok");
  EXPECT_EQ(run("SAVE"), "OK");
}

TEST_F(Saving, FlushedDataDoesNotComeBack) {
  configure("save", "3600 1");
  run("SET a 1");
  run("SAVE");
  run("FLUSHALL");
  cron();
  start_on(disk());
  EXPECT_EQ(run("DBSIZE"), 0);
}

TEST_F(Saving, AFullDiskKeepsTheOldFileAndRefusesWritesUntilThereIsRoom) {
  configure("save", "3600 1");
  run("SET a 1");
  run("SAVE");
  const std::string old = disk().content(dump);
  fill("key", 600, 1000);
  disk().capacity = 300'000;
  run("BGSAVE");
  finish_jobs();
  EXPECT_EQ(disk().paths(), Lines{dump});
  EXPECT_EQ(disk().content(dump), old);
  EXPECT_EQ(info("rdb_last_bgsave_status"), "err");
  EXPECT_TRUE(info("rdb_last_bgsave_error").ends_with("No space left on device"));
  for (const char* line : {"SET a 2", "PING", "EVAL \"return redis.call('SET', 'a', 2)\" 0"})
    EXPECT_TRUE(run(line).is_error("MISCONF")) << line;
  EXPECT_EQ(run("GET a"), "1");
  EXPECT_EQ(run("SHUTDOWN"), error("ERR Errors trying to SHUTDOWN. Check logs."));
  configure("stop-writes-on-bgsave-error", "no");
  EXPECT_EQ(run("SET a 2"), "OK");
  configure("stop-writes-on-bgsave-error", "yes");

  disk().capacity = SIZE_MAX;
  advance(5s);
  cron();
  EXPECT_EQ(run("SET a 3"), "OK");
  start_on(disk());
  EXPECT_EQ(run("DBSIZE"), 601);
}

TEST_F(Saving, ShutdownSavesTheLatestDataAndLeavesNoOtherFile) {
  configure("save", "3600 1");
  fill("key", 2000);
  run("BGSAVE");
  step_jobs(2);
  run("SET last write");
  client().send("SHUTDOWN");
  EXPECT_EQ(disk().paths(), Lines{dump});
  start_on(disk(), "save 3600 1");
  EXPECT_EQ(run("GET last"), "write");

  run("SET last unsaved");
  run("BGSAVE");
  disk().run_jobs();
  client().send("SHUTDOWN NOSAVE");
  EXPECT_EQ(disk().paths(), Lines{dump});
  start_on(disk());
  EXPECT_EQ(run("GET last"), "write");
}

TEST_F(Saving, RequestsWaitTheirTurnAndACancelledOneLeavesNothing) {
  fill("key", 1000);
  Lines calls;
  const auto request = [&](const std::string& name) {
    return persistence().snapshots.request(
        {.path = "./" + name,
         .at_instant = [&calls,
                        name](AuxFields& fields) { calls.push_back("start " + (fields["name"] = name)); },
         .at_end = [&calls,
                    name](const SnapshotResult& result) { calls.push_back("end " + name + result.error); }});
  };
  const Snapshots::Ticket first = request("first");
  request("second");
  step_jobs(1);
  persistence().snapshots.cancel(first);
  run("SET key1 changed");
  finish_jobs();
  EXPECT_EQ(calls, (Lines{"start first", "start second", "end second"}));
  EXPECT_EQ(disk().paths(), Lines{"./second"});

  run("FLUSHALL");
  LoadResult loaded;
  persistence().load_received(disk().disk().files.open("./second", FileSystem::Mode::read),
                              Loader::Serving::nothing, [&](const LoadResult& result) { loaded = result; });
  finish_jobs();
  EXPECT_EQ(loaded.fields["name"], "second");
  EXPECT_EQ(loaded.keys_loaded, 1000);
  EXPECT_EQ(run("GET key1"), "changed");
}

using Loading = PersistenceTest;

TEST_F(Loading, ClientsAreToldAndShutdownSavesNothing) {
  fill("key", 2000);
  run("SAVE");
  const std::string file = disk().content(dump);
  boot("save 1 1", disk());
  step_jobs(2);
  EXPECT_EQ(run("GET key1"), error("LOADING Redis is loading the dataset in memory"));
  EXPECT_EQ(info("loading"), "1");
  EXPECT_EQ(info("loading_total_bytes"), std::to_string(file.size()));
  EXPECT_GT(std::stoi(info("loading_loaded_bytes")), 0);
  EXPECT_TRUE(run("CONFIG SET appendonly yes").is_error());
  client().send("SHUTDOWN SAVE");
  EXPECT_TRUE(client().is_closed());
  EXPECT_EQ(disk().content(dump), file);
}

TEST_F(Loading, ExpiredKeysAreLeftOutAndUseIsKept) {
  configure("maxmemory-policy", "allkeys-lru");
  run("SET brief 1 EX 200");
  run("SET idle 1");
  advance(100s);
  run("SAVE");
  advance(200s);
  start_on(disk());
  EXPECT_EQ(info("rdb_last_load_keys_expired"), "1");
  EXPECT_EQ(run("DBSIZE"), 1);
  EXPECT_EQ(run("OBJECT IDLETIME idle"), 100);
}

TEST_F(Loading, AnyCutOrFlippedBitStopsTheStartAndNamesTheOffset) {
  for (const char* line : {"SET a text", "RPUSH b 1 two", "HSET c d e", "SET f 7 EX 100", "SAVE"}) run(line);
  const std::string whole = disk().content(dump);
  for (std::size_t at = 0; at < whole.size(); at += 3) {
    std::string flipped = whole;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << (at % 8)));
    for (const std::string& damaged : {whole.substr(0, at), flipped}) {
      MemoryDisk files;
      files.put(dump, damaged);
      EXPECT_NE(refusal_of(files).find(" at offset "), std::string::npos) << at;
      EXPECT_EQ(disk().content(dump), damaged);
    }
  }
}

TEST_F(Loading, ARefusalNamesTheKeyUnlessUsersDataIsHidden) {
  for (const char* line : {"SET private value", "SAVE"}) run(line);
  MemoryDisk files;
  const std::string whole = disk().content(dump);
  files.put(dump, whole.substr(0, whole.find("value")));
  EXPECT_NE(refusal_of(files).find("in key \"private\""), std::string::npos);
  EXPECT_NE(refusal_of(files, "hide-user-data-from-log yes").find("in key (redacted)"), std::string::npos);
}

TEST_F(Loading, AFileWithMoreDatabasesIsRefused) {
  for (const char* line : {"SELECT 9", "SET a 1", "SAVE"}) run(line);
  EXPECT_NE(refusal_of(disk(), "databases 4").find("has database 9, but 'databases' is 4"),
            std::string::npos);
}

TEST_F(Loading, AReceivedFileReplacesTheDataOnlyIfItIsWhole) {
  fill("new", 2000);
  run("SAVE");
  const Contents received = data();
  const std::string file = disk().content(dump);
  restart("appendonly yes");
  add_samples(client());
  const Contents old = data();
  disk().put("./cut", file.substr(0, file.size() - 1));
  disk().put("./whole", file);
  std::string outcome;
  const auto done = [&](const LoadResult& result) { outcome = result.error.empty() ? "loaded" : "failed"; };

  persistence().load_received(disk().disk().files.open("./cut", FileSystem::Mode::read),
                              Loader::Serving::old_data, done);
  step_jobs(3);
  EXPECT_EQ(run("GET text"), "hello");
  EXPECT_EQ(info("async_loading"), "1");
  finish_jobs();
  EXPECT_EQ(outcome, "failed");
  EXPECT_EQ(difference(data(), old), "");

  run("BGSAVE");
  persistence().load_received(disk().disk().files.open("./whole", FileSystem::Mode::read),
                              Loader::Serving::nothing, done);
  finish_jobs();
  EXPECT_EQ(outcome, "loaded");
  EXPECT_EQ(difference(data(), received), "");
  const MemoryDisk files(disk());
  start_on(files, "appendonly yes");
  EXPECT_EQ(difference(data(), received), "");
  start_on(files);
  EXPECT_EQ(difference(data(), old), "");
}

}  // namespace
}  // namespace aerie::test
