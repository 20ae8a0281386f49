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

// The model is the server's own answers from before BGSAVE.
class Instant : public PersistenceTest, public testing::WithParamInterface<int> {
 protected:
  std::string any_key() {
    return random.one_in(12) ? random.pick(types) : "key" + std::to_string(random.below(900));
  }
  std::string any_db() { return std::to_string(random.below(4)); }

  std::vector<std::string> any_write() {
    const std::string key = any_key();
    switch (random.below(18)) {
      case 0: return {"DEL", key};
      case 1: return {"RENAME", key, any_key()};
      case 2: return {"MOVE", key, any_db()};
      case 3: return {"COPY", key, any_key(), "DB", any_db(), "REPLACE"};
      case 4: return {"SELECT", any_db()};
      case 5: return {"SWAPDB", any_db(), any_db()};
      case 6: return {"PEXPIRE", key, "5"};
      case 7: return {"APPEND", key, "more"};
      case 8: return {"LPOP", "list"};
      case 9: return {"SPOP", "set"};
      case 10: return {"ZADD", "zset", "0", key};
      case 11: return {"HSET", "hash", "1", key};
      case 12: return {"XADD", "stream", "MAXLEN", "300", "*", "a", "b"};
      case 13: return {"EVAL", "return redis.call('SET', ARGV[1], 'undeclared')", "0", key};
      case 14: return {"EVAL", "return redis.pcall('RPUSH', 'list', 'undeclared')", "0"};
      case 15: return {random.one_in(25) ? (random.one_in(4) ? "FLUSHALL" : "FLUSHDB") : "DBSIZE"};
      case 16: return {"EVAL", "for i = 1, 50 do redis.call('SET', ARGV[1] .. ':' .. i, i) end", "0", key};
      default: return {"SET", key, "new"};
    }
  }

  Random random{static_cast<std::uint64_t>(GetParam())};
};

TEST_P(Instant, TheFileIsTheDataAtBgsaveWhateverFollows) {
  for (const char* db : {"SELECT 2", "SELECT 1", "SELECT 0"}) {
    run(db);
    fill("key", 100 + static_cast<int>(random.below(800)));
  }
  for (const char* type : types) make_large(type, type, 300);
  for (int index = 0; index < 50; ++index) call({"PEXPIRE", any_key(), "20"});
  run("HPEXPIRE hash 10 FIELDS 2 5 6");
  const Contents before = data();
  const std::int64_t start = now_ms();

  ASSERT_EQ(run("BGSAVE"), "Background saving started");
  if (GetParam() % 3 == 0) {
    configure("maxmemory-policy", "allkeys-random");
    configure("maxmemory", std::to_string(store::heap::used() - 500'000));
  }
  {
    std::array<TestClient, 3> writers{connect(), connect(), connect()};
    while (persistence().saver.is_saving()) {
      for (std::size_t left = random.below(12); left > 0; --left)
        writers[random.below(3)].send_words(any_write());
      advance(1ms);
      if (random.one_in(8)) core().cron();
      step_jobs(1);
      disk().run_a_little(random);
    }
  }
  ASSERT_EQ(info("rdb_last_bgsave_status"), "ok") << log.text();

  // The next snapshot relies on the marks that this one left.
  finish_jobs();
  const MemoryDisk saved(disk());
  const Contents after = data();
  ASSERT_EQ(run("SAVE"), "OK");
  start_on(disk());
  EXPECT_EQ(difference(data(), after), "");
  boot_at(start, "", saved);
  finish_jobs();
  EXPECT_EQ(difference(data(), before), "");
}

INSTANTIATE_TEST_SUITE_P(Seeds, Instant, testing::Range(1, 7));

TEST_F(Saving, AWriterOfALargeValueWaitsAndOthersDoNot) {
  make_large("large", "zset");
  run("SET small old");
  run("BGSAVE");
  std::array<TestClient, 3> writers{connect(), connect(), connect()};
  writers[0].send("ZADD large 1 direct");
  writers[1].send("EVAL \"return redis.call('ZADD', KEYS[1], 1, 'script')\" 1 large");
  EXPECT_EQ(writers[2].run("MULTI"), "OK");
  EXPECT_EQ(writers[2].run("ZADD large 1 queued"), "QUEUED");
  writers[2].send("EXEC");
  step_jobs(2);
  for (TestClient& writer : writers) EXPECT_FALSE(writer.has_reply());
  EXPECT_EQ(run("SET small new"), "OK");
  EXPECT_EQ(run("ZCARD large"), 400);
  finish_jobs();
  for (TestClient& writer : writers) EXPECT_FALSE(writer.read().is_error());
  EXPECT_EQ(run("ZCARD large"), 403);
}

TEST_F(Saving, ALesserValueDoesNotWaitForTheEndOfAGreaterOne) {
  make_large("greater", "list", 3000);
  make_large("lesser", "list");
  const Contents before = data();
  run("BGSAVE");
  {
    TestClient first = connect();
    TestClient second = connect();
    first.send("LPOP greater");
    step_jobs(2);
    second.send("LPOP lesser");
    while (!second.has_reply()) step_jobs(1);
    EXPECT_FALSE(first.has_reply());
  }
  finish_jobs();
  start_on(disk());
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
    EXPECT_EQ(info("current_save_keys_processed"), "0") << type;
    EXPECT_EQ(run("SET large other"), "OK");
    finish_jobs();
    start_on(disk());
    EXPECT_EQ(difference(data(), before), "") << type;
  }
}

TEST_F(Saving, ASlowDiskPausesTheWalkerFirstAndWritersSecond) {
  constexpr std::size_t size = 100'000;
  configure("rdbcompression", "no");
  fill("key", 250, size);
  run("BGSAVE");
  while (core().jobs.any_running()) core().jobs.run_slice();
  EXPECT_LT(std::stoul(info("current_cow_size")), SnapshotWalk::walker_backlog + 20 * size);
  TestClient writer = connect();
  int index = 0;
  for (bool is_held = false; !is_held; ++index) {
    ASSERT_LT(index, 250);
    writer.send("SET key" + std::to_string(index) + " new");
    is_held = !writer.has_reply() || writer.read() != "OK";
  }
  EXPECT_LT(std::stoul(info("current_cow_size")), SnapshotWalk::writer_backlog + 2 * size);
  EXPECT_EQ(run("SET fresh key"), "OK");
  finish_jobs();
  EXPECT_EQ(writer.read(), "OK");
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
  persistence().load_received("./second", Loader::Serving::nothing,
                              [&](const LoadResult& result) { loaded = result; });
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

  persistence().load_received("./cut", Loader::Serving::old_data, done);
  step_jobs(3);
  EXPECT_EQ(run("GET text"), "hello");
  EXPECT_EQ(info("async_loading"), "1");
  finish_jobs();
  EXPECT_EQ(outcome, "failed");
  EXPECT_EQ(difference(data(), old), "");

  run("BGSAVE");
  persistence().load_received("./whole", Loader::Serving::nothing, done);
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
