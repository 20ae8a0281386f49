#include "store/types/stream/stream.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <deque>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "tests/store/types/upkeep.h"
#include "tests/support/random.h"

namespace aerie::store {
namespace {

using Words = std::vector<std::string>;
using Entries = std::vector<std::pair<StreamId, Words>>;

Time at_ms(std::int64_t ms) { return Time(std::chrono::milliseconds(ms)); }

Words words_of(const StreamEntry& entry) {
  Words words;
  StreamEntry::Reader reader = entry.read();
  for (std::size_t i = 0; i < reader.pairs(); ++i) {
    words.emplace_back(reader.field());
    words.emplace_back(reader.value());
  }
  return words;
}

// A stream that is copied and compacted from time to time, and whose every byte is accounted for.
class StreamTest : public testing::Test {
 protected:
  void SetUp() override {
    value_ = OwnedValue(Type::stream);
    reclaim_all();
    used_before_ = heap::used() - value_.entry().memory();
    stream().log();
  }
  void TearDown() override {
    value_ = OwnedValue(Type::stream);
    reclaim_all();
    EXPECT_EQ(heap::used() - used_before_, value_.entry().memory());
  }

  Stream stream() { return {value_, limits_}; }
  void append(StreamId id, const Words& words) {
    stream().append(id, std::vector<std::string_view>(words.begin(), words.end()));
  }
  void copy_and_compact() {
    if (random_.one_in(3)) value_ = OwnedValue::copy_of(value_);
    relocate_all(value_.object<Collection>());
    reclaim_all();
    EXPECT_EQ(heap::used() - used_before_, value_.entry().memory());
  }

  test::Random random_{1};
  EncodingLimits limits_;
  OwnedValue value_{Type::stream};
  std::size_t used_before_ = 0;
};

// The parameter is stream-node-max-entries.
class StreamLogModel : public StreamTest, public testing::WithParamInterface<std::size_t> {
 protected:
  std::string any_word() {
    constexpr std::array<std::size_t, 6> edges{0, 63, 64, 4096, 8192, 70'000};
    if (random_.one_in(300)) return std::string(random_.pick(edges), 'x');
    if (random_.one_in(2))
      return std::to_string(static_cast<std::int64_t>(random_.next()) >> random_.below(64));
    return random_.one_in(3) ? std::string(random_.below(4), '0') : random_.bytes(random_.below(20));
  }
  StreamId any_id() {
    if (model_.empty()) return {};
    auto found = model_.lower_bound(
        {static_cast<std::uint64_t>(random_.between(static_cast<std::int64_t>(model_.begin()->first.ms),
                                                    static_cast<std::int64_t>(model_.rbegin()->first.ms))),
         0});
    return random_.one_in(4) ? *found->first.next() : found->first;
  }

  void add() {
    // As XSETID can, over entries that have been deleted.
    if (random_.one_in(10) && !model_.empty()) stream().log().last_id = model_.rbegin()->first;
    StreamId id = *stream().log().last_id.next();
    if (random_.one_in(2)) id = {id.ms + 1 + random_.below(300), random_.one_in(9) ? random_.next() : 0};
    Words words{"sensor", any_word(), "7", any_word()};
    if (random_.one_in(5)) words.resize(2 + 2 * random_.below(4), any_word());
    append(id, words);
    model_[id] = words;
  }

  void trim() {
    StreamTrim rule{.min_id = any_id()};
    if (random_.one_in(2))
      rule.max_length = random_.one_in(8) ? 0 : model_.size() - random_.below(model_.size() / 4 + 1);
    const std::uint64_t divisor = rule.max_length ? 1 : 1 + random_.below(3);
    const auto may_go = [&](StreamId id) { return id.ms % divisor == 0; };
    const std::size_t before = model_.size();
    for (auto entry = model_.begin(); entry != model_.end();) {
      if (rule.max_length ? model_.size() <= *rule.max_length : entry->first >= rule.min_id) break;
      entry = may_go(entry->first) ? model_.erase(entry) : std::next(entry);
    }
    StreamLog& log = stream().log();
    ASSERT_EQ(divisor == 1 && random_.one_in(2) ? log.trim(rule) : log.trim(rule, may_go),
              before - model_.size());
  }

  void check_range(StreamId low, StreamId high, std::size_t maximum) {
    Entries found;
    const auto collect = [&](const StreamEntry& entry) {
      found.emplace_back(entry.id(), words_of(entry));
      return found.size() < maximum;
    };
    const auto first = model_.lower_bound(low);
    const auto end = low > high ? first : model_.upper_bound(high);
    Entries expected;
    for (auto entry = first; entry != end && expected.size() < maximum;) expected.emplace_back(*entry++);
    stream().log().visit(low, high, collect);
    ASSERT_EQ(std::exchange(found, {}), std::exchange(expected, {}));
    for (auto entry = end; entry != first && expected.size() < maximum;) expected.emplace_back(*--entry);
    stream().log().visit_backwards(low, high, collect);
    ASSERT_EQ(found, expected);
  }

  std::map<StreamId, Words> model_;
};

TEST_P(StreamLogModel, AgreesWithAMap) {
  limits_.stream_node_max_entries = GetParam();
  if (GetParam() == 0) limits_.stream_node_max_bytes = 0;
  for (int round = 0; round < 6000 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    if (random_.one_in(150)) {
      trim();
    } else if (random_.one_in(4)) {
      const StreamId id = random_.one_in(3) ? stream().log().last_id : any_id();
      ASSERT_EQ(stream().log().erase(id), model_.erase(id) == 1);
    } else {
      add();
    }
    const StreamLog& log = stream().log();
    ASSERT_EQ(log.size(), model_.size());
    ASSERT_EQ(log.first_id(), model_.empty() ? StreamId{} : model_.begin()->first);
    const StreamId id = any_id();
    ASSERT_EQ(log.find(id).has_value(), model_.contains(id));
    if (round % 10 == 0) check_range(id, any_id(), 1 + random_.below(8));
    if (round % 300 != 0) continue;
    copy_and_compact();
    check_range({}, StreamId::max(), SIZE_MAX);
  }
}

INSTANTIATE_TEST_SUITE_P(Limits, StreamLogModel, testing::Values(0, 1, 3, 100));

class StreamGroupModel : public StreamTest {
 protected:
  struct Pending {
    // Empty once released.
    std::string owner;
    std::int64_t delivered;
    int turn;
    std::int64_t deliveries;
  };

