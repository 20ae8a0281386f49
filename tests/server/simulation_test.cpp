// A seeded run in which everything meets: all types, expiry, eviction, blocking, scripts, transactions,
// snapshots, a slow disk and a replica. The data must stay equal, and the work that is put off bounded.
#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "store/memory/reclaimer.h"
#include "tests/server/persistence/persistence_fixture.h"
#include "tests/server/random_writes.h"
#include "tests/support/seeds.h"

namespace aerie::test {
namespace {

using Words = RandomWrites::Words;

constexpr std::size_t items = 1500;
constexpr std::size_t snapshot_limit = 400 * kibibyte;
// What one request can add before the limit is looked at again.
constexpr std::size_t largest_write = 700 * kibibyte;
// What is always tolerated, and one value.
constexpr std::size_t garbage_limit = 5 * mebibyte;

// What a replica is sent.
class Recorder final : public PropagationSink {
 public:
  struct Command {
    int db;
    Words words;
  };

  PropagateTo targets() const override { return PropagateTo::replicas; }
  void feed(int db, std::string_view command) override {
    stream.push_back({db, Reply::parse(command).strings()});
  }
  void note_gap() override { ADD_FAILURE() << "A change was not propagated"; }

  std::vector<Command> stream;
};

class Simulation : public PersistenceTest, public testing::WithParamInterface<int> {
 protected:
  struct FullSync {
    std::string file;
    std::size_t offset;
  };

  std::string settings() const {
    return "rdbcompression no\nsnapshot-memory-limit " + std::to_string(snapshot_limit) + "\n";
  }

  Words any_write() {
    if (random.one_in(3)) return writes.on_keys();
    if (random.one_in(4))
      return {"SET", writes.small_key(), random.bytes(2000), "PX", std::to_string(1 + random.below(5000))};
    if (random.one_in(20)) return {"COPY", random.pick(RandomWrites::types), "scratch", "REPLACE"};
    return writes.inside(random.pick(RandomWrites::types));
  }

  void send_any(TestClient& writer) {
    Words words = any_write();
    if (random.one_in(10) && words[0] != "EVAL") {
      words.insert(words.begin(), {"EVAL", "return redis.pcall(unpack(ARGV))", "0"});
    } else if (random.one_in(10)) {
      writer.send("MULTI");
      writer.send_words(any_write());
      writer.send_words(words);
      words = {"EXEC"};
    }
    writer.send_words(words);
  }

  // The disk is slow, and the jobs get little time.
  void pass_time() {
    advance(1ms);
    if (random.one_in(10)) core().cron();
    step_jobs(static_cast<int>(random.below(4)));
    if (random.one_in(4)) disk().run_a_little(random);
  }

  void expect_bounded_garbage() { ASSERT_LT(store::reclaim_counts().pending_bytes, garbage_limit); }

  void request_full_sync() {
    const auto offset = std::make_shared<std::size_t>();
    persistence().snapshots.request(
        {.path = "./sync",
         .at_instant = [this, offset](AuxFields&) { *offset = recorder.stream.size(); },
         .at_end =
             [this, offset](const SnapshotResult& result) {
               EXPECT_EQ(result.error, "");
               syncs.push_back({disk().content("./sync"), *offset});
             }});
  }

  void run_primary() {
    restart(settings());
    core().propagator.sinks.add(recorder);
    for (const char* type : RandomWrites::types) writes.make(client(), type);
    configure("maxmemory-policy", random.pick(std::array{"allkeys-lru", "volatile-lru", "allkeys-random"}));
    configure("maxmemory", std::to_string(core().dataset.memory() + 600 * kibibyte));

    constexpr std::array blocking{"BLMOVE list queue LEFT RIGHT 0.05", "BZPOPMIN zset 0.05",
                                  "BRPOP key1 list 0.05",
                                  "XREADGROUP GROUP g0 waiter COUNT 2 BLOCK 50 STREAMS stream >"};
    std::array<TestClient, 3> writers{connect(), connect(), connect()};
    TestClient waiter = connect();
    waiter.send("PING");
    for (int turn = 0; turn < 1200 || syncs.size() < 2; ++turn) {
      if (persistence().snapshots.is_idle()) request_full_sync();
      // A client that is held back sends no more.
      for (TestClient& writer : writers) {
        if (!writer.is_waiting()) send_any(writer);
        ASSERT_LT(std::stoul(info("current_cow_size")), snapshot_limit + snapshot_limit / 4 + largest_write);
      }
      if (!waiter.is_waiting()) waiter.send(random.pick(blocking));
      if (turn % 200 == 199 && !persistence().snapshots.is_running()) remake_one();
      pass_time();
      ASSERT_NO_FATAL_FAILURE(expect_bounded_garbage());
    }
  }

  void remake_one() {
    const std::string limit = std::to_string(config().settings().maxmemory);
    configure("maxmemory", "0");
    writes.make(client(), random.pick(RandomWrites::types));
    configure("maxmemory", limit);
  }

  // The replica saves too, and its primary's stream is never held back.
  void run_replica(const FullSync& sync, std::int64_t now) {
    MemoryDisk files;
    files.put(dump, sync.file);
    boot_at(now, settings() + "replicaof 127.0.0.1 1", files);
    finish_jobs();
    Session primary(Session::Origin::primary);
    for (const auto& [db, words] : std::span(recorder.stream).subspan(sync.offset)) {
      if (db != Propagator::any_db) primary.db = db;
      if (db != Propagator::any_db && primary.in_transaction())
        apply(primary, {"SELECT", std::to_string(db)});
      apply(primary, words);
      if (primary.in_transaction()) continue;
      persistence().saver.save_in_background();
      step_jobs(1);
      if (random.one_in(4)) disk().run_a_little(random);
      persistence().before_replies();
      ASSERT_NO_FATAL_FAILURE(expect_bounded_garbage());
    }
    finish_jobs();
  }

  void apply(Session& primary, const Words& words) {
    const std::vector<std::string_view> arguments(words.begin(), words.end());
    ASSERT_EQ(core().engine.submit(primary, arguments), Engine::Outcome::done);
    ASSERT_FALSE(primary.output.take().starts_with('-')) << words[0];
  }

  Random random{static_cast<std::uint64_t>(GetParam())};
  RandomWrites writes{random, items};
  Recorder recorder;
  std::vector<FullSync> syncs;
};

TEST_P(Simulation, DataStaysEqualAndDebtsBounded) {
  ASSERT_NO_FATAL_FAILURE(run_primary());
  cron();
  EXPECT_EQ(core().dataset.memory(), store::heap::used());
  const Contents expected = data();
  const std::int64_t now = now_ms();
  core().propagator.sinks.remove(recorder);

  for (const FullSync& sync : {syncs.front(), syncs[syncs.size() / 2]}) {
    ASSERT_NO_FATAL_FAILURE(run_replica(sync, now));
    EXPECT_EQ(difference(data(), expected), "") << "from offset " << sync.offset;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Simulation, seeds_up_to(4));

}  // namespace
}  // namespace aerie::test
