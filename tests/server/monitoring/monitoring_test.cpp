#include <array>
#include <string>
#include <vector>

#include "server/subsystems.h"
#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

class Monitoring : public ServerTest {
 protected:
  // TAKE n lasts that many milliseconds.
  Monitoring() {
    restart("enable-debug-command yes");
    const auto take = [this](Call& call) {
      core().subsystems->clock.advance(std::chrono::milliseconds(call.args.next_integer()));
      call.reply.ok();
    };
    core().commands.add(Group::server, AclCategory::none, {{.name = "take", .run = take, .arity = -2}});
  }

  Reply last_logged() { return run("SLOWLOG GET 1")[0][3]; }
  std::int64_t figure(const std::string& field) {
    const std::string info = run("INFO everything").text();
    return std::stoll(info.substr(info.find('\n' + field + ':') + field.size() + 2));
  }
  static std::string next_line(TestClient& monitor) {
    return monitor.read().text().substr(sizeof "1893456000.000000");
  }
};

TEST_F(Monitoring, TheSlowLogKeepsTheNewestSlowCommands) {
  configure("slowlog-max-len", "2");
  run("CLIENT SETNAME ann");
  for (const char* line : {"TAKE 10", "TAKE 9", "TAKE 11", "TAKE 12"}) run(line);
  EXPECT_EQ(run("SLOWLOG LEN"), 2);
  EXPECT_EQ(run("SLOWLOG GET 1"),
            array(array(2, start_ms / 1000, 12000, array("TAKE", "12"), "127.0.0.1:50001", "ann")));
  configure("slowlog-log-slower-than", "-1");
  run("SLOWLOG RESET");
  run("TAKE 1000");
  EXPECT_EQ(run("SLOWLOG GET -1"), array());
}

TEST_F(Monitoring, TheSlowLogAbridgesLongRequests) {
  configure("slowlog-entry-max-argc", "4");
  call({"TAKE", "10", std::string(130, 'x'), "a", "b"});
  EXPECT_EQ(last_logged(),
            array("TAKE", "10", std::string(128, 'x') + "... (2 more bytes)", "... (2 more arguments)"));
}

TEST_F(Monitoring, PasswordsAreNeverShown) {
  configure("slowlog-log-slower-than", "0");
  TestClient monitor = connect();
  monitor.run("MONITOR");
  for (const char* line :
       {"AUTH sesame", "AUTH ann sesame x", "HELLO 2 SETNAME auth AUTH ann sesame", "HELLO 9 AUTH sesame",
        "CONFIG SET hz 10 MasterAuth sesame", "CONFIG SET x requirepass sesame",
        "CONFIG SET requirepas sesame", "ACL DRYRUN default AUTH sesame",
        "ACL DRYRUN default CONFIG SET requirepass sesame",
        "ACL DRYRUN default ACL DRYRUN default AUTH sesame",
        "ACL DRYRUN default COMMAND GETKEYSANDFLAGS AUTH sesame",
        "COMMAND GETKEYS command getkeys ACL DRYRUN default AUTH sesame",
        "COMMAND GETKEYS MIGRATE 127.0.0.1 0 k 0 1 AUTH sesame", "MIGRATE 127.0.0.1 0 k x 1 AUTH sesame",
        "MIGRATE 127.0.0.1 0 k x 1 AUTH2 ann sesame"}) {
    run(line);
    const std::string logged = last_logged().to_string();
    EXPECT_TRUE(logged.find("(redacted)") != std::string::npos && logged.find("sesame") == std::string::npos)
        << logged;
  }
  ASSERT_TRUE(monitor.has_reply());
  while (monitor.has_reply()) EXPECT_FALSE(monitor.read().contains("sesame"));
}

