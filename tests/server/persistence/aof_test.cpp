#include <cerrno>

#include "protocol/request_writer.h"
#include "protocol/words.h"
#include "tests/server/persistence/persistence_fixture.h"

namespace aerie::test {
namespace {

using namespace std::string_literals;

constexpr const char* on = "appendonly yes\n";
const std::string folder = "./appendonlydir/";
const std::string manifest = folder + "appendonly.aof.manifest";
const std::string increment = folder + "appendonly.aof.1.incr.aof";

std::string commands(const Lines& lines) {
  std::string bytes;
  for (const std::string& line : lines) protocol::append_command(bytes, protocol::split_words(line).value());
  return bytes;
}

MemoryDisk aof_of(const std::string& bytes) {
  MemoryDisk files;
  files.put(manifest, "file appendonly.aof.1.incr.aof seq 1 type i\n");
  files.put(increment, bytes);
  return files;
}

Lines parts(int sequence) {
  const std::string start = folder + "appendonly.aof." + std::to_string(sequence);
  return {start + ".base.rdb", start + ".incr.aof", manifest};
}

class AppendOnly : public PersistenceTest {
 protected:
  AppendOnly() { restart(on); }

  void expect_same_after_restart() {
    const Contents before = data();
    start_on(disk(), on);
    EXPECT_EQ(difference(data(), before), "");
  }
  void fail_calls(std::string_view failing, std::string_view ending = "") {
    disk().before_change = [=](std::string_view call, const std::string& path) {
      return call == failing && path.ends_with(ending) ? EIO : 0;
    };
  }
};

TEST_F(AppendOnly, TheUnbalancedTransactionsOfOlderRedisesLoad) {
  start_on(aof_of(commands({"SELECT 0", "RPUSH l 1", "EXEC", "RPUSH l 2", "MULTI", "RPUSH l 3", "MULTI",
                            "RPUSH l 4", "EXEC", "EXEC"})),
           on);
  EXPECT_EQ(run("LRANGE l 0 -1"), array("1", "2", "3", "4"));
}

TEST_F(AppendOnly, TheLayoutIsRedis) {
  for (const char* line : {"SET a 1", "GET a", "SELECT 2", "MULTI", "INCR b", "EXPIRE b 10", "EXEC"})
    run(line);
  EXPECT_EQ(disk().paths(), parts(1));
  EXPECT_EQ(disk().content(manifest),
            "file appendonly.aof.1.base.rdb seq 1 type b\nfile appendonly.aof.1.incr.aof seq 1 type i\n");
  EXPECT_EQ(disk().content(increment), commands({"SELECT 0", "SET a 1", "MULTI", "SELECT 2", "INCR b",
                                                 "PEXPIREAT b " + std::to_string(now_ms() + 10000), "EXEC"}));
}

TEST_F(AppendOnly, ReplayGivesTheSameDataAtAnyLaterTime) {
  add_samples(client());
  for (const char* line : {"SET kept 1 PX 100", "INCR kept", "HSET h f 1", "HPEXPIRE h 100 FIELDS 1 f",
                           "SET gone 1 PX 100", "BGREWRITEAOF"})
    run(line);
  finish_jobs();
  for (const char* line : {"APPEND kept 0", "PERSIST kept", "HINCRBY h f 1", "HPERSIST h FIELDS 1 f",
                           "INCR gone", "SPOP big-set 5"})
    run(line);
  advance(24h);
  expect_same_after_restart();
  EXPECT_EQ(run("MGET kept gone"), array("20", nil));
  EXPECT_EQ(run("HGET h f"), "2");
}

TEST_F(AppendOnly, ReplayIsRightForKeysAndFieldsThatExpireAmongTheWrites) {
  const Lines forms{"SET $ 1 PX 20",
                    "SET $ 2 NX",
                    "SET $ 3 KEEPTTL",
                    "INCR $",
                    "PEXPIRE $ 15",
                    "PERSIST $",
                    "GETEX $ PX 9",
                    "GET $",
                    "RENAMENX $ $",
                    "COPY $ $",
                    "MOVE $ 1",
                    "SWAPDB 0 1",
                    "SADD $ a $",
                    "SUNIONSTORE $ $ $",
                    "SMOVE $ $ a",
                    "RPUSH $ a",
                    "LMOVE $ $ LEFT RIGHT",
                    "SORT $ ALPHA GET *->a STORE $",
                    "HSET $ a 1 $ 2",
                    "HSETNX $ $ 3",
                    "HINCRBY $ $ 1",
                    "HPEXPIRE $ 10 FIELDS 2 a $",
                    "HPERSIST $ FIELDS 1 $",
                    "HSETEX $ KEEPTTL FIELDS 1 $ 4",
                    "HSETEX $ PX 12 FIELDS 2 a 5 $ 6",
                    "HGETALL $",
                    "DEL $"};
  for (int round = 0; round < 40; ++round) {
    for (int count = 0; count < 100; ++count) {
      std::string line = noise.pick(forms);
      for (std::size_t at = 0; (at = line.find('$')) != std::string::npos;)
        line[at] = static_cast<char>('a' + noise.below(6));
      run(line);
      advance(1ms);
      if (noise.one_in(40)) core().cron();
      if (noise.one_in(100)) run("BGREWRITEAOF");
      step_jobs(1);
      disk().run_a_little(noise);
    }
    const MemoryDisk files(disk());
    const Contents before = data();
    start_on(files, on);
    ASSERT_EQ(difference(data(), before), "") << "round " << round;
  }
  EXPECT_EQ(log.count("fails with"), 0) << log.text();
}

TEST_F(AppendOnly, UsersDataCanBeKeptOutOfTheLog) {
  const std::string hiding = on + "hide-user-data-from-log yes"s;
  const MemoryDisk failing = aof_of(commands({"XREADGROUP GROUP g c STREAMS private >"}));
  start_on(failing, hiding);
  EXPECT_EQ(log.count("'xreadgroup' fails"), 1);
  EXPECT_EQ(log.count("private"), 0);
  start_on(failing, on);
  EXPECT_EQ(log.count("private"), 1);
  EXPECT_EQ(refusal_of(aof_of(commands({"private"})), hiding),
            increment + ": the command '(redacted)' is unknown at offset 0");
}

TEST_F(AppendOnly, TimestampsAreWrittenAndPassedOver) {
  configure("aof-timestamp-enabled", "yes");
  run("SET a 1");
  EXPECT_TRUE(disk().content(increment).starts_with("#TS:" + std::to_string(now_ms() / 1000) + "\r\n*2"));
  expect_same_after_restart();
}

TEST_F(AppendOnly, EachPolicySyncsWhenItSays) {
  int syncs = 0;
  disk().before_change = [&](std::string_view call, const std::string&) {
    return syncs += call == "sync", 0;
  };
  const AofWriter& writer = persistence().aof.writer;
  configure("appendfsync", "no");
  run("SET a 1");
  advance(5s);
  cron();
  EXPECT_EQ(syncs, 0);
  EXPECT_EQ(writer.written(), writer.appended());

  configure("appendfsync", "everysec");
  cron();
  run("SET a 2");
  cron();
  EXPECT_EQ(syncs, 1);
  EXPECT_LT(writer.synced(), writer.appended());
  advance(1s);
  cron();
  EXPECT_EQ(syncs, 2);
  EXPECT_EQ(writer.synced(), writer.appended());

  configure("appendfsync", "always");
  TestClient other = connect();
  const std::vector<std::string_view> words{"INCR", "a"};
  core().engine.submit(other.session(), words);
  EXPECT_EQ(run("INCR a"), 4);
  EXPECT_EQ(run("GET a"), "4");
  EXPECT_EQ(syncs, 3);
  EXPECT_EQ(writer.synced(), writer.appended());
  disk().before_change = {};
}

TEST_F(AppendOnly, ASlowSyncIsCountedAndLoggedEveryTwoSeconds) {
  run("SET a 1");
  persistence().aof.writer.sync_soon();
  for (const char* count : {"0", "1", "1", "2"}) {
    advance(1s);
    persistence().cron();
    EXPECT_EQ(info("aof_delayed_fsync"), count);
  }
  EXPECT_EQ(log.count("Asynchronous AOF fsync is taking too long"), 2);
  run("CONFIG RESETSTAT");
  EXPECT_EQ(info("aof_delayed_fsync"), "0");
}

TEST_F(AppendOnly, ASyncWhoseEndTheLoopHearsLateIsNotSlow) {
  run("SET a 1");
  persistence().aof.writer.sync_soon();
  disk().advance_syncer();
  advance(5s);
  persistence().cron();
  EXPECT_EQ(info("aof_pending_bio_fsync"), "1");
  EXPECT_EQ(info("aof_delayed_fsync"), "0");
}

TEST_F(AppendOnly, AWriteOrSyncThatHoldsUpTheLoopIsLogged) {
  configure("appendfsync", "always");
  disk().before_change = [this](std::string_view /*call*/, const std::string& /*path*/) {
    core().subsystems->clock.advance(4s);
    return 0;
  };
  run("SET a 1");
  EXPECT_EQ(log.count("Writing the append-only file held up all clients for 4.0 seconds"), 1);
  EXPECT_EQ(log.count("Syncing the append-only file held up all clients for 4.0 seconds"), 1);
}

TEST_F(AppendOnly, WhileItLoadsInfoShowsHowMuchMemoryItsBaseTook) {
  fill("key", 2000, 100);
  run("BGREWRITEAOF");
  finish_jobs();
  boot(on, disk());
  step_jobs(3);
  EXPECT_GT(std::stoll(info("loading_rdb_used_mem")), 200'000);
}

TEST_F(AppendOnly, ARewriteKeepsTheWritesAroundItOnceEach) {
  fill("key", 1000);
  run("SELECT 1");
  EXPECT_EQ(run("BGREWRITEAOF"), "Background append only file rewriting started");
  EXPECT_EQ(run("BGREWRITEAOF"), error("ERR Background append only file rewriting already in progress"));
  EXPECT_TRUE(run("BGSAVE").is_error("ERR Another child process is active"));
  EXPECT_EQ(run("BGSAVE SCHEDULE"), "Background saving scheduled");
  while (info("aof_rewrite_in_progress") == "1") {
    run("INCR counter");
    step_jobs(1);
    disk().run_a_little(noise);
  }
  run("INCR counter");
  finish_jobs();
  ASSERT_TRUE(disk().has(dump));
  disk().erase(dump);
  EXPECT_EQ(disk().paths(), parts(2));
  expect_same_after_restart();
}

TEST_F(AppendOnly, ItIsRewrittenOnceItHasGrownEnough) {
  configure("auto-aof-rewrite-min-size", "20000");
  fill("key", 10, 1000);
  cron();
  EXPECT_EQ(disk().paths(), parts(1));
  fill("key", 30, 1000);
  cron();
  EXPECT_EQ(disk().paths(), parts(2));
  fill("key", 20, 1000);
  cron();
  EXPECT_EQ(disk().paths(), parts(2));
  fill("key", 20, 1000);
  cron();
  EXPECT_EQ(disk().paths(), parts(3));
}

TEST_F(AppendOnly, ItCanBeSwitchedOffAndOnAgain) {
  run("SET a 1");
  run("CONFIG SET appendonly no");
  run("SET a 2");
  EXPECT_EQ(disk().content(increment), commands({"SELECT 0", "SET a 1"}));
  for (const char* line : {"MULTI", "INCR a", "CONFIG SET appendonly yes", "INCR a", "EXEC"}) run(line);
  step_jobs(1);
  run("INCR a");
  finish_jobs();
  EXPECT_EQ(disk().paths(), parts(2));
  start_on(disk(), on);
  EXPECT_EQ(run("GET a"), "5");
}

TEST_F(AppendOnly, ShutdownFinishesTheFirstRewrite) {
  restart("");
  run("SET a 1");
  run("CONFIG SET appendonly yes");
  client().send("SHUTDOWN NOSAVE");
  start_on(disk(), on);
  EXPECT_EQ(run("GET a"), "1");
}

TEST_F(AppendOnly, AFirstStartWithItKeepsTheSnapshotsData) {
  restart("");
  run("SET a 1");
  run("SAVE");
  start_on(disk(), on);
  disk().erase(dump);
  start_on(disk(), on);
  EXPECT_EQ(run("GET a"), "1");
}

TEST_F(AppendOnly, ASingleFileOfOldIsMovedIntoTheFolder) {
  restart("");
  run("SET from preamble");
  run("SAVE");
  for (const std::string& preamble : {""s, std::string(disk().content(dump))}) {
    MemoryDisk files;
    files.put("./appendonly.aof", preamble + commands({"SELECT 0", "INCR a"}));
    start_on(files, on);
    EXPECT_EQ(run("INCR a"), 2);
    EXPECT_EQ(run("DBSIZE"), preamble.empty() ? 1 : 2);
    EXPECT_EQ(disk().paths(), (Lines{folder + "appendonly.aof", increment, manifest}));
    expect_same_after_restart();
  }
}

TEST_F(AppendOnly, FilesWithoutAManifestAreNeverOverwritten) {
  run("SET a 1");
  disk().erase(manifest);
  start_on(disk(), on);
  run("BGREWRITEAOF");
  finish_jobs();
  EXPECT_EQ(disk().content(increment), commands({"SELECT 0", "SET a 1"}));
  EXPECT_EQ(log.count("has files but no manifest"), 1);
}

TEST_F(AppendOnly, ATailTornAnywhereIsCutBackToWholeUnitsAndKept) {
  const std::string sound = commands({"SET a 1"});
  const std::string unit = commands({"MULTI", "INCR a", "SET b text", "EXEC"});
  for (std::size_t length = 0; length < unit.size(); ++length) {
    const std::string tail = unit.substr(0, length) + std::string(length % 2 == 0 ? 5000 : 0, '\0');
    start_on(aof_of(sound + tail), on);
    EXPECT_EQ(disk().content(increment), sound);
    EXPECT_EQ(disk().content(increment + ".cut-1"), tail);
    for (const char* line : {"MULTI", "SET c 1", "SET d 1", "EXEC"}) run(line);
    start_on(disk(), on);
    EXPECT_EQ(run("MGET a b d"), array("1", nil, "1")) << length;
  }
  EXPECT_EQ(log.count("It is cut back to offset 27"), unit.size());
  EXPECT_NE(refusal_of(aof_of(sound + "*3"), on + "aof-load-truncated no"s).find("at offset 27"),
            std::string::npos);
}

TEST_F(AppendOnly, ATornTailIsCutAlsoOnAFullDisk) {
  const std::string sound = commands({"SET a 1"});
  const MemoryDisk files = aof_of(sound + "*3\r\n$3\r\nSE");
  for (const std::string_view failing : {"create", "write", "sync"}) {
    boot(on, files);
    disk().before_change = [=](std::string_view call, const std::string& path) {
      return call == failing && path.ends_with(".cut-1") ? ENOSPC : 0;
    };
    finish_jobs();
    EXPECT_EQ(run("GET a"), "1");
    EXPECT_EQ(disk().paths(), (Lines{increment, manifest}));
    EXPECT_EQ(disk().content(increment), sound);
  }
  EXPECT_EQ(log.count("the 10 bytes from there on are dropped"), 3);
}

TEST_F(AppendOnly, OtherDamageStopsTheStartAndChangesNothing) {
  const std::string sound = commands({"SET a 1"});
  for (const std::string& damage :
       {"junk\r\n"s, std::string(100, '\0'), "*0\r\n"s, "*-1\r\n"s, "*1\r\n$4\r\nPINGS\r\n"s,
        "*9\r\n$3\r\nDEL\r\n$1\r\na\r\n"s, "*2\r\n$3\r\nDEL\r\n$99999999999\r\na\r\n"s,
        "*99999999999999999999\r\n"s, "#TS:1"s, commands({"NOPE"}), commands({"SET a"}),
        commands({"SET a 1 NOPE"}), commands({"SELECT 99"}), commands({"SHUTDOWN"})}) {
    const std::string file = sound + damage + sound;
    EXPECT_NE(refusal_of(aof_of(file), on).find("at offset 27"), std::string::npos) << damage;
    EXPECT_EQ(disk().paths(), (Lines{increment, manifest}));
    EXPECT_EQ(disk().content(increment), file);
  }
}

TEST_F(AppendOnly, ADamagedTailIsCutOnlyWithLeave) {
  const MemoryDisk files = aof_of(commands({"SET a 1"}) + "junk");
  EXPECT_TRUE(refusal_of(files, on + "aof-load-corrupt-tail-max-size 3"s)
                  .ends_with("set 'aof-load-corrupt-tail-max-size 4'"));
  start_on(files, on + "aof-load-corrupt-tail-max-size 4"s);
  EXPECT_EQ(disk().content(increment + ".cut-1"), "junk");
}

TEST_F(AppendOnly, APartThatIsTornOrMissingBeforeTheLastStopsTheStart) {
  MemoryDisk files = aof_of("*3\r\n");
  files.put(manifest, "file appendonly.aof.1.incr.aof seq 1 type i\nfile next seq 2 type i\n");
  EXPECT_NE(refusal_of(files, on).find("next: No such file"), std::string::npos);
  files.put(folder + "next", commands({"SET a 1"}));
  EXPECT_NE(refusal_of(files, on).find("later files depend on it"), std::string::npos);
}

TEST_F(AppendOnly, AWriteThatTheDiskRefusesIsNotAcknowledged) {
  run("SET a 1");
  const std::string before = disk().content(increment);
  disk().capacity = 0;
  {
    TestClient other = connect();
    for (const auto& words : std::vector<std::vector<std::string_view>>{
             {"GET", "a"}, {"SET", "b", "1"}, {"ECHO", "between"}, {"DEL", "a"}})
      core().engine.submit(other.session(), words);
    EXPECT_EQ(other.read(), "1");
    EXPECT_TRUE(other.read().is_error("MISCONF Errors writing to the AOF file"));
    EXPECT_EQ(other.read(), "between");
    EXPECT_TRUE(other.read().is_error("MISCONF"));
  }
  EXPECT_TRUE(run("SET c 1").is_error("MISCONF"));
  EXPECT_EQ(info("aof_last_write_status"), "err");
  EXPECT_TRUE(run("SHUTDOWN NOSAVE").is_error());
  finish_jobs();
  EXPECT_EQ(disk().paths(), parts(1));
  EXPECT_EQ(disk().content(increment), before);

  disk().capacity = SIZE_MAX;
  cron();
  EXPECT_EQ(run("SET d 1"), "OK");
  EXPECT_EQ(run("EXISTS c"), 0);
  expect_same_after_restart();
}

TEST_F(AppendOnly, OnlyARewriteMendsAFailedSync) {
  configure("appendfsync", "always");
  fail_calls("sync");
  EXPECT_TRUE(run("SET a 1").is_error("MISCONF"));
  cron();
  EXPECT_TRUE(run("SET b 1").is_error("MISCONF"));
  fail_calls("none");
  advance(1s);
  cron();
  EXPECT_EQ(run("SET b 1"), "OK");
  EXPECT_EQ(disk().paths(), parts(3));
  start_on(disk().after_power_cut(noise), on);
  EXPECT_EQ(run("GET b"), "1");
}

TEST_F(AppendOnly, AFailedRewriteLeavesNothingAndStopsNoWrite) {
  for (const auto& [call, ending] : {std::pair{"write", ".base"},
                                     {"create", ".incr.aof"},
                                     {"sync", ".manifest"},
                                     {"rename", ".manifest"}}) {
    fail_calls(call, ending);
    run("BGREWRITEAOF");
    EXPECT_FALSE(run("INCR a").is_error());
    finish_jobs();
    EXPECT_EQ(info("aof_last_bgrewrite_status"), "err");
    EXPECT_EQ(disk().paths(), parts(1)) << call;
  }
  expect_same_after_restart();
}

TEST_F(AppendOnly, NothingIsEvictedOrRefusedDuringReplay) {
  fill("key", 500, 1000);
  boot(on + "maxmemory 1\nmaxmemory-policy allkeys-lru\nrename-command SET \"\""s, disk());
  while (persistence().loader.is_loading()) {
    EXPECT_EQ(info("loading"), "1");
    core().cron();
    step_jobs(1);
  }
  EXPECT_EQ(core().dataset.database(0).size(), 500);
}

TEST(Manifests, RedisLinesAndEditedOnesAreRead) {
  const Manifest read = Manifest::parse(
      "\xef\xbb\xbf# note\r\nfile \"a b\" seq 4 type b\r\n\r\nfile old seq 1 type h\nseq 7 FILE c type i "
      "startoffset 0 endoffset 9");
  EXPECT_EQ(read.text(), "file \"a b\" seq 4 type b\nfile old seq 1 type h\nfile c seq 7 type i\n");
}

TEST(Manifests, BadOnesAreRefused) {
  for (const char* text :
       {"", "file a seq 1", "file a seq 0 type b", "file ../a seq 1 type b", "file a seq 1 type x",
        "file \"a seq 1 type b", "file a seq 1 type b\nfile b seq 2 type b",
        "file a seq 2 type i\nfile b seq 2 type i", "file a seq 1 type b\nfile a seq 1 type h",
        "file a seq 9223372036854775807 type b"})
    EXPECT_THROW(Manifest::parse(text), std::runtime_error) << text;
}

}  // namespace
}  // namespace aerie::test
