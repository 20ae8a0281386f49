#include "store/keyspace/keyspace.h"

#include <unordered_map>

namespace aerie::store {

std::vector<ListedKey> Keyspace::big_keys() const {
  std::unordered_map<const Database*, int> numbers;
  for (int db = 0; db < count(); ++db) {
    if ((*this)[db].has_listed_keys()) numbers.emplace(&(*this)[db], db);
  }
  std::vector<ListedKey> keys;
  for (const BigKeys::Member& member : shared_.big_keys.members()) {
    if (const auto found = numbers.find(member.database); found != numbers.end())
      keys.push_back({found->second, member.hash});
  }
  return keys;
}

}  // namespace aerie::store