TEST_F(Monitoring, AMonitorSeesEachCommandOnceInTheOrderItRan) {
  TestClient monitor = connect();
  TestClient waiter = connect();
  EXPECT_EQ(monitor.run("MONITOR"), "OK");
  waiter.send("BLPOP q 0");
  for (const char* line :
       {"CONFIG GET hz", "MULTI", R"(RPUSH q "a\r\n")", "EXEC", "EVAL \"redis.call('ping')\" 0"})
    run(line);
  EXPECT_EQ(monitor.read(), R"(1893456000.000000 [0 127.0.0.1:50003] "BLPOP" "q" "0")");
  EXPECT_EQ(next_line(monitor), R"([0 127.0.0.1:50001] "MULTI")");
  EXPECT_EQ(next_line(monitor), R"([0 127.0.0.1:50001] "RPUSH" "q" "a\r\n")");
  EXPECT_EQ(next_line(monitor), R"([0 127.0.0.1:50001] "EXEC")");
  EXPECT_EQ(next_line(monitor), R"x([0 127.0.0.1:50001] "EVAL" "redis.call('ping')" "0")x");
  EXPECT_EQ(next_line(monitor), R"([0 lua] "ping")");
  EXPECT_EQ(monitor.run("RESET"), "RESET");
  run("PING");
  EXPECT_FALSE(monitor.has_reply());
  EXPECT_TRUE(core().engine.observers.empty());
}

TEST_F(Monitoring, LatencyKeepsTheWorstOfEachSecond) {
  run("TAKE 100");
  EXPECT_EQ(run("LATENCY LATEST"), array());
  configure("latency-monitor-threshold", "5");
  for (const char* line : {"TAKE 7", "TAKE 6", "TAKE 4"}) run(line);
  advance(1s);
  run("TAKE 5");
  constexpr std::int64_t start = start_ms / 1000;
  EXPECT_EQ(run("LATENCY HISTORY command"), array(array(start, 7), array(start + 1, 5)));
  EXPECT_EQ(run("LATENCY LATEST"), array(array("command", start + 1, 5, 7)));
  EXPECT_TRUE(run("LATENCY GRAPH command").contains("high 7 ms, low 5 ms"));
  EXPECT_TRUE(run("LATENCY DOCTOR").contains("command: 2 latency spikes, of 6 ms"));
  EXPECT_EQ(run("LATENCY RESET command other"), 1);
}

TEST_F(Monitoring, CommandsAreCountedAndTimedUntilResetstat) {
  for (const char* line : {"TAKE 1", "TAKE 1", "TAKE 3", "TAKE", "INCRBY k x"}) run(line);
  EXPECT_EQ(run("LATENCY HISTOGRAM take"),
            array("take", array("calls", 3, "histogram_usec", array(1048, 2, 4194, 3))));
  const Reply info = run("INFO everything");
  for (const char* part :
       {"cmdstat_take:calls=3,usec=5000,usec_per_call=1666.67,rejected_calls=1,failed_calls=0\r",
        "errorstat_ERR:count=2\r", "latency_percentiles_usec_take:p50=1048.575,",
        "eventloop_duration_cmd_sum:5000\r"})
    EXPECT_TRUE(info.contains(part)) << part;
  run("CONFIG RESETSTAT");
  EXPECT_FALSE(run("INFO all").contains("take"));
  EXPECT_FALSE(run("INFO all").contains("errorstat_"));
}

