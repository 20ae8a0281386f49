#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "store/keyspace/database.h"
#include "store/keyspace/value.h"

namespace aerie::store {

// A handle on one key of a database, whether it exists or not. It stays right whatever other handles do to
// the key or the table. The key's bytes and the database must outlast it.
//
// This is below the engine: it knows nothing of the time, of snapshots or of who watches the key.
class KeyHandle : public Value {
 public:
  [[gnu::always_inline]] KeyHandle(Database& database, std::string_view key) {
    home_ = &database;
    key_ = key;
    entry_ = database.shared_->prefetched.take(database, key);
    if (!entry_) look_up();
    link();
  }
  KeyHandle(KeyHandle&& other) noexcept {
    home_ = other.home_;
    key_ = other.key_;
    hash_ = other.hash_;
    entry_ = other.entry_;
    is_changing_ = std::exchange(other.is_changing_, false);
    link();
  }
  ~KeyHandle() {
    if (is_changing_ && entry_ && is_only_changer()) end_change();
    (previous_ ? previous_->next_ : home_->open_handles_) = next_;
    if (next_) next_->previous_ = previous_;
  }

  Database& database() const { return *home_; }
  std::string_view key() const { return key_; }
  bool exists() const { return entry_ != nullptr; }
  // Whether another handle is on the same entry.
  bool is_shared() const;
  // Makes this handle alone see an existing key as missing.
  void hide() {
    if (is_changing_ && is_only_changer()) end_change();
    is_changing_ = false;
    entry_ = nullptr;
  }

  // Comes before any change, to keep the database's sizes() true: the key leaves them until the last handle
  // that changes it has closed.
  [[gnu::always_inline]] void begin_change() {
    if (!home_->sizes_) [[unlikely]]
      make_sizes();
    if (!std::exchange(is_changing_, true) && entry_ && is_only_changer()) home_->sizes_->remove(*entry_);
  }

  using Value::entry;
  Entry& entry() { return *entry_; }

  // These three make the key, or replace all of it.
  void put_string(std::string_view text, Expiry expiry = std::nullopt);
  void put_empty(Type type) { store_empty(type); }
  void put(OwnedValue&& value, Expiry expiry = std::nullopt) { store_from(value, expiry); }

  // The rest is for a key that exists.
  // Whether the running snapshot has it, or is not meant to.
  bool is_saved() { return entry_->mark() == saved_mark(); }
  void mark_as_saved() { entry_->set_mark(saved_mark()); }
  Expiry expiry() const { return entry_->expiry(); }
  void set_expiry(Expiry expiry) { store_expiry(expiry); }
  void erase(Cause cause = Cause::deletion) noexcept { home_->erase(entry_, hash(), cause); }
  // Gives the value and the expiry to another key, of any database, and erases this one.
  void move_to(KeyHandle& target);

 private:
  friend class Database;

  bool saved_mark() { return home_->is_by_slot() ? home_->saved_mark_for(hash()) : home_->shared_->mark; }
  void look_up();
  void link() {
    next_ = std::exchange(home_->open_handles_, this);
    if (next_) next_->previous_ = this;
  }

  bool is_only_changer() const { return (!previous_ && !next_) || !has_other_changer(); }
  bool has_other_changer() const;
  void make_sizes();
  void end_change() noexcept;

  KeyHandle* previous_ = nullptr;
  KeyHandle* next_ = nullptr;
  bool is_changing_ = false;
};

}  // namespace aerie::store
