#include "store/types/hash/hash.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "store/containers/sample.h"
#include "tests/store/types/upkeep.h"
#include "tests/support/random.h"

namespace aerie::store {
namespace {

using Model = std::map<std::string, std::pair<std::string, Expiry>>;

Model content(const Hash& hash) {
  Model fields;
  hash.for_each([&](const Field& field) {
    EXPECT_TRUE(fields.try_emplace(std::string(field.name), field.value, field.expiry).second);
  });
  return fields;
}

// The parameter is how many different names there are.
class HashModel : public testing::TestWithParam<std::size_t> {
 protected:
  Time any_time() { return Time(Time::duration(random_.between(0, 1000))); }
  Expiry any_expiry() { return may_expire_ && random_.one_in(2) ? Expiry(any_time()) : std::nullopt; }
  Model live_at(Time now) const {
    Model live = model_;
    std::erase_if(live, [&](const auto& field) { return field.second.second.value_or(now) < now; });
    return live;
  }

  std::string any_value() {
    if (random_.one_in(3))
      return std::to_string(static_cast<std::int64_t>(random_.next()) >> random_.below(64));
    return random_.bytes(random_.one_in(30) ? 70 + random_.below(240) : random_.below(20));
  }

  void change(Hash hash) {
    const std::size_t number = random_.below(GetParam());
    const std::string name = (number % 2 == 0 ? "" : "name") + std::to_string(number * number * number);
    const std::string value = any_value();
    const Expiry expiry = any_expiry();
    const bool exists = model_.contains(name);
    if (random_.one_in(5)) {
      ASSERT_EQ(hash.erase(name), model_.erase(name) == 1);
    } else if (random_.one_in(3)) {
      ASSERT_EQ(hash.set_expiry(name, expiry), exists);
      if (exists) model_[name].second = expiry;
    } else if (random_.one_in(3)) {
      ASSERT_EQ(hash.set({name, value}, OldExpiry::keep), !exists);
      model_[name].first = value;
    } else {
      ASSERT_EQ(hash.set({name, value, expiry}), !exists);
      model_[name] = {value, expiry};
    }
    ASSERT_EQ(hash.size(), model_.size());
    Digits digits;
    ASSERT_EQ(hash.get(name, digits),
              model_.contains(name) ? std::optional<std::string_view>(model_[name].first) : std::nullopt);
  }

  void check_hiding(Value& value) {
    const Time now = any_time();
    const Model live = live_at(now);
    const Hash hash(value, limits_, now);
    ASSERT_EQ(content(hash), live);
    ASSERT_EQ(hash.size(), live.size());
    const auto name = hash.random_name(picks_);
    ASSERT_TRUE(name ? live.contains(*name) : live.empty());
    std::set<std::string> drawn;
    hash.draw(Sample(5), picks_, [&](const Field& field) {
      return live.contains(std::string(field.name)) && drawn.emplace(field.name).second;
    });
    ASSERT_EQ(drawn.size(), std::min<std::size_t>(5, live.size()));
  }

  void expire(Collection& object) {
    const Time now = Time(any_time().time_since_epoch() / 4);
    while (object.next_field_expiry().value_or(now) < now)
      ASSERT_FALSE(object.remove_expired_fields(now, 7).empty());
    model_ = live_at(now);
  }

  const EncodingLimits limits_{.hash_max_listpack_entries = 30, .hash_max_listpack_value = 300};
  test::Random random_{GetParam()};
  Random picks_{1};
  Model model_;
  bool may_expire_ = false;
};

TEST_P(HashModel, AgreesAcrossEncodingsCopiesCompactionAndExpiry) {
  reclaim_all();
  const std::size_t used = heap::used();
  for (std::size_t round = 0; round < 2000 / GetParam(); ++round) {
    OwnedValue value(Type::hash);
    model_.clear();
    const std::size_t first_timed_step = random_.below(80);
    for (std::size_t step = 0; step < 100 + 5 * GetParam(); ++step) {
      may_expire_ = step >= first_timed_step;
      ASSERT_NO_FATAL_FAILURE(change(Hash(value, limits_)));
      if (!random_.one_in(10 + GetParam() / 8)) continue;
      ASSERT_TRUE(value.entry().has_expiring_fields() || live_at(Time::max()) == model_);
      if (random_.one_in(2)) value = OwnedValue::copy_of(value);
      if (value.is_object()) relocate_all(*value.entry().object());
      ASSERT_NO_FATAL_FAILURE(check_hiding(value));
      if (value.entry().has_expiring_fields()) expire(*value.entry().object());
      ASSERT_EQ(content(Hash(value, limits_)), model_);
    }
  }
  reclaim_all();
  EXPECT_EQ(heap::used(), used);
}

INSTANTIATE_TEST_SUITE_P(Names, HashModel, testing::Values(20, 50, 2000));

class SmallHashes : public testing::Test {
 protected:
  OwnedValue make(const std::vector<std::string>& words) {
    OwnedValue value(Type::hash);
    Hash(value, limits_).set_all(std::vector<std::string_view>(words.begin(), words.end()));
    return value;
  }
  // The last of enough for their names to be shared.
  OwnedValue make_often(const std::vector<std::string>& words) {
    for (int count = 0; count < 20; ++count) make(words);
    return make(words);
  }

