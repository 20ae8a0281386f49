// A snapshot is the data of one instant. The model is the server's own answers from before BGSAVE.
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "store/keyspace/frozen.h"
#include "tests/server/persistence/persistence_fixture.h"
#include "tests/server/random_writes.h"
#include "tests/store/types/upkeep.h"
#include "tests/support/seeds.h"

namespace aerie::test {
namespace {

class Instant : public PersistenceTest, public testing::WithParamInterface<int> {
 protected:
  // Calls between() between any two steps of the walk, and then checks the file.
  void save_while(const std::function<void()>& between) {
    const Contents before = data();
    const std::int64_t start = now_ms();
    ASSERT_EQ(run("BGSAVE"), "Background saving started");
    while (persistence().saver.is_saving()) {
      between();
      advance(1ms);
      if (random.one_in(8)) core().cron();
      step_jobs(1);
      disk().run_a_little(random);
    }
    ASSERT_EQ(info("rdb_last_bgsave_status"), "ok") << log.text();
    EXPECT_EQ(store::held_by_frozen_views.total(), 0U);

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

  // As if all of the heap were being emptied.
  void compact() {
    for (int db = 0; db < 4; ++db) {
      Dataset& dataset = core().dataset;
      std::vector<std::string> collections;
      store::while_all_drains([&] {
        for (store::Cursor cursor = 0; (cursor = dataset.relocate_some(db, cursor, collections)) != 0;)
          continue;
      });
      for (const std::string& key : collections)
        store::relocate_all(*dataset.database(db).find(key)->object());
    }
  }

  Random random{static_cast<std::uint64_t>(GetParam())};
};

TEST_P(Instant, ChangesInsideABigValueAreNotInTheFile) {
  RandomWrites writes(random, 4000);
  for (const char* type : RandomWrites::types) {
    SCOPED_TRACE(type);
    // Many short chunks and blocks reach what only a huge value otherwise would.
    restart(GetParam() % 2 == 0 ? "" : "list-max-listpack-size 4\nstream-node-max-entries 3");
    writes.make(client(), type);
    const std::size_t max_writes = GetParam() % 3 == 0 ? 4 : 60;
    save_while([&] {
      for (std::size_t left = random.below(max_writes); left > 0; --left) call(writes.inside(type));
      if (random.one_in(10)) compact();
    });
  }
}

TEST_P(Instant, ATableThatShrinksAndGrowsUnderTheWalkGivesEachItemOnce) {
  RandomWrites writes(random, 12'000);
  writes.make(client(), "set");
  writes.make(client(), "zset");
  std::size_t calm_steps = 1 + random.below(60);
  save_while([&] {
    if (calm_steps-- != 0) return;
    run("SPOP set 11950");
    run("ZPOPMIN zset 11950");
    calm_steps = 1;
    for (int left = 20; left > 0; --left) call(writes.inside(random.one_in(2) ? "set" : "zset"));
  });
}

TEST_P(Instant, NorIsAnythingElseThatFollowsBgsave) {
  for (const char* db : {"SELECT 2", "SELECT 1", "SELECT 0"}) {
    run(db);
    fill("key", 100 + static_cast<int>(random.below(800)));
  }
  RandomWrites writes(random, 1500);
  for (const char* type : RandomWrites::types) writes.make(client(), type);
  for (int index = 0; index < 50; ++index) call({"PEXPIRE", writes.small_key(), "20"});

  bool must_lower_limit = GetParam() % 3 == 0;
  int db = 0;
  save_while([&] {
    if (std::exchange(must_lower_limit, false)) {
      configure("maxmemory-policy", "allkeys-random");
      configure("maxmemory", std::to_string(core().dataset.memory() - 300'000));
    }
    TestClient writer = connect();
    writer.session().db = db;
    for (std::size_t left = random.below(12); left > 0; --left)
      writer.send_words(random.one_in(2) ? writes.on_keys()
                                         : writes.inside(random.pick(RandomWrites::types)));
    db = writer.session().db;
    if (random.one_in(10)) compact();
  });
}

INSTANTIATE_TEST_SUITE_P(Seeds, Instant, seeds_up_to(6));

}  // namespace
}  // namespace aerie::test
