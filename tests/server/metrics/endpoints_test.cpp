#include "server/metrics/endpoints.h"

#include <cerrno>
#include <map>
#include <set>
#include <sstream>
#include <string>

#include "server/subsystems.h"
#include "tests/server/fixture.h"
#include "tests/server/persistence/memory_disk.h"

namespace aerie::test {
namespace {

using metrics::Endpoints;
using metrics::HttpStatus;
using Samples = std::map<std::string, double>;

// Checks what Prometheus demands: each series once, and each metric's samples together.
Samples samples_in(const std::string& text) {
  Samples samples;
  std::set<std::string> metrics;
  std::string metric;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t space = line.rfind(' ');
    if (line.starts_with("# TYPE ")) {
      metric = line.substr(7, space - 7);
      EXPECT_TRUE(metrics.insert(metric).second) << line;
    } else if (!line.starts_with("# HELP ")) {
      EXPECT_TRUE(line.starts_with(metric)) << line;
      EXPECT_TRUE(samples.emplace(line.substr(0, space), std::stod(line.substr(space))).second) << line;
    }
  }
  return samples;
}

class Metrics : public ServerTest {
 protected:
  template <class OnPiece>
  std::string text(OnPiece on_piece) {
    const Endpoints endpoints(core().subsystems->metrics_sources());
    const auto stream = endpoints.get("/metrics").stream;
    std::string all;
    for (bool has_more = true; has_more;) {
      std::string piece;
      has_more = stream(piece);
      on_piece(piece);
      all += piece;
    }
    return all;
  }
  std::string text() {
    return text([](const std::string& /*piece*/) {});
  }
  Samples scrape() { return samples_in(text()); }

  metrics::HttpResponse get(std::string_view path) {
    return Endpoints(core().subsystems->metrics_sources()).get(path);
  }
  // The first word of /readyz.
  std::string readiness() {
    const metrics::HttpResponse response = get("/readyz");
    EXPECT_EQ(response.status, response.body == "OK\n" ? HttpStatus::ok : HttpStatus::unavailable);
    EXPECT_EQ(get("/healthz").status, HttpStatus::ok);
    EXPECT_EQ(scrape().at("aerie_ready"), response.status == HttpStatus::ok);
    return response.body.substr(0, response.body.find_first_of(" \n"));
  }
};

TEST_F(Metrics, HaveTheExportersNamesAndLabels) {
  run("SET a 1 EX 100");
  run("GET a");
  run("GET absent");
  run("LPUSH a x");
  run("GET");
  run("CONFIG SET maxmemory 1gb");
  const Samples samples = scrape();
  const Samples expected{{"redis_up", 1},
                         {R"(redis_db_keys{db="db0"})", 1},
                         {R"(redis_db_keys{db="db15"})", 0},
                         {R"(redis_db_keys_expiring{db="db0"})", 1},
                         {R"(redis_db_avg_ttl_seconds{db="db0"})", 100},
                         {"redis_keyspace_hits_total", 1},
                         {"redis_keyspace_misses_total", 1},
                         {"redis_memory_max_bytes", 1 << 30},
                         {"redis_rdb_last_bgsave_status", 1},
                         {"redis_start_time_seconds", start_ms / 1000},
                         {R"(redis_commands_total{cmd="get"})", 2},
                         {R"(redis_commands_total{cmd="config|set"})", 1},
                         {R"(redis_commands_rejected_calls_total{cmd="get"})", 1},
                         {R"(redis_commands_failed_calls_total{cmd="lpush"})", 1},
                         {R"(redis_errors_total{err="WRONGTYPE"})", 1}};
  for (const auto& [series, value] : expected) EXPECT_EQ(samples.at(series), value) << series;
  EXPECT_FALSE(samples.contains(R"(redis_commands_total{cmd="hset"})"));
  EXPECT_EQ(get("/metric").status, HttpStatus::not_found);
}

TEST_F(Metrics, HistogramsCountEachCallUnderEveryBoundAboveIt) {
  run("PING");
  LatencyHistogram& latencies = *core().commands.find("ping")->stats.latencies;
  for (const std::chrono::nanoseconds time : {1023ns, 1024ns, 1'000'000'000ns, 60'000'000'000ns})
    latencies.add(time);
  configure("latency-tracking-info-percentiles", "50 99.9 50");
  const Samples samples = scrape();
  const auto within = [&](const std::string& metric, const std::string& bound) {
    return samples.at(metric + R"(_bucket{cmd="ping",le=")" + bound + "\"}");
  };
  const Samples fixed{
      {"1.024e-06", 2}, {"4.096e-06", 3}, {"0.268435456", 3}, {"1.073741824", 4}, {"+Inf", 5}};
  for (const auto& [bound, calls] : fixed) EXPECT_EQ(within("aerie_command_duration_seconds", bound), calls);
  const Samples sparse{{"1", 2}, {"2", 3}, {"1.073741e+06", 4}, {"+Inf", 5}};
  for (const auto& [bound, calls] : sparse) EXPECT_EQ(within("redis_commands_latencies_usec", bound), calls);
  EXPECT_DOUBLE_EQ(samples.at(R"(redis_latency_percentiles_usec{cmd="ping",quantile="50"})"), 1.151);
}

