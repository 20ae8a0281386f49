#include <chrono>
#include <string>

#include "server/subsystems.h"
#include "tests/server/fixture.h"
#include "tests/server/process/captured_log.h"

namespace aerie::test {
namespace {

// Makes each SET take a chosen time.
class SlowSets final : public ChangeObserver {
 public:
  explicit SlowSets(Core& core) : core_(core) { core.dataset.observers.add(*this); }
  SlowSets(const SlowSets&) = delete;
  ~SlowSets() { core_.dataset.observers.remove(*this); }

  std::chrono::milliseconds duration{0};

 private:
  void on_change(const Change& change) override {
    if (std::string_view(change.event.name) == "set") core_.subsystems->clock.advance(duration);
  }

  Core& core_;
};

class StallRecord : public ServerTest {
 protected:
  // The commands of one turn.
  void turn(std::chrono::milliseconds each_set, const Lines& lines) {
    SlowSets sets(core());
    sets.duration = each_set;
    meter().begin_turn();
    for (const std::string& line : lines) run(line);
    meter().end_turn();
  }
  LoopMeter& meter() { return core().subsystems->loop_meter; }
  Clock& clock() { return core().subsystems->clock; }
  testing::AssertionResult doctor_says(std::string_view part) {
    const Reply text = run("LATENCY DOCTOR");
    return text.contains(part) ? testing::AssertionSuccess() << text : testing::AssertionFailure() << text;
  }

  CapturedLog log;
};

TEST_F(StallRecord, ASlowCommandIsNamedWithItsKeyAndClient) {
  run("CLIENT SETNAME worker");
  turn(5ms, {"SET quick a"});
  EXPECT_FALSE(doctor_says("stalls"));
  turn(300ms, {R"(SET "a\r\nb" private)"});
  const std::string cause = R"(for 300 ms: SET on "a\r\nb" in database 0, from the client id=)";
  EXPECT_TRUE(doctor_says(cause));
  EXPECT_TRUE(doctor_says("name=worker"));
  EXPECT_NE(log.text().find(cause), std::string::npos) << log.text();
  EXPECT_FALSE(doctor_says("private"));
  EXPECT_EQ(run("LATENCY LATEST"), array());
  EXPECT_TRUE(run("CLIENT INFO").contains(" tot-cpu-us=305000"));
  run("LATENCY RESET");
  EXPECT_FALSE(doctor_says("stalls"));
}

TEST_F(StallRecord, OfSeveralKeysTheBiggestIsNamed) {
  turn(10ms, {"MSET a 1 b " + std::string(100, 'x') + " c 1"});
  EXPECT_TRUE(doctor_says(R"(MSET on "b" and 2 more in database 0)"));
}

TEST_F(StallRecord, SoAreStallsThatSlowlogDoesNotShow) {
  turn(8ms, {"MULTI", "SET a 1", "SET b 1", "SET c 1", "EXEC"});
  EXPECT_TRUE(doctor_says("for 24 ms: EXEC, from the client"));
  EXPECT_TRUE(run("CLIENT INFO").contains(" tot-cpu-us=24000"));
  turn(9ms, {"SET a 1", "SET b 1", "SET c 1"});
  EXPECT_TRUE(doctor_says("for 27 ms: serving clients, with 3 commands. The longest command took 9 ms: SET"));
  EXPECT_EQ(run("SLOWLOG LEN"), 0);

  meter().begin_turn();
  clock().advance(40ms);
  meter().note_aof(35ms);
  meter().end_turn();
  EXPECT_TRUE(doctor_says("for 40 ms: writing the append-only file"));
}

TEST_F(StallRecord, ALateTimerMeansThatTheProcessDidNotRun) {
  const auto cron_after = [&](std::chrono::milliseconds sleep) {
    clock().advance(sleep);
    meter().begin_turn();
    meter().begin_cron();
    meter().end_turn();
  };
  cron_after(100ms);
  turn(500ms, {"SET a 1"});
  cron_after(0ms);
  cron_after(100ms);
  EXPECT_FALSE(doctor_says("did not run"));
  cron_after(2100ms);
  EXPECT_TRUE(doctor_says("for 2000 ms: the system did not run the process"));
}

TEST_F(StallRecord, ALongOneOutlastsManyShortOnes) {
  turn(900ms, {"SET first 1"});
  for (int left = 100; left > 0; --left) turn(25ms, {"SET later 1"});
  EXPECT_TRUE(doctor_says("for 900 ms"));
  EXPECT_EQ(core().subsystems->stalls.all().size(), Stalls::latest_kept + Stalls::longest_kept);
}

TEST_F(StallRecord, KeysAndClientsAreHiddenFromThoseWhoMayNotSeeThem) {
  run("CLIENT SETNAME worker");
  configure("hide-user-data-from-log", "yes");
  turn(300ms, {"SET secret 1"});
  run("ACL SETUSER ann on nopass ~mine:* +latency");
  run("AUTH ann any");
  EXPECT_TRUE(doctor_says("for 300 ms: SET, from the client id="));
  EXPECT_NE(log.text().find("300 ms: SET, from"), std::string::npos) << log.text();
  for (const char* word : {"secret", "worker"}) {
    EXPECT_FALSE(doctor_says(word));
    EXPECT_EQ(log.text().find(word), std::string::npos);
  }
}

}  // namespace
}  // namespace aerie::test
