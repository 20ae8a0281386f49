#include "store/keyspace/key_handle.h"

#include <memory>

#include "base/numbers.h"

namespace aerie::store {

[[gnu::noinline]] void Slot::look_up() { entry_ = home_->table_.find(key_, hash()); }

bool Slot::is_shared() const {
  for (const Slot* slot = home_->open_slots_; slot; slot = slot->next_) {
    if (slot != this && slot->entry_ == entry_) return true;
  }
  return false;
}

[[gnu::noinline]] void Slot::make_sizes() { home_->sizes_ = std::make_unique<KeySizes>(); }

[[gnu::noinline]] bool Slot::has_other_changer() const {
  for (const Slot* slot = home_->open_slots_; slot; slot = slot->next_) {
    if (slot != this && slot->entry_ == entry_ && slot->is_changing_) return true;
  }
  return false;
}

void Slot::put_string(std::string_view text, Expiry expiry) {
  std::int64_t number = 0;
  read_integer(text, number) ? store_integer(number, expiry) : store_bytes(text, expiry);
  set_type(Type::string, false);
}

[[gnu::noinline]] void Slot::put_empty(Type type) {
  store_bytes({}, std::nullopt);
  set_type(type, false);
}

void Slot::move_to(Slot& target) {
  target.store_from(*this, expiry());
  target.entry_->set_access(entry_->access());
  erase();
}

}  // namespace aerie::store