TEST_F(Metrics, HoldNoKeyNamesOrPasswords) {
  configure("slowlog-log-slower-than", "0");
  configure("masterauth", "secret");
  run("SET secret:key secret");
  run("EVAL \"return redis.error_reply(KEYS[1] .. ' is bad')\" 1 secret:key");
  const std::string all = text();
  EXPECT_EQ(all.find("secret"), std::string::npos);
  EXPECT_EQ(samples_in(all).at(R"(redis_errors_total{err="other"})"), 1);
}

TEST(Exposition, KeepsAnyLabelOnOneLineOfAscii) {
  metrics::Exposition text;
  constexpr metrics::Metric metric{"m", metrics::Metric::Type::counter, "Help."};
  text.add(metric, 123456789012, {{"a", "\"\\\r\n\xff"}, {"b", ""}});
  text.add(metric, -0.25);
  EXPECT_EQ(text.take(),
            "# HELP m Help.\n# TYPE m counter\nm{a=\"\\\"\\\\___\",b=\"\"} 123456789012\nm -0.25\n");
}

TEST_F(Metrics, ComeInSmallPiecesWhileTheDataChanges) {
  restart("databases 2000");
  run("SELECT 1999");
  const Samples samples = samples_in(text([&](const std::string& piece) {
    EXPECT_LT(piece.size(), metrics::Scrape::piece_size + 2000);
    run("FLUSHDB");
    run("CONFIG RESETSTAT");
    run("SET a 1");
  }));
  EXPECT_EQ(samples.at(R"(redis_db_keys{db="db1999"})"), 1);
}

TEST_F(Metrics, ShowTheAofsDebts) {
  restart("appendonly yes");
  cron();
  run("SET a 1");
  core().subsystems->persistence.before_replies();
  EXPECT_EQ(scrape().at("aerie_aof_unwritten_bytes"), 0);
  EXPECT_GT(scrape().at("aerie_aof_unsynced_bytes"), 20);
  advance(2s);
  cron();
  EXPECT_EQ(scrape().at("aerie_aof_unsynced_bytes"), 0);
}

TEST_F(Metrics, ShowASnapshotsDebts) {
  run("EVAL \"for i = 1, 2000 do redis.call('SET', i, i) end\" 0");
  run("BGSAVE");
  core().jobs.run_step();
  const Samples during = scrape();
  EXPECT_GT(during.at("aerie_snapshot_unsaved_keys"), 0);
  EXPECT_GT(during.at("aerie_snapshot_held_limit_bytes"), 0);
  cron();
  EXPECT_EQ(scrape().at("aerie_snapshot_unsaved_keys"), 0);
}

TEST_F(Metrics, ShowGarbageUntilItIsFreed) {
  run("EVAL \"for i = 1, 3000 do redis.call('SADD', 'big', 'm' .. i) end\" 0");
  run("UNLINK big");
  EXPECT_GT(scrape().at("aerie_unfreed_bytes"), 10'000);
  cron();
  EXPECT_EQ(scrape().at("aerie_unfreed_bytes"), 0);
}

TEST_F(Metrics, RememberALongTurnForAtLeastAMinute) {
  LoopMeter& meter = core().subsystems->loop_meter;
  const auto after = [&](std::chrono::seconds time) {
    advance(time);
    meter.note_cron(core().subsystems->clock.steady());
    return scrape().at("aerie_longest_turn_seconds");
  };
  meter.begin_turn();
  advance(250ms);
  meter.end_turn();
  EXPECT_EQ(after(60s), 0.25);
  EXPECT_EQ(after(59s), 0.25);
  EXPECT_EQ(after(1s), 0);
  EXPECT_EQ(scrape().at("aerie_longest_turn_since_reset_seconds"), 0.25);
}

using Readiness = Metrics;

TEST_F(Readiness, WaitsForTheLoad) {
  run("SET a 1");
  run("SAVE");
  boot("", MemoryDisk(disk()));
  EXPECT_EQ(readiness(), "LOADING");
  EXPECT_EQ(scrape().at("redis_loading_dump_file"), 1);
  cron();
  EXPECT_EQ(readiness(), "OK");
}

TEST_F(Readiness, FailsWhileWritesAreRefusedForTheDisk) {
  configure("save", "3600 1");
  disk().before_change = [](std::string_view /*call*/, const std::string& /*path*/) { return ENOSPC; };
  run("BGSAVE");
  cron();
  EXPECT_EQ(readiness(), "MISCONF");
  configure("stop-writes-on-bgsave-error", "no");
  EXPECT_EQ(readiness(), "OK");
}

}  // namespace
}  // namespace aerie::test