  StreamGroup& group() { return *stream().find_group("g"); }

  void step(int round, bool is_growing) {
    const StreamId id{random_.below(4000), random_.below(3)};
    const std::string name = "c" + std::to_string(random_.below(90));
    const std::int64_t deliveries = random_.between(0, 9);
    if (consumers_.insert(name).second) group().add_consumer(name, Time());
    StreamConsumer& consumer = *group().find_consumer(name);
    if (random_.one_in(1000)) {
      group().remove_consumer(consumer);
      consumers_.erase(name);
      std::erase_if(model_, [&](const auto& entry) { return entry.second.owner == name; });
    } else if (random_.one_in(10) == is_growing) {
      const auto next = model_.lower_bound(id);
      const StreamId chosen = next == model_.end() ? id : next->first;
      EXPECT_EQ(group().acknowledge(chosen), model_.erase(chosen) == 1);
    } else if (random_.one_in(10)) {
      group().release(id, deliveries);
      model_[id] = {"", 0, round, deliveries};
    } else {
      model_[id] = {name, random_.between(1, 50), round, deliveries};
      group().assign(id, consumer, at_ms(model_[id].delivered), deliveries);
    }
  }

  void check() {
    const StreamGroup& real = group();
    ASSERT_EQ(real.pending().size(), model_.size());
    std::map<std::string, std::vector<StreamId>> by_owner;
    std::set<std::tuple<std::int64_t, int, StreamId>> by_time;
    for (const auto& [id, pending] : model_) {
      by_owner[pending.owner].push_back(id);
      by_time.emplace(pending.delivered, pending.turn, id);
    }
    EXPECT_EQ(real.released_count(), by_owner[""].size());
    real.visit_by_idleness([&](const PendingEntry& entry) {
      EXPECT_EQ(entry.id, std::get<StreamId>(by_time.extract(by_time.begin()).value()));
      EXPECT_EQ(entry.delivered, at_ms(model_.at(entry.id).delivered));
      EXPECT_EQ(entry.deliveries, model_.at(entry.id).deliveries);
      return !by_time.empty();
    });
    EXPECT_TRUE(by_time.empty());
    Words names;
    real.visit_consumers("", [&](const StreamConsumer& consumer) {
      std::vector<StreamId> ids;
      real.visit_pending_of(consumer, {}, [&](const PendingEntry& entry) {
        ids.push_back(entry.id);
        return real.owner_of(entry) == &consumer;
      });
      EXPECT_EQ(ids, by_owner[names.emplace_back(consumer.name())]);
      EXPECT_EQ(ids.size(), consumer.pending_count());
      return true;
    });
    EXPECT_EQ(names, Words(consumers_.begin(), consumers_.end()));
  }

