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

  void change(Hash hash) {
    const std::string name = std::to_string(random_.below(GetParam()));
    const std::string value = random_.bytes(random_.one_in(30) ? 245 + random_.below(60) : random_.below(20));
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
    ASSERT_EQ(hash.get(name),
              model_.contains(name) ? std::optional<std::string_view>(model_[name].first) : std::nullopt);
  }

  void check_hiding(Value& value) {
    const Time now = any_time();
    const Model live = live_at(now);
    const Hash hash(value, limits_, now);
    ASSERT_EQ(content(hash), live);
    ASSERT_EQ(hash.size(), live.size());
    const auto name = hash.random_name(picks_);
    ASSERT_TRUE(name ? live.contains(std::string(*name)) : live.empty());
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
      ASSERT_TRUE(value.variant() || live_at(Time::max()) == model_);
      if (random_.one_in(2)) value = OwnedValue::copy_of(value);
      if (value.is_object()) relocate_all(*value.entry().object());
      ASSERT_NO_FATAL_FAILURE(check_hiding(value));
      if (value.variant()) expire(*value.entry().object());
      ASSERT_EQ(content(Hash(value, limits_)), model_);
    }
  }
  reclaim_all();
  EXPECT_EQ(heap::used(), used);
}

INSTANTIATE_TEST_SUITE_P(Names, HashModel, testing::Values(20, 50, 2000));

}  // namespace
}  // namespace aerie::store
