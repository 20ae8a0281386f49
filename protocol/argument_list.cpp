#include "protocol/argument_list.h"

#include <algorithm>

namespace aerie::protocol {

void ArgumentList::grow(std::size_t count) { slots_.resize(std::max(size_ + count, 2 * slots_.size())); }

void ArgumentList::adopt(std::vector<std::string> words) {
  std::string_view* slots = reserve_tail(words.size());
  const auto& kept = words_.emplace_back(std::move(words));
  std::copy(kept.begin(), kept.end(), slots);
  size_ += kept.size();
}

void ArgumentList::release() {
  words_.clear();
  if (slots_.size() > kept_slots) slots_ = std::vector<std::string_view>();
}

}  // namespace aerie::protocol
