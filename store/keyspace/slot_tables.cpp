#include "store/keyspace/slot_tables.h"

#include "store/memory/heap.h"

namespace aerie::store {
namespace {

constexpr std::size_t fixed_memory = sizeof(SlotTables) + slot_count * sizeof(Table<Entry>);

}  // namespace

SlotTables::SlotTables(std::uint64_t seed) {
  tables_.reserve(slot_count);
  while (tables_.size() < slot_count) tables_.emplace_back(seed);
  heap::count_foreign(fixed_memory);
}

SlotTables::~SlotTables() { heap::count_foreign(-static_cast<std::ptrdiff_t>(fixed_memory)); }

std::size_t SlotTables::memory() const {
  std::size_t bytes = 0;
  for (const Slot slot : occupied_) bytes += tables_[slot].memory();
  return bytes;
}

std::size_t SlotTables::size_of(const SlotSet& slots) const {
  std::size_t keys = 0;
  for (const Slot slot : slots) keys += tables_[slot].size();
  return keys;
}

void SlotTables::hide(const SlotSet& slots) {
  if (slots == hidden_) return;
  may_be_volatile = (may_be_volatile | (hidden_ & occupied_)) - slots;
  hidden_ = slots;
  recount();
}

const Entry* SlotTables::random(Random& random) const {
  if (visible_size_ == 0) return nullptr;
  std::size_t rank = random.below(visible_size_);
  std::size_t group = 0;
  while (rank >= group_sizes_[group]) rank -= group_sizes_[group++];
  std::size_t slot = visible_.next(group * slots_per_group);
  for (; rank >= tables_[slot].size(); slot = visible_.next(slot + 1)) rank -= tables_[slot].size();
  return tables_[slot].random(random);
}

void SlotTables::count_insertion(Slot slot) {
  ++size_;
  occupied_.insert(slot);
  if (hidden_.contains(slot)) return;
  ++visible_size_;
  ++group_sizes_[slot / slots_per_group];
  visible_.insert(slot);
}

void SlotTables::count_removal(Slot slot) {
  --size_;
  if (tables_[slot].empty()) {
    occupied_.erase(slot);
    visible_.erase(slot);
  }
  if (hidden_.contains(slot)) return;
  --visible_size_;
  --group_sizes_[slot / slots_per_group];
}

void SlotTables::move_to(SlotTables& other, const SlotSet& slots) {
  other.occupied_ = occupied_ & slots;
  for (const Slot slot : other.occupied_) other.tables_[slot] = std::move(tables_[slot]);
  other.flipped_marks = flipped_marks;
  other.recount();
  occupied_ = occupied_ - slots;
  may_be_volatile = may_be_volatile - slots;
  recount();
}

void SlotTables::recount() {
  visible_ = occupied_ - hidden_;
  size_ = visible_size_ = 0;
  group_sizes_ = {};
  for (const Slot slot : occupied_) {
    const std::size_t keys = tables_[slot].size();
    size_ += keys;
    if (hidden_.contains(slot)) continue;
    visible_size_ += keys;
    group_sizes_[slot / slots_per_group] += keys;
  }
}

}  // namespace aerie::store
