#include "server/monitoring/heavy_keys.h"

#include <algorithm>
#include <functional>

#include "store/table/directory.h"

namespace aerie {

void HeavyKeys::add(int db, std::string_view name, std::uint64_t amount) {
  if (name.size() > max_key_length) return;
  const std::uint64_t hash = store::hash_bytes(name, seed_);
  const auto tag = static_cast<std::uint32_t>(hash >> 32) | 1;
  const std::size_t first = hash % (slots / ways) * ways;
  std::size_t lightest = first;
  for (std::size_t slot = first; slot < first + ways; ++slot) {
    Key& key = keys_[slot];
    if (tags_[slot] == tag && key.name == name) {
      key.db = db;
      key.sum += amount;
      return;
    }
    if (key.sum < keys_[lightest].sum) lightest = slot;
  }
  Key& key = keys_[lightest];
  if (key.sum >= amount && tags_[lightest] != 0) {
    key.sum -= amount;
    return;
  }
  key.name.assign(name);
  key.db = db;
  key.sum = amount - key.sum;
  tags_[lightest] = tag;
}

std::vector<const HeavyKeys::Key*> HeavyKeys::heaviest(std::size_t count, const KeyFilter& is_shown) const {
  std::vector<const Key*> found;
  for (const Key& key : keys_) {
    if (key.sum > 0 && is_shown(key.db, key.name)) found.push_back(&key);
  }
  count = std::min(count, found.size());
  std::ranges::partial_sort(found, found.begin() + static_cast<std::ptrdiff_t>(count), std::greater(),
                            &Key::sum);
  found.resize(count);
  return found;
}

}  // namespace aerie