  EncodingLimits limits_;
};

TEST_F(SmallHashes, ANameThatRecursTakesAByteOrTwo) {
  const std::vector<std::string> words{"a_long_field_name", "x", "another_field_name", "y"};
  OwnedValue value = make_often(words);
  EXPECT_LE(value.bytes().size(), 2 + 2 * (2 + 2));
  EXPECT_EQ(content(Hash(value, limits_)), (Model{{words[0], {"x", {}}}, {words[2], {"y", {}}}}));
}

TEST_F(SmallHashes, NamesAreSharedAsSoonWhenThousandsTakeTurns) {
  constexpr std::size_t count = 7000;
  std::vector<OwnedValue> held;
  for (int round = 0; round < 8; ++round) {
    held.clear();
    for (std::size_t number = 0; number < count; ++number)
      held.push_back(make({"a name in its turn, " + std::to_string(number), "v"}));
  }
  const auto is_shared = [](const OwnedValue& value) { return value.bytes().size() <= 6; };
  EXPECT_GT(std::ranges::count_if(held, is_shared), count * 98 / 100);
}

TEST_F(SmallHashes, IntegersTakeTheBytesThatTheyNeed) {
  EXPECT_EQ(make({"7", "9", "1700000000", "-128"}).bytes().size(), 2 + (1 + 1) + (5 + 2));
  OwnedValue value = make({"007", "+1", "-0", "9223372036854775808"});
  EXPECT_EQ(content(Hash(value, limits_)), (Model{{"007", {"+1", {}}}, {"-0", {"9223372036854775808", {}}}}));
}

TEST_F(SmallHashes, NamesPastTheLimitStayPlainUntilOthersHaveGone) {
  const std::size_t used = heap::used();
  const auto name = [](std::size_t number) { return "one of many names, " + std::to_string(number); };
  std::vector<OwnedValue> held;
  for (std::size_t number = 0; number < shared_names::max_count + 10; ++number)
    held.push_back(make_often({name(number), "v"}));
  for (std::size_t number = 0; number < held.size(); ++number) {
    ASSERT_EQ(content(Hash(held[number], limits_)), (Model{{name(number), {"v", {}}}}));
    ASSERT_EQ(held[number].bytes().size() <= 6, number < shared_names::max_count) << number;
  }
  OwnedValue copy = OwnedValue::copy_of(held[5]);
  held.clear();
  for (std::size_t number = 0; number < 10; ++number)
    held.push_back(make_often({"new " + name(number), "v"}));
  EXPECT_EQ(held.back().bytes().size(), 2 + 1 + 2);
  EXPECT_EQ(content(Hash(copy, limits_)), (Model{{name(5), {"v", {}}}}));
  held.clear();
  { const OwnedValue gone = std::move(copy); }
  EXPECT_EQ(heap::used(), used);
}

TEST_F(SmallHashes, AFewLongValuesStayPackedUnderRedisNameForATable) {
  OwnedValue value = make({"a", std::string(100, 'a'), "b", "1"});
  Hash hash(value, limits_);
  EXPECT_FALSE(value.is_object());
  EXPECT_TRUE(hash.erase("a"));
  EXPECT_EQ(value.encoding(), "hashtable");

  OwnedValue timed = OwnedValue::copy_of(value);
  EXPECT_TRUE(Hash(timed, limits_).set_expiry("b", Time(Time::duration(5))));
  EXPECT_EQ(timed.encoding(), "hashtable");
  EXPECT_EQ(OwnedValue::copy_of(timed).encoding(), "hashtable");
  EXPECT_LT(timed.entry().memory(), value.entry().memory() + 100);

  hash.set({"c", std::string(9000, 'c')});
  EXPECT_TRUE(value.is_object());
  EXPECT_EQ(content(hash), (Model{{"b", {"1", {}}}, {"c", {std::string(9000, 'c'), {}}}}));
}

}  // namespace
}  // namespace aerie::store
