#include "store/memory/heap.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "store/memory/drain.h"
#include "store/memory/slabs.h"
#include "store/memory/upkeep.h"
#include "tests/support/random.h"

namespace aerie::store::heap {
namespace {

// A block, and what it should hold.
struct Held {
  explicit Held(std::string bytes) : model(std::move(bytes)), block(allocate(model.size())) {
    std::memcpy(block, model.data(), model.size());
  }
  bool is_intact() const { return std::memcmp(block, model.data(), model.size()) == 0; }

  std::string model;
  void* block;
};

std::size_t any_size(test::Random& random) {
  return 1 + random.below(random.one_in(200) ? 100'000 : random.one_in(10) ? 4000 : 300);
}

void give_back_all() {
  while (give_back_some()) continue;
}

TEST(Heap, RoundsUpByLittleAndNeverTwice) {
  for (std::size_t size = 1; size < 10'000'000; size += 1 + size / 50) {
    ASSERT_GE(rounded(size), size);
    ASSERT_LE(rounded(size), size <= 256 ? size + 3 : size + size / 16);
    ASSERT_EQ(rounded(rounded(size)), rounded(size));
  }
}

TEST(Heap, KeepsContentAndCountsExactly) {
  test::Random random(1);
  const std::size_t before = used();
  std::size_t expected = before;
  std::vector<Held> held;
  for (int step = 0; step < 30'000; ++step) {
    if (held.empty() || random.below(5) < 3) {
      expected += rounded(held.emplace_back(random.bytes(any_size(random))).model.size());
      continue;
    }
    std::swap(held[random.below(held.size())], held.back());
    Held& one = held.back();
    ASSERT_TRUE(one.is_intact());
    expected -= rounded(one.model.size());
    if (random.one_in(2)) {
      release(one.block, one.model.size());
      held.pop_back();
    } else {
      const std::size_t size = any_size(random);
      one.block = resize(one.block, one.model.size(), size);
      if (size > one.model.size())
        std::memset(static_cast<char*>(one.block) + one.model.size(), 0, size - one.model.size());
      one.model.resize(size);
      expected += rounded(size);
    }
    ASSERT_EQ(used(), expected);
  }
  for (const Held& one : held) {
    ASSERT_TRUE(one.is_intact());
    release(one.block, one.model.size());
  }
  EXPECT_EQ(used(), before);
  give_back_all();
  EXPECT_EQ(usage().idle, 0);
}

TEST(Heap, DrainingGathersWhatIsScattered) {
  test::Random random(2);
  std::vector<Held> all;
  for (int count = 0; count < 100'000; ++count) all.emplace_back(std::string(400, static_cast<char>(count)));
  std::vector<Held> kept;
  for (Held& one : all) {
    if (random.one_in(10)) {
      kept.push_back(std::move(one));
    } else {
      release(one.block, one.model.size());
    }
  }
  give_back_all();
  const std::size_t held_before = usage().held;

  for (int round = 0; round < 10; ++round) {
    Drain drain;
    while (drain.choose_some()) continue;
    for (Held& one : kept) one.block = relocate(one.block, one.model.size());
    while (drain.stop_some()) give_back_some();
    give_back_all();
  }
  EXPECT_LT(usage().held, held_before / 4);
  for (const Held& one : kept) {
    ASSERT_TRUE(one.is_intact());
    release(one.block, one.model.size());
  }
}

TEST(Heap, ADrainMovesNoMoreThanItMay) {
  constexpr std::size_t size = 4096;
  constexpr std::size_t allowed = 3 * Chunk::size;
  std::vector<void*> blocks(64 * Chunk::size / size);
  for (void*& block : blocks) block = allocate(size);
  for (std::size_t at = 0; at < blocks.size(); at += 2) release(blocks[at], size);

  Drain drain(allowed);
  while (drain.choose_some()) continue;
  std::size_t to_move = 0;
  for (std::size_t at = 1; at < blocks.size(); at += 2) {
    if (Chunk::of(blocks[at]).draining) to_move += size;
  }
  for (std::size_t at = 1; at < blocks.size(); at += 2) release(blocks[at], size);
  EXPECT_GT(to_move, 0);
  EXPECT_LE(to_move, allowed);
}

TEST(Heap, ADrainWithNoAllowanceStillFreesAChunk) {
  constexpr std::size_t size = 4096;
  std::vector<void*> blocks(64 * Chunk::size / size);
  for (void*& block : blocks) block = allocate(size);
  for (std::size_t at = 0; at < blocks.size(); at += 4) release(std::exchange(blocks[at], nullptr), size);
  std::erase(blocks, nullptr);

  Drain drain(0);
  while (drain.choose_some()) continue;
  EXPECT_TRUE(drain.has_chosen_any());
  for (void* block : blocks) release(block, size);
}

TEST(Heap, BlocksThatDoNotDivideASlabLeaveLittleOver) {
  for (const std::size_t size : {3584, 5120, 10240, 14336}) {
    give_back_all();
    const std::size_t held_before = usage().held;
    std::vector<Held> held;
    while (held.size() * size < 100 * Chunk::size / 2)
      held.emplace_back(std::string(size, static_cast<char>(held.size())));
    EXPECT_LE(usage().held - held_before, 52 * Chunk::size) << size;
    for (const Held& one : held) {
      ASSERT_TRUE(one.is_intact());
      release(one.block, size);
    }
  }
}

std::size_t resident_bytes_of_chunks() {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  std::vector<unsigned char> pages(Chunk::size / page);
  std::size_t count = 0;
  for (Chunk* chunk : slabs().chunks()) {
    EXPECT_EQ(mincore(chunk, Chunk::size, pages.data()), 0);
    count += static_cast<std::size_t>(std::ranges::count(pages, 1));
  }
  return count * page;
}

TEST(Heap, ASmallHeapAtRestGivesBackThePagesOfEmptySlabs) {
  constexpr std::size_t size = 1024;
  note_tick(0);
  give_back_all();
  const std::size_t before = resident_bytes_of_chunks();
  std::vector<Held> all;
  std::vector<Held> kept;
  for (int count = 0; count < 16'000; ++count) all.emplace_back(std::string(size, static_cast<char>(count)));
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (index % 1000 < 100) {
      kept.push_back(all[index]);
    } else {
      release(all[index].block, size);
    }
  }
  EXPECT_FALSE(can_trim());
  for (int tick = 0; tick < 2; ++tick) note_tick(0);
  EXPECT_TRUE(can_trim());
  while (trim_some()) continue;
  EXPECT_FALSE(can_trim());
  EXPECT_LT(resident_bytes_of_chunks(), before + 2 * kept.size() * size);
  for (const Held& one : kept) {
    ASSERT_TRUE(one.is_intact());
    release(one.block, size);
  }
}

TEST(Heap, RefusesAnImpossibleSize) {
  EXPECT_THROW(static_cast<void>(allocate(std::size_t{1} << 60)), std::bad_alloc);
}

}  // namespace
}  // namespace aerie::store::heap
