#include <cerrno>
#include <deque>

#include "tests/server/persistence/persistence_fixture.h"
#include "tests/support/seeds.h"

namespace aerie::test {
namespace {

// Each unit of writes counts up two keys in two databases, and adds its number to a list. So the data says
// how many units it holds, and shows any that is missing, doubled or halved.
class PowerCuts : public PersistenceTest, public testing::WithParamInterface<int> {
 protected:
  struct Remains {
    MemoryDisk files;
    std::int64_t promised;
    std::string when;
  };

  // Keeps what a power cut would leave before each change to the disk. With `fault_odds`, some of them fail.
  void cut_at_every_step(std::size_t fault_odds = 0) {
    disk().before_change = [this, fault_odds](std::string_view call, const std::string& path) {
      remains.push_back({disk().after_power_cut(random), promised, std::string(call) + " " + path});
      return fault_odds > 0 && random.one_in(fault_odds) ? EIO : 0;
    };
  }

  // Whether it was acknowledged.
  bool write_unit() {
    if (random.one_in(2)) {
      return !run("EVAL \"redis.call('RPUSH', 'log', redis.call('INCR', 'a')) redis.call('SELECT', 1) return "
                  "redis.call('INCR', 'b')\" 0")
                  .is_error();
    }
    const std::string number = std::to_string(units() + 1);
    for (const std::string& line :
         Lines{"MULTI", "INCR a", "RPUSH log " + number, "SELECT 1", "INCR b", "SELECT 0"})
      run(line);
    return !run("EXEC").is_error();
  }

  std::int64_t units() { return run("LLEN log").integer(); }

  void let_time_pass() {
    advance(std::chrono::milliseconds(random.below(400)));
    core().cron();
    step_jobs(static_cast<int>(random.below(3)));
    for (std::size_t left = random.below(10); left > 0; --left) disk().run_a_little(random);
  }

  void check_all_remains(const std::string& settings) {
    disk().before_change = {};
    ASSERT_GT(remains.size(), 30);
    for (const Remains& one : remains) {
      SCOPED_TRACE("cut before: " + one.when);
      ASSERT_EQ(refusal_of(one.files, settings), "");
      const std::int64_t count = units();
      ASSERT_GE(count, one.promised);
      Lines expected;
      for (std::int64_t number = 1; number <= count; ++number) expected.push_back(std::to_string(number));
      ASSERT_EQ(run("LRANGE log 0 -1").strings(), expected);
      ASSERT_EQ(run("INCRBY a 0"), count);
      run("SELECT 1");
      ASSERT_EQ(run("INCRBY b 0"), count);
    }
  }

  void append_and_rewrite(const std::string& policy, std::size_t fault_odds) {
    const std::string settings = "appendonly yes\nappendfsync " + policy;
    restart(settings);
    cut_at_every_step(fault_odds);
    const AofWriter& writer = persistence().aof.writer;
    std::deque<std::pair<AofWriter::Position, std::int64_t>> unsynced;
    for (int round = 0; round < 40; ++round) {
      if (random.one_in(4)) run("BGREWRITEAOF");
      const bool is_acknowledged = write_unit();
      if (is_acknowledged && policy == "always") promised = units();
      unsynced.emplace_back(writer.appended(), units());
      let_time_pass();
      for (; !unsynced.empty() && unsynced.front().first <= writer.synced(); unsynced.pop_front())
        promised = std::max(promised, unsynced.front().second);
    }
    // Once the faults end, the server must recover by itself.
    cut_at_every_step();
    for (int tries = 0; tries < 2; ++tries) {
      advance(1min);
      cron();
    }
    ASSERT_TRUE(write_unit()) << log.text();
    const std::int64_t all = units();
    client().send("SHUTDOWN");
    remains.push_back({disk().after_power_cut(random), all, "nothing"});
    check_all_remains(settings);
  }

  Random random{static_cast<std::uint64_t>(GetParam())};
  std::int64_t promised = 0;
  std::deque<Remains> remains;
};

TEST_P(PowerCuts, LoseNothingAcknowledgedUnderAlways) { append_and_rewrite("always", 0); }
TEST_P(PowerCuts, LoseNothingAcknowledgedOnAFailingDisk) { append_and_rewrite("always", 15); }
TEST_P(PowerCuts, LoseOnlyTheUnsyncedEndUnderEverysec) {
  append_and_rewrite("everysec", GetParam() % 2 == 0 ? 0 : 15);
}

TEST_P(PowerCuts, LeaveTheLastSnapshotOrTheNext) {
  cut_at_every_step(GetParam() % 2 == 0 ? 0 : 15);
  for (int round = 0; round < 10; ++round) {
    const std::int64_t at_instant = units();
    run("BGSAVE");
    while (persistence().saver.is_saving()) {
      write_unit();
      let_time_pass();
    }
    if (info("rdb_last_bgsave_status") == "ok") promised = at_instant;
  }
  check_all_remains("");
}

TEST_P(PowerCuts, LoseNothingWhileTheAofIsMadeOrMovedOrMended) {
  restart("appendonly yes");
  for (int round = 0; round < 3; ++round) write_unit();
  promised = 3;
  run("SAVE");
  std::deque<MemoryDisk> starts(2);
  starts[0].put(dump, disk().content(dump));
  starts[1].put("./appendonly.aof",
                disk().content("./appendonlydir/appendonly.aof.1.incr.aof") + "*1\r\n$5\r\nMULTI\r\n*2");
  for (const MemoryDisk& files : starts) {
    boot("appendonly yes", files);
    cut_at_every_step();
    finish_jobs();
  }
  check_all_remains("appendonly yes");
}

INSTANTIATE_TEST_SUITE_P(Seeds, PowerCuts, seeds_up_to(4));

}  // namespace
}  // namespace aerie::test
