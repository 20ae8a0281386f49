#include "store/keyspace/key_handle.h"

#include <memory>

#include "base/numbers.h"

namespace aerie::store {

[[gnu::noinline]] void KeyHandle::look_up() {
  const std::uint64_t key_hash = hash();
  entry_ = home_->table_for(key_hash).find(key_, key_hash);
}

bool KeyHandle::is_shared() const {
  for (const KeyHandle* handle = home_->open_handles_; handle; handle = handle->next_) {
    if (handle != this && handle->entry_ == entry_) return true;
  }
  return false;
}

[[gnu::noinline]] void KeyHandle::make_sizes() {
  home_->sizes_ = std::make_unique<KeySizes>(home_->shared_->layout == Layout::by_slot_with_memory);
}

[[gnu::flatten]] void KeyHandle::end_change() noexcept {
  home_->sizes_->add(*entry_);
  home_->list_if_big(*entry_);
}

[[gnu::noinline]] bool KeyHandle::has_other_changer() const {
  for (const KeyHandle* handle = home_->open_handles_; handle; handle = handle->next_) {
    if (handle != this && handle->entry_ == entry_ && handle->is_changing_) return true;
  }
  return false;
}

void KeyHandle::put_string(std::string_view text, Expiry expiry) {
  std::int64_t number = 0;
  if (read_integer(text, number)) {
    store_integer(number, expiry);
  } else {
    store_bytes(text, expiry);
  }
  set_type(Type::string, false);
}

void KeyHandle::move_to(KeyHandle& target) {
  target.store_from(*this, expiry());
  target.entry_->set_access(entry_->access());
  erase();
}

}  // namespace aerie::store
