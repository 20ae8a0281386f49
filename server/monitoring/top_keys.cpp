#include "server/monitoring/top_keys.h"

#include <algorithm>
#include <functional>

namespace aerie {

TopKeys::TopKeys(const Dataset& dataset, std::size_t count) : dataset_(dataset), count_(count) {
  constexpr std::size_t lookahead = 8;
  const std::vector<store::ListedKey> listed = dataset.big_keys();
  for (std::size_t at = 0; at < listed.size(); ++at) {
    const store::ListedKey& ahead = listed[(at + lookahead) % listed.size()];
    dataset.database(ahead.db).prefetch_by_hash(ahead.hash);
    const auto [db, hash] = listed[at];
    if (const store::Entry* entry = dataset.database(db).find_by_hash(hash))
      found_.push_back({db, entry, entry->memory()});
  }
  add_unlisted_keys(entry_fee());
  const std::size_t fee = std::max(entry_fee(), store::BigKeys::lowest_floor);
  std::erase_if(to_relist_, [&](int db) { return dataset.database(db).unlisted_bytes_at_most() <= fee; });
}

std::size_t TopKeys::entry_fee() {
  if (found_.size() < count_) return 0;
  const auto last = found_.begin() + static_cast<std::ptrdiff_t>(count_ - 1);
  std::ranges::nth_element(found_, last, std::greater(), &Key::bytes);
  return last->bytes;
}

// This settles it where there are few keys, and where many are as big as the floor.
void TopKeys::add_unlisted_keys(std::size_t fee) {
  // Buckets count too, since they may be empty.
  std::ptrdiff_t visits_left = 3000;
  std::vector<const store::Entry*> listed;
  listed.reserve(found_.size());
  for (const Key& key : found_) listed.push_back(key.entry);
  std::ranges::sort(listed);
  for (int db = 0; db < dataset_.database_count(); ++db) {
    const store::Database& database = dataset_.database(db);
    if (database.size() == 0 || database.unlisted_bytes_at_most() <= fee) continue;
    bool has_seen_all = false;
    for (store::Cursor cursor = 0; visits_left > 0 && !has_seen_all; --visits_left) {
      cursor = database.scan(cursor, [&](const store::Entry& entry) {
        --visits_left;
        if (!std::ranges::binary_search(listed, &entry)) found_.push_back({db, &entry, entry.memory()});
      });
      has_seen_all = cursor == 0;
    }
    if (!has_seen_all) to_relist_.push_back(db);
  }
}

std::vector<TopKeys::Key> TopKeys::keys(const KeyFilter& is_shown) {
  std::vector<Key> chosen;
  std::ranges::make_heap(found_, {}, &Key::bytes);
  for (auto end = found_.end(); end != found_.begin() && chosen.size() < count_; --end) {
    const Key key = found_.front();
    std::ranges::pop_heap(found_.begin(), end, {}, &Key::bytes);
    const std::string_view name = key.entry->key();
    if (!key.entry->expired_by(dataset_.now()) && !dataset_.database(key.db).hides(name) &&
        is_shown(key.db, name))
      chosen.push_back(key);
  }
  return chosen;
}

}  // namespace aerie
