#pragma once

#include <cstddef>
#include <vector>

#include "server/data/dataset.h"
#include "server/monitoring/key_filter.h"

namespace aerie {

// The biggest keys, from the store's list of them. It holds pointers to entries, so it must not outlast the
// next change.
class TopKeys {
 public:
  static constexpr std::size_t max_count = 1000;

  struct Key {
    int db;
    const store::Entry* entry;
    std::size_t bytes;
  };

  TopKeys(const Dataset& dataset, std::size_t count);

  // Biggest first.
  std::vector<Key> keys(const KeyFilter& is_shown);
  // Those of which so many listed keys have gone that an unlisted one may belong in the answer.
  const std::vector<int>& databases_to_relist() const { return to_relist_; }

 private:
  // What a key needs to be in the answer.
  std::size_t entry_fee();
  void add_unlisted_keys(std::size_t fee);

  const Dataset& dataset_;
  std::size_t count_;
  std::vector<Key> found_;
  std::vector<int> to_relist_;
};

}  // namespace aerie
