#include "store/types/hash/expiry_queue.h"

#include <algorithm>

#include "store/memory/tidying.h"

namespace aerie::store {

std::size_t FieldQueue::count_below(std::size_t place, Time time, std::size_t maximum) const {
  if (maximum == 0 || place >= size_ || items_[place].time >= time) return 0;
  std::size_t count = 1;
  for (std::size_t child = 1; child <= children; ++child)
    count += count_below(place * children + child, time, maximum - count);
  return count;
}

void FieldQueue::make_room() {
  if (size_ == items_.size()) items_.resize(size_ + size_ / 4 + children);
}

void FieldQueue::erase(std::size_t place) noexcept {
  if (place != --size_) settle(place, items_[size_]);
  if (size_ > items_.size() / 2) return;
  if_memory_allows([&] { items_.resize(size_ + size_ / 4); });
}

void FieldQueue::note_move(FieldNode& node) {
  if (const auto place = node.record().stamp) items_[*place].node = &node;
}

// Moves the hole at `place` up or down to where `item` belongs.
void FieldQueue::settle(std::size_t place, Item item) {
  latest_ = std::max(latest_, item.time);
  while (place > 0 && item.time < items_[(place - 1) / children].time) {
    store(place, items_[(place - 1) / children]);
    place = (place - 1) / children;
  }
  for (std::size_t first = place * children + 1; first < size_; first = place * children + 1) {
    const Item* minimum =
        std::min_element(items_.data() + first, items_.data() + std::min(first + children, size_),
                         [](const Item& a, const Item& b) { return a.time < b.time; });
    if (minimum->time >= item.time) break;
    store(place, *minimum);
    place = static_cast<std::size_t>(minimum - items_.data());
  }
  store(place, item);
}

void FieldQueue::store(std::size_t place, Item item) {
  items_[place] = item;
  item.node->set_stamp(place);
}

}  // namespace aerie::store
