#include <string>

#include "server/monitoring/heavy_keys.h"
#include "tests/server/fixture.h"
#include "tests/support/random.h"

namespace aerie::test {
namespace {

class Hotkeys : public ServerTest {
 protected:
  Reply results() { return run("HOTKEYS GET")[0]; }
};

TEST_F(Hotkeys, ATrackingIsStartedStoppedAndReset) {
  EXPECT_EQ(run("HOTKEYS GET"), nil);
  EXPECT_EQ(run("HOTKEYS STOP"), nil);
  EXPECT_EQ(run("INFO hotkeys"), "# Hotkeys\r\n");
  EXPECT_EQ(run("HOTKEYS START METRICS 1 NET"), "OK");
  EXPECT_TRUE(run("HOTKEYS START METRICS 1 NET").is_error("ERR hotkey tracking session already"));
  EXPECT_TRUE(run("HOTKEYS RESET").is_error());
  EXPECT_TRUE(run("INFO hotkeys").contains("hotkeys-tracking-active:1"));
  run("GET a");
  EXPECT_EQ(run("HOTKEYS STOP"), "OK");
  run("GET b");
  EXPECT_EQ(results().field("by-net-bytes"), array("a", 25));
  EXPECT_EQ(run("HOTKEYS RESET"), "OK");
  EXPECT_EQ(run("HOTKEYS GET"), nil);
}

TEST_F(Hotkeys, BadOptionsStartNothing) {
  for (const std::string options :
       {"", "METRICS 2 CPU", "METRICS 2 CPU CPU", "METRICS 1 DISK", "METRICS 1 CPU COUNT 65",
        "METRICS 1 CPU DURATION 0", "METRICS 1 CPU SAMPLE 0", "METRICS 1 CPU SLOTS 1 1",
        "METRICS 1 CPU MORE"})
    EXPECT_TRUE(run("HOTKEYS START " + options).is_error("ERR")) << options;
  EXPECT_EQ(run("HOTKEYS GET"), nil);
}

TEST_F(Hotkeys, ACommandsCostIsSharedAmongItsKeys) {
  run("HOTKEYS START METRICS 2 CPU NET COUNT 3");
  for (const char* line :
       {"PING", "MGET b c", "MULTI", "GET c", "EXEC", "EVAL \"redis.call('GET', 'inner')\" 1 declared"})
    run(line);
  EXPECT_EQ(results().field("by-net-bytes"), array("declared", 73, "c", 21 + 25, "b", 21));
  EXPECT_EQ(results().field("total-net-bytes"), 73 + 42 + 25);
  EXPECT_EQ(results().field("by-cpu-time-us").size(), 6U);
}

TEST_F(Hotkeys, ItStopsAfterItsDurationAndSamples) {
  run("HOTKEYS START METRICS 1 NET DURATION 2 SAMPLE 10");
  for (int left = 2000; left > 0; --left) run("GET a");
  advance(2s);
  cron();
  advance(1s);
  run("GET a");
  const Reply reply = results();
  EXPECT_EQ(reply.field("tracking-active"), 0);
  EXPECT_EQ(reply.field("collection-duration-ms"), 2000);
  EXPECT_EQ(reply.field("net-bytes-all-commands-all-slots"), 50'000);
  EXPECT_NEAR(static_cast<double>(reply.field("total-net-bytes").integer()), 5000, 2500);
}

TEST_F(Hotkeys, AUserSeesOnlyKeysThatItMayRead) {
  run("HOTKEYS START METRICS 1 NET COUNT 1");
  for (const char* line :
       {"GET secret", "GET secret", "GET m", "ACL SETUSER ann on nopass ~m* +@all", "AUTH ann any"})
    run(line);
  EXPECT_EQ(results().field("by-net-bytes"), array("m", 25));
}

TEST(HeavyKeys, AFewHotKeysStandOutAmongManyThatCameFirst) {
  HeavyKeys keys;
  Random random(1);
  for (int index = 0; index < 100'000; ++index) {
    keys.add(0, "cold" + std::to_string(random.below(1'000'000)), 10);
    if (index >= 50'000 && index % 50 == 0) keys.add(0, "hot", 10);
    if (index >= 50'000 && index % 100 == 0) keys.add(0, "warm", 10);
  }
  const auto heaviest = keys.heaviest(2, [](int, std::string_view) { return true; });
  EXPECT_EQ(heaviest.at(0)->name, "hot");
  EXPECT_EQ(heaviest.at(1)->name, "warm");
  EXPECT_LE(heaviest.at(0)->sum, 10'000U);
  EXPECT_GE(heaviest.at(0)->sum, 9000U);
}

}  // namespace
}  // namespace aerie::test