  std::set<std::string> consumers_;
  std::map<StreamId, Pending> model_;
};

TEST_F(StreamGroupModel, AllOrdersOfThePendingListAgreeWithAMap) {
  stream().add_group("g", {}, 0);
  for (int round = 0; round < 24'000 && !HasFailure(); ++round) {
    step(round, round < 12'000);
    if (round % 2000 != 1999) continue;
    copy_and_compact();
    check();
  }
  EXPECT_TRUE(stream().remove_group("g"));
  copy_and_compact();
}

TEST_F(StreamTest, IdempotencyRecordsAgreeWithQueues) {
  constexpr std::size_t max_size = 20;
  constexpr std::int64_t duration_ms = 3000;
  stream().idempotency().set_limits(std::chrono::seconds(3), max_size);
  std::map<std::string, std::deque<std::pair<std::string, StreamId>>> model;
  for (std::uint64_t ms = 1; ms < 10'000; ++ms) {
    const auto now = static_cast<std::int64_t>(ms);
    const std::string producer = std::to_string(random_.below(1 + random_.below(200)));
    const std::string iid = std::to_string(random_.below(50));
    auto& queue = model[producer];
    std::erase_if(queue,
                  [&](const auto& old) { return std::cmp_less_equal(old.second.ms, now - duration_ms); });
    StreamIdempotency& records = stream().idempotency();
    records.expire_some(at_ms(now));
    records.expire(producer, at_ms(now));
    const auto known = std::ranges::find_if(queue, [&](const auto& old) { return old.first == iid; });
    ASSERT_EQ(records.find(producer, iid), known == queue.end() ? std::nullopt : std::optional(known->second))
        << ms;
    if (known == queue.end()) {
      records.record(producer, iid, {ms, 0});
      queue.emplace_back(iid, StreamId{ms, 0});
      if (queue.size() > max_size) queue.pop_front();
    }
    if (ms % 1000 == 0) copy_and_compact();
  }
  StreamIdempotency& records = stream().idempotency();
  EXPECT_EQ(records.tracked(at_ms(20'000)).records, 0U);
  for (int i = 0; i < 1000; ++i) records.expire_some(at_ms(20'000));
  EXPECT_EQ(records.memory(), 0U);
}

class BigStream : public StreamTest {
 protected:
  static constexpr std::uint64_t count = 50'000;

  void SetUp() override {
    StreamTest::SetUp();
    limits_.stream_node_max_entries = 50;
    for (std::uint64_t i = 1; i <= count; ++i) append({i, 0}, {"sensor", "s1234", "state", "on"});
  }
};

TEST_F(BigStream, KeepsFieldNamesOnceABlock) { EXPECT_LT(value_.entry().memory(), count * 15); }

TEST_F(BigStream, IsMovedAndFreedInSteps) {
  EXPECT_GT(relocate_all(value_.object<Collection>()), 10);
  EXPECT_EQ(stream().log().trim({.max_length = 0}), count);
  EXPECT_EQ(reclaim_counts().pending, 1U);
}

TEST_F(BigStream, ApproximateTrimmingTakesWholeBlocksUpToItsLimit) {
  StreamLog& log = stream().log();
  EXPECT_EQ(log.trim({.max_length = count - 49, .is_approximate = true}), 0U);
  EXPECT_EQ(log.trim({.min_id = {120, 0}, .is_approximate = true}), 100U);
  EXPECT_EQ(log.trim({.max_length = 0, .is_approximate = true, .limit = 199}), 150U);
}

TEST_F(BigStream, SelectiveTrimmingLooksNoFurtherThanItsNewestCandidate) {
  std::size_t asked = 0;
  const auto spare = [&](StreamId) { return ++asked == 0; };
  EXPECT_EQ(stream().log().trim({.max_length = 0, .newest_candidate = {70, 0}}, spare), 0U);
  EXPECT_EQ(asked, 100U);
}

}  // namespace
}  // namespace aerie::store
