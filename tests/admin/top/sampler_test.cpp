#include "admin/top/sampler.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "admin/top/replies.h"
#include "tests/admin/top/fake_server.h"

namespace aerie::admin::top {
namespace {

using namespace std::chrono_literals;

class TopSampler : public testing::Test {
 protected:
  Sample after(TimePoint::duration time, const std::string& command, const std::string& reply) {
    server.now += time;
    server.replies[command] = text(reply);
    return sampler.take(server.questioner);
  }

  FakeServer server;
  Sampler sampler{Url::parse("redis://seed:1"), true};
};

std::string counters(int gets, int sets) {
  return fmt::format(
      "total_commands_processed:{}\r\ncmdstat_get:calls={},usec={},usec_per_call=1\r\n"
      "cmdstat_set:calls={},usec={},usec_per_call=10\r\ncmdstat_del:calls=7,usec=7\r\n",
      gets + sets, gets, gets, sets, 10 * sets);
}

TEST_F(TopSampler, RatesAreOfTheTimeBetweenTwoReadings) {
  EXPECT_FALSE(after(0s, "INFO", counters(1000, 1000)).rates);
  const Sample sample = after(2s, "INFO", counters(1400, 1100));
  EXPECT_EQ(sample.rates.value().requests, 250);
  EXPECT_DOUBLE_EQ(sample.rates->command_cpu, 0.0007);
  ASSERT_EQ(sample.commands.rows.size(), 2U);
  EXPECT_EQ(sample.commands.rows[0].name, "set");
  EXPECT_EQ(sample.commands.rows[0].calls, 50);
}

TEST_F(TopSampler, ItsOwnReportsDoNotCountInTheCommandTime) {
  after(0s, "INFO", "");
  const Sample sample = after(1s, "INFO", counters(3, 0) + "cmdstat_info:calls=1,usec=500");
  EXPECT_EQ(sample.rates.value().command_calls, 10);
  EXPECT_DOUBLE_EQ(sample.rates->command_cpu, 10e-6);
  EXPECT_EQ(sample.commands.rows.at(0).name, "info");
}

TEST_F(TopSampler, CountersThatWereResetCountFromZero) {
  after(0s, "INFO", counters(1000, 1000));
  EXPECT_EQ(after(1s, "INFO", counters(5, 0)).rates.value().requests, 5);
}

TEST_F(TopSampler, NoRateReachesAcrossALostConnection) {
  after(0s, "INFO", counters(0, 0));
  sampler.forget_readings();
  EXPECT_FALSE(after(1s, "INFO", counters(5, 0)).rates);
}

TEST_F(TopSampler, ClientsAreRankedByCpuTimeSinceTheLastList) {
  after(0s, "CLIENT LIST", "id=1 name=old tot-cmds=9000 tot-cpu-us=9000000\n");
  const Sample sample =
      after(1s, "CLIENT LIST",
            "id=1 name=old tot-cmds=9100 tot-cpu-us=9001000\n"
            "id=2 laddr=b:2 addr=a:1 lib-name=x name=tot-cmds=9 tot-cmds=3 tot-cpu-us=500000\n");
  ASSERT_EQ(sample.clients.rows.size(), 2U);
  EXPECT_EQ(sample.clients.rows[0].name, "tot-cmds=9");
  EXPECT_EQ(sample.clients.rows[0].address, "a:1");
  EXPECT_EQ(sample.clients.rows[0].commands, 3);
  EXPECT_DOUBLE_EQ(sample.clients.rows[0].cpu.value(), 0.5);
  EXPECT_EQ(sample.clients.rows[1].commands, 100);
}

TEST_F(TopSampler, WithoutCpuTimeClientsAreRankedByCommands) {
  after(0s, "CLIENT LIST", "");
  const Sample sample = after(1s, "CLIENT LIST", "id=1 name=a tot-cmds=1\nid=2 name=b tot-cmds=2\n");
  EXPECT_EQ(sample.clients.rows.at(0).name, "b");
  EXPECT_FALSE(sample.clients.rows[0].cpu);
}

TEST_F(TopSampler, ManyClientsAreListedLessOften) {
  std::string list;
  for (int id = 1; id <= 300; ++id) list += fmt::format("id={}\n", id);
  for (int i = 0; i < 3; ++i) after(100ms, "CLIENT LIST", list);
  EXPECT_EQ(server.count("CLIENT LIST"), 1);
  EXPECT_EQ(after(100ms, "CLIENT LIST", list).clients.rows.size(), max_rows);
}

TEST_F(TopSampler, ARefusalIsExplainedAndNotProvokedAgainAtOnce) {
  server.replies["INFO"] = error("NOPERM User u has no permissions to run the 'info' command");
  after(0s, "PING", "PONG");
  const Sample sample = after(1s, "PING", "PONG");
  EXPECT_EQ(sample.commands.note, "This user may not run INFO.");
  EXPECT_EQ(sample.hot_keys.note, "This server has no HOTKEYS GET.");
  EXPECT_EQ(server.count("INFO"), 1);
  EXPECT_TRUE(after(Questioner::pause_after_refusal, "INFO", "").status);
}

TEST_F(TopSampler, APassingErrorIsTriedAgainAtOnce) {
  server.replies["INFO"] = error("BUSY Redis is busy");
  EXPECT_EQ(after(0s, "PING", "PONG").info_note, "INFO: BUSY Redis is busy");
  EXPECT_TRUE(after(1s, "INFO", "").status);
}

TEST(TopReplies, ALinkIsReadFromEitherEnd) {
  const Listing<LinkRow> links =
      read_links(InfoReply("role:slave\r\nmaster_host:::1\r\nmaster_port:1\r\nmaster_link_status:down\r\n"
                           "master_link_down_since_seconds:9\r\nslave0:ip=r,port=2,state=online,offset=60,"
                           "lag=1\r\nmaster_repl_offset:100"));
  ASSERT_EQ(links.rows.size(), 2U);
  EXPECT_EQ(links.rows[0].address, "[::1]:1");
  EXPECT_EQ(links.rows[0].state, "down");
  EXPECT_EQ(links.rows[0].since_heard, 9s);
  EXPECT_EQ(links.rows[1].bytes_behind, 40);
}

TEST(TopReplies, MembersAreInTheOrderOfTheirSlotsAtTheEndpointsThatClientsGet) {
  const auto node = [](const char* id, const char* endpoint, const char* role) {
    return fields({{"id", text(id)},
                   {"port", number(1)},
                   {"tls-port", number(2)},
                   {"ip", text("ip")},
                   {"endpoint", text(endpoint)},
                   {"role", text(role)}});
  };
  const Reply shards = array(
      {fields({{"slots", array({number(10), number(19)})}, {"nodes", array({node("a", "name", "master")})}}),
       fields({{"slots", array({number(0), number(4), number(20), number(20)})},
               {"nodes", array({node("b", "", "replica"), node("c", "?", "master"), fields({})})}})});
  std::string seen;
  for (const ClusterMember& member : read_members(shards, Url::parse("rediss://asked")))
    seen += fmt::format("{} {} {}, ", member.id, member.address.text(), member.slots);
  EXPECT_EQ(seen, "c ip:2 6, b asked:2 6, a name:2 10, ");
}

TEST(TopReplies, OddFiguresAndLongNamesAreBounded) {
  for (const char* odd : {"", "nan", "-5", "-inf", "1x"}) EXPECT_EQ(figure_of(odd), 0) << odd;
  EXPECT_LT(figure_of("inf"), 1e19);
  const std::string name = name_of('<' + std::string(100'000, 'x') + '>');
  EXPECT_LT(name.size(), 600U);
  EXPECT_TRUE(name.starts_with('<') && name.ends_with('>'));
}

TEST(TopKeySurveyor, ACostlySurveyOfPrefixesIsRepeatedSeldom) {
  FakeServer server{.reply_time = 1s};
  server.replies["MEMORY TOPKEYS"] = array({fields({{"key", text("big")}, {"bytes", number(99)}})});
  const Reply prefix = fields({{"prefix", text("user:*")},
                               {"keys", number(10)},
                               {"bytes", number(200)},
                               {"no-expiry-percent", text("30")},
                               {"error-percent", text("2.5")}});
  server.replies["MEMORY PREFIXES"] = fields({{"prefixes", array({prefix})}});
  KeySurveyor surveyor;
  surveyor.take(server.questioner);
  EXPECT_FALSE(surveyor.is_due(server.now));
  server.now += 90s;
  const KeySurvey survey = surveyor.take(server.questioner);
  EXPECT_EQ(server.count("MEMORY TOPKEYS"), 2);
  EXPECT_EQ(server.count("MEMORY PREFIXES"), 1);
  EXPECT_EQ(survey.big_keys.rows.at(0).bytes, 99);
  EXPECT_EQ(survey.prefixes.rows.at(0).keys_without_expiry, 3);
  EXPECT_EQ(survey.prefixes.rows.at(0).error_bytes, 5);
  surveyor.make_due();
  surveyor.take(server.questioner);
  EXPECT_EQ(server.count("MEMORY PREFIXES"), 2);
}

}  // namespace
}  // namespace aerie::admin::top