TEST_F(Monitoring, InnerCommandsAreTimedOnceAndSlowOnesAreSummed) {
  for (const char* line : {"MULTI", "TAKE 10", "EXEC", "EVAL \"redis.call('take', 30)\" 0"}) run(line);
  EXPECT_EQ(figure("eventloop_duration_cmd_sum"), 40'000);
  EXPECT_TRUE(run("INFO commandstats")
                  .contains("usec_per_call=20000.00,rejected_calls=0,failed_calls=0,slowlog_count=2,"
                            "slowlog_time_ms_sum=40.00,slowlog_time_ms_max=30.00\r"));
}

TEST_F(Monitoring, ACommandIsNotBlamedForWhatFollowsTheOneBefore) {
  struct Dawdler final : CommandObserver {
    explicit Dawdler(Clock& shared) : clock(shared) {}
    void after_command(const Request& /*request*/) override { clock.advance(50ms); }
    Clock& clock;
  } dawdler(core().subsystems->clock);
  core().engine.observers.add(dawdler);
  for (const char* line : {"PING", "PING", "MULTI", "PING", "PING", "EXEC"}) run(line);
  core().engine.observers.remove(dawdler);
  EXPECT_EQ(run("SLOWLOG LEN"), 0);
}

TEST_F(Monitoring, AWaitThatTimesOutIsACallLikeAnyOther) {
  configure("slowlog-log-slower-than", "0");
  TestClient waiter = connect();
  waiter.send("BLPOP q 1");
  advance(2s);
  EXPECT_EQ(last_logged(), array("BLPOP", "q", "1"));
  const Reply info = run("INFO everything");
  EXPECT_TRUE(info.contains("cmdstat_blpop:calls=1,usec=0,"));
  EXPECT_TRUE(info.contains("latency_percentiles_usec_blpop:"));
}

TEST_F(Monitoring, FiguresOfWaitingClientsRiseAndFall) {
  const auto figures = [this] {
    return std::vector{figure("blocked_clients"), figure("clients_in_timeout_table"),
                       figure("total_blocking_keys"), figure("total_blocking_keys_on_nokey"),
                       figure("watching_clients")};
  };
  run("XGROUP CREATE s g 0 MKSTREAM");
  {
    std::array<TestClient, 3> waiters{connect(), connect(), connect()};
    waiters[0].run("WATCH a b");
    waiters[0].send("BLPOP a b 10");
    waiters[1].send("XREADGROUP GROUP g ann BLOCK 0 STREAMS s >");
    waiters[2].send("XREADGROUP GROUP g bob BLOCK 0 STREAMS s >");
    EXPECT_EQ(figures(), (std::vector<std::int64_t>{3, 1, 3, 1, 1}));
  }
  EXPECT_EQ(figures(), std::vector<std::int64_t>(5));
}

TEST_F(Monitoring, CountersMoveAsInRedis) {
  struct Case {
    const char* line;
    const char* field;
    std::int64_t growth;
  };
  for (const auto& [line, field, growth] : std::initializer_list<Case>{
           {"SET new 1 PXAT 1", "expired_keys", 1},
           {"INCREX s PXAT 1", "expired_keys", 1},
           {"EVAL \"redis.call('restore', 'new', 1, redis.call('dump', 's'), 'absttl')\" 0", "expired_keys",
            1},
           {"PEXPIREAT s 1", "expired_keys", 0},
           {"HPEXPIREAT h 1 FIELDS 2 a z", "expired_subkeys", 1},
           {"HGETEX h PXAT 1 FIELDS 1 a", "expired_subkeys", 1},
           {"HSETEX h PXAT 1 FIELDS 2 a 1 z 1", "expired_subkeys", 2},
           {"HSETEX h EX 100 FIELDS 2 a 1 z 1", "rdb_changes_since_last_save", 2},
           {"OBJECT ENCODING s", "keyspace_hits", 1},
           {"OBJECT ENCODING new", "keyspace_misses", 1},
           {"SET s 2 IFEQ 3", "keyspace_hits", 1},
           {"SET new 2 IFEQ 3", "keyspace_misses", 0},
           {"SAVE", "rdb_last_bgsave_time_sec", 0}}) {
    for (const char* preparation : {"FLUSHALL", "SET s 1", "HSET h a 1 b 2"}) run(preparation);
    const std::int64_t before = figure(field);
    run(line);
    EXPECT_EQ(figure(field) - before, growth) << line;
  }
}

TEST_F(Monitoring, ActiveExpiryIsCountedApart) {
  for (const char* line : {"SET a 1 PX 1", "SET b 1 PX 1", "HSETEX h PX 1 FIELDS 2 x 1 y 1"}) run(line);
  advance(1s);
  run("GET a");
  cron();
  EXPECT_EQ(figure("expired_keys"), 2);
  EXPECT_EQ(figure("expired_keys_active"), 1);
  EXPECT_EQ(figure("expired_subkeys_active"), 2);
}

TEST_F(Monitoring, ThePeakOfMemoryIsKeptHoweverBrief) {
  for (const char* line : {"SETRANGE big 3000000 x", "DEL big", "CONFIG RESETSTAT"}) run(line);
  EXPECT_GT(figure("used_memory_peak"), figure("used_memory") + 2'900'000);
}

TEST_F(Monitoring, InfoGivesTheSectionsAskedFor) {
  EXPECT_FALSE(run("INFO").contains("# Commandstats"));
  EXPECT_TRUE(run("INFO default COMMANDSTATS").contains("# Commandstats"));
  EXPECT_EQ(run("INFO nosuch"), "");
  run("SET a 1 PX 1000");
  EXPECT_EQ(run("INFO keyspace"), "# Keyspace\r\ndb0:keys=1,expires=1,avg_ttl=1000,subexpiry=0\r\n");
}

TEST_F(Monitoring, MemoryFiguresFollowTheData) {
  const std::int64_t before = run("MEMORY STATS").field("total.allocated").integer();
  call({"SET", "k", std::string(100'000, 'x')});
  const Reply stats = run("MEMORY STATS");
  EXPECT_NEAR(run("MEMORY USAGE k SAMPLES 0").real(), 115'000, 15'000);
  EXPECT_GT(stats.field("total.allocated").integer(), before + 100'000);
  EXPECT_EQ(stats.field("keys.count"), 1);
  EXPECT_GT(stats.field("db.0").field("overhead.hashtable.main").integer(), 0);
  EXPECT_EQ(run("MEMORY USAGE missing"), nil);
  EXPECT_EQ(run("MEMORY PURGE"), "OK");
}

TEST_F(Monitoring, LuaCountsAsUsedMemoryButNotForMaxmemory) {
  EXPECT_LT(figure("mem_not_counted_for_evict"), 10'000);
  const std::int64_t before = figure("used_memory");
  const std::int64_t dataset = figure("used_memory_dataset");
  configure("maxmemory", std::to_string(before + 100'000));
  call(
      {"FUNCTION", "LOAD",
       "#!lua name=l\nlocal kept\nredis.register_function('f', function() kept = string.rep('x', 3e6) end)"});
  run("FCALL f 0");
  EXPECT_GT(figure("used_memory"), before + 3'000'000);
  EXPECT_GE(figure("used_memory_peak"), before + 3'000'000);
  EXPECT_EQ(figure("used_memory_dataset"), dataset);
  EXPECT_EQ(run("SET k v"), "OK");
}

TEST_F(Monitoring, DebugIsOffUnlessTheFileAllowsIt) {
  EXPECT_TRUE(run("DEBUG nosuch").is_error("ERR unknown subcommand"));
  EXPECT_EQ(run("DEBUG PROTOCOL array"), array(0, 1, 2));
  restart("");
  EXPECT_TRUE(run("CONFIG SET enable-debug-command yes").is_error());
  EXPECT_TRUE(run("DEBUG SLEEP 0").is_error("ERR DEBUG command not allowed"));
}

TEST_F(Monitoring, ActiveExpiryCanBeSwitchedOff) {
  run("DEBUG SET-ACTIVE-EXPIRE 0");
  run("SET k v PX 1");
  advance(2s);
  cron();
  EXPECT_TRUE(run("DEBUG OBJECT k").contains("encoding:embstr serializedlength:2 "));
  run("DEBUG SET-ACTIVE-EXPIRE 1");
  cron();
  EXPECT_EQ(run("DEBUG OBJECT k"), error("ERR no such key"));
}

TEST_F(Monitoring, TheDigestFollowsContentAndNotEncoding) {
  const auto fill = [&] {
    for (const char* line : {"FLUSHALL", "DEBUG POPULATE 3", "SADD s 3 1 2", "HSET h a 1 b 2",
                             "ZADD z 1 a 2 b", "RPUSH l a b", "XADD x 1-1 a b"})
      run(line);
    return run("DEBUG DIGEST");
  };
  EXPECT_EQ(run("DEBUG DIGEST"), std::string(40, '0'));
  const Reply packed = fill();
  run("CONFIG SET set-max-intset-entries 0 set-max-listpack-entries 0 hash-max-listpack-entries 0 "
      "zset-max-listpack-entries 0");
  for (const char* change : {"APPEND key:1 x", "SREM s 1", "HSET h a 2 b 1", "HEXPIRE h 9 FIELDS 1 a",
                             "ZADD z 3 b", "LMOVE l l LEFT RIGHT", "XGROUP CREATE x g 0", "XDEL x 1-1",
                             "EXPIRE s 9", "RENAME s t", "MOVE s 1"}) {
    EXPECT_EQ(fill(), packed);
    run(change);
    EXPECT_NE(run("DEBUG DIGEST"), packed) << change;
  }
}

}  // namespace
}  // namespace aerie::test
