#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "store/keyspace/collection.h"
#include "store/keyspace/entry.h"

namespace aerie::store {

class Database;

// A handle on one value, through which its type reads and changes it. The value is bytes (a string, or a
// packed collection), an integer, or a Collection. A change may move the entry: the handle follows, but views
// and pointers into the bytes end. A change that throws has changed nothing.
class Value {
 public:
  Value(const Value&) = delete;
  Value& operator=(const Value&) = delete;

  const Entry& entry() const { return *entry_; }
  Type type() const { return entry_->type(); }
  bool is_integer() const { return entry_->form() == Form::integer; }
  bool is_object() const { return entry_->form() == Form::object; }
  bool is_compressed() const { return entry_->is_compressed(); }
  // Whether this is a collection with nothing left in it. A packed one then has no bytes.
  bool is_empty_collection() const {
    return is_object() ? entry_->object()->empty() : !entry_->is(Type::string) && bytes().empty();
  }
  // As OBJECT ENCODING answers.
  std::string_view encoding() const;

  // See Entry::variant(). The changes below leave it alone, unless bytes become an object or the reverse.
  bool variant() const { return entry_->variant(); }
  void set_variant(bool variant);

  std::string_view bytes() const { return entry_->bytes(); }
  // For changing them in place.
  char* data() { return edit(0, bytes().size()); }
  // The same, if only the `count` bytes at `at` are to change. It too gives the address of the first byte.
  char* edit(std::size_t at, std::size_t count) {
    if (can_be_lent()) [[unlikely]]
      prepare_to_change(at, count);
    return const_cast<char*>(bytes().data());
  }
  // Many bytes can be lent instead of copied: they stay as they are for as long as the loan lives, whatever
  // becomes of the value.
  bool can_be_lent() const {
    return entry_->form() == Form::outside && bytes().size() > heap::largest_movable && !is_compressed();
  }
  std::shared_ptr<const void> lend() const { return heap::pin(bytes().data()); }
  // Replaces `removed` bytes at `at` by `added` uninitialised ones, and gives their address. Growing step by
  // step takes amortised constant time, beside shifting what follows.
  char* splice(std::size_t at, std::size_t removed, std::size_t added);

  std::int64_t integer() const { return entry_->integer(); }

  template <class Derived>
  Derived& object() {
    return static_cast<Derived&>(*entry_->object());
  }
  template <class Derived>
  const Derived& object() const {
    return static_cast<const Derived&>(*entry_->object());
  }

  // These replace the content, whatever its form. `bytes` may be a part of the old content.
  void assign(std::string_view bytes) { store_bytes(bytes, entry_->expiry()); }
  void assign(std::int64_t number) { store_integer(number, entry_->expiry()); }
  void assign(std::unique_ptr<Collection> object);
  // For a string.
  void assign_compressed(std::string_view bytes);

  // For an object: says that one of its fields expires at `time`.
  void note_field_expiry(Time time);

 protected:
  Value() = default;
  ~Value() = default;

  void store_bytes(std::string_view bytes, Expiry expiry);
  void store_integer(std::int64_t number, Expiry expiry);
  void store_object(std::unique_ptr<Collection> object, Expiry expiry);
  void store_empty(Type type);
  void store_expiry(Expiry expiry);
  void set_type(Type type, bool variant);
  // Takes over the content of `source`, which is left empty.
  void store_from(Value& source, Expiry expiry);
  void store_copy_of(const Value& source);
  // Of the key, in its database's table.
  std::uint64_t hash();

  Entry* entry_ = nullptr;
  // Null for a value that belongs to no key.
  Database* home_ = nullptr;
  std::string_view key_;
  // Zero until hash() has been needed.
  std::uint64_t hash_ = 0;

 private:
  bool is_lent() const { return can_be_lent() && heap::is_pinned(bytes().data()); }
  void prepare_to_change(std::size_t at, std::size_t count);
  template <class Store>
  void drop_references_and(Store store);
  void copy_type_of(const Entry& source);
  void store_inside(std::string_view bytes, Expiry expiry);
  void adopt(Entry::Outside block, Expiry expiry);
  void replace(Form form, std::string_view payload, Expiry expiry);
  void write(Form form, std::string_view payload, Expiry expiry);
  void move_to_new_entry(std::size_t size, Form form, std::string_view payload, Expiry expiry);
  char* splice_by_copy(std::size_t at, std::size_t removed, std::size_t added);
};

// A handle for reading an entry that a walk has met. Declare it const.
class ReadOnlyValue : public Value {
 public:
  explicit ReadOnlyValue(const Entry& entry) { entry_ = const_cast<Entry*>(&entry); }
};

// A value that belongs to no key: one being built, or on its way from one key to another.
class OwnedValue : public Value {
 public:
  // An empty one.
  explicit OwnedValue(Type type) { store_empty(type); }
  OwnedValue(OwnedValue&& other) noexcept { entry_ = std::exchange(other.entry_, nullptr); }
  OwnedValue& operator=(OwnedValue&& other) noexcept {
    std::swap(entry_, other.entry_);
    return *this;
  }
  ~OwnedValue() {
    if (entry_) Entry::destroy(entry_);
  }

  static OwnedValue copy_of(const Value& source);
};

}  // namespace aerie::store
