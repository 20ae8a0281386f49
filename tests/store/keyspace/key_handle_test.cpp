#include "store/keyspace/key_handle.h"

#include <gtest/gtest.h>

#include <array>
#include <limits>
#include <map>
#include <string>

#include "store/keyspace/keyspace.h"
#include "store/types/string/string.h"
#include "tests/support/random.h"

namespace aerie::store {
namespace {

using namespace std::chrono_literals;

class KeyHandles : public testing::Test {
 protected:
  static std::string text_of(KeyHandle& handle) {
    TextBuffer buffer;
    return std::string(String(handle, {}).text(buffer));
  }
  std::string any_text() {
    if (random.one_in(4)) return std::to_string(static_cast<std::int64_t>(random.next()) >> random.below(64));
    return random.bytes(random.below(random.one_in(20) ? 20'000 : 300));
  }
  Expiry any_expiry() {
    if (random.one_in(2)) return std::nullopt;
    return Time(Time::duration(static_cast<std::int64_t>(random.next() >> (1 + random.below(30)))));
  }

  test::Random random{4};
  Keyspace keyspace{2, Time(1000s)};
  Database& database = keyspace[0];
};

TEST_F(KeyHandles, FollowAModelThroughEveryFormOfEntry) {
  struct Item {
    std::string text;
    Expiry expiry;
  };
  const std::array<std::string, 6> keys{
      "", "a", "sixteen-byte-key", std::string(254, 'k'), std::string(255, 'k'), std::string(70'000, 'k')};
  const std::size_t before = heap::used();
  std::map<std::string, Item> model;
  for (int step = 0; step < 20'000; ++step) {
    const std::string& key = random.pick(keys);
    KeyHandle handle(database, key);
    KeyHandle second(database, key);
    const std::size_t action = handle.exists() ? random.below(6) : 0;
    Item& item = model[key];
    if (action == 0) {
      item = {any_text(), any_expiry()};
      handle.put_string(item.text, item.expiry);
    } else if (action == 1) {
      handle.set_expiry(item.expiry = any_expiry());
    } else if (action == 2) {
      handle.erase();
      model.erase(key);
    } else if (const std::string& other = random.pick(keys); action == 3 && other != key) {
      KeyHandle target(database, other);
      handle.move_to(target);
      model[other] = item;
      model.erase(key);
    } else {
      const std::size_t at = random.below(item.text.size() + 1);
      const std::size_t removed = random.below(item.text.size() - at + 1);
      const std::string added = random.bytes(random.below(random.one_in(2) ? 4 : 300));
      copy_bytes(String(handle, {}).splice(at, removed, added.size()), added);
      item.text.replace(at, removed, added);
    }
    ASSERT_EQ(second.exists(), model.contains(key));
    ASSERT_EQ(database.size(), model.size());
    if (!second.exists()) continue;
    ASSERT_EQ(text_of(second), model[key].text);
    ASSERT_EQ(second.expiry(), model[key].expiry);
  }
  std::size_t with_expiry = 0;
  for (const auto& [key, item] : model) with_expiry += item.expiry.has_value();
  EXPECT_EQ(database.with_expiry(), with_expiry);
  keyspace.exchange(0);
  EXPECT_EQ(heap::used(), before);
}

TEST_F(KeyHandles, AnEntryIsItsKeyItsValueAndSixBytes) {
  KeyHandle handle(database, "sixteen-byte-key");
  handle.put_string(std::string(32, 'v'));
  EXPECT_EQ(handle.entry().size(), 6 + 16 + 32);
  handle.put_string("123456", Time(2000s));
  EXPECT_EQ(handle.entry().size(), 6 + 16 + 3 + 6);
}

TEST_F(KeyHandles, AHandleStaysRightWhileTheTableSplits) {
  KeyHandle kept(database, "kept");
  kept.put_string("before");
  for (int number = 0; number < 5000; ++number) {
    const std::string key = std::to_string(number);
    KeyHandle(database, key).put_string("x");
  }
  kept.put_string(std::string(100, 'a'));
  KeyHandle again(database, "kept");
  EXPECT_EQ(text_of(again), std::string(100, 'a'));
}

TEST_F(KeyHandles, ANumberIsOverwrittenInPlaceAtEveryWidth) {
  for (const std::string key : {"", "k", "sixteen-byte-key"}) {
    KeyHandle handle(database, key);
    for (int shift = 0; shift < 64; ++shift) {
      for (int round = 0; round < 8; ++round) {
        const std::string text = std::to_string(static_cast<std::int64_t>(random.next()) >> shift);
        handle.put_string(text);
        ASSERT_EQ(text_of(handle), text);
        ASSERT_EQ(handle.entry().key(), key);
      }
    }
  }
}

class PrefetchedKeys : public KeyHandles {
 protected:
  PrefetchedKeys() {
    KeyHandle(database, "a").put_string("of a");
    KeyHandle(database, "b").put_string("of b");
    for (Entry*& entry : keyspace.shared().prefetched.renew(database, 8))
      entry = const_cast<Entry*>(database.find("a"));
  }
  static std::string text_at(Database& where, std::string_view key) {
    KeyHandle handle(where, key);
    return handle.exists() ? text_of(handle) : "missing";
  }
};

TEST_F(PrefetchedKeys, ALeadCountsOnlyForItsOwnKeyAndDatabase) {
  EXPECT_EQ(text_at(database, "a"), "of a");
  EXPECT_EQ(text_at(database, "b"), "of b");
  EXPECT_EQ(text_at(database, "c"), "missing");
  EXPECT_EQ(text_at(keyspace[1], "a"), "missing");
}

TEST_F(PrefetchedKeys, AnErasedKeyIsNotFound) {
  KeyHandle(database, "a").erase();
  EXPECT_EQ(text_at(database, "a"), "missing");
}

TEST_F(PrefetchedKeys, AnEntryThatHasGrownIsFoundInItsNewPlace) {
  KeyHandle(database, "a").put_string(std::string(100, 'x'));
  EXPECT_EQ(text_at(database, "a"), std::string(100, 'x'));
}

TEST_F(PrefetchedKeys, NoneOutlivesItsDatabase) {
  keyspace.exchange(0);
  keyspace.exchange(0);  // This one may well have the first one's address.
  EXPECT_EQ(text_at(keyspace[0], "a"), "missing");
}

TEST_F(KeyHandles, TheMeanTimeToLiveIsExact) {
  KeyHandle(database, "a").put_string("x", Time(1010s));
  KeyHandle(database, "b").put_string("x", Time(1030s));
  KeyHandle(database, "c").put_string("x");
  EXPECT_EQ(database.mean_time_to_live(Time(1000s)), 20s);
}

}  // namespace
}  // namespace aerie::store
