#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/time.h"
#include "store/keyspace/frozen.h"
#include "store/keyspace/type.h"
#include "store/memory/heap.h"
#include "store/memory/reclaimer.h"

namespace aerie::store {

// A value that is an object, and not packed bytes. It and its parts live in the heap, so that they are
// counted and compaction can move them. Derive from CollectionOf.
class Collection : public Disposable {
 public:
  // Frees a collection that its value has let go of, or leaves it to its frozen view.
  static void release(Collection* collection, Cause cause) noexcept {
    std::unique_ptr<Collection> owned(collection);
    if (collection->frozen_) return collection->frozen_->adopt(std::move(owned), cause);
    reclaim(std::move(owned));
  }

  static void* operator new(std::size_t size) { return heap::allocate(size); }
  static void operator delete(void* block, std::size_t size) noexcept { heap::release(block, size); }

  virtual Type type() const = 0;
  // Whether nothing is left, so that the key should go. A stream never says so.
  virtual bool empty() const = 0;
  // As OBJECT ENCODING answers.
  virtual std::string_view encoding() const = 0;
  // Its own bytes and its parts', without walking its items.
  std::size_t memory() const override = 0;
  bool is_frozen() const { return frozen_ != nullptr; }

  // A step of compaction: passes some parts through heap::relocate(), in at most about 50 microseconds.
  // A walk starts at 0 and is over when 0 comes back. The collection may change, or be another one, between
  // steps. A frozen one is left alone.
  std::uint64_t compact_some(std::uint64_t cursor) { return is_frozen() ? 0 : relocate_some(cursor); }

  // These two are asked only of one whose entry has_expiring_fields().
  // A time before which no field expires.
  virtual Expiry next_field_expiry() const { return std::nullopt; }
  // Removes about `limit` of the fields that expired before `now`, and gives their names. Once none is left,
  // next_field_expiry() is not before `now`.
  virtual std::vector<std::string> remove_expired_fields(Time /*now*/, std::size_t /*limit*/) { return {}; }

  virtual std::unique_ptr<Collection> clone() const = 0;
  // If compaction wants this object's own bytes, a new one that has taken over its content.
  virtual std::unique_ptr<Collection> relocated() = 0;

 protected:
  Collection() = default;
  Collection(const Collection& /*other*/) noexcept {}

 private:
  friend class Frozen;

  // See compact_some().
  virtual std::uint64_t relocate_some(std::uint64_t cursor) = 0;

  Frozen* frozen_ = nullptr;
};

// `Derived` has a copy constructor that copies deeply, and a move constructor that takes constant time.
template <class Derived, Type own_type>
class CollectionOf : public Collection {
 public:
  Type type() const final { return own_type; }
  std::unique_ptr<Collection> clone() const final {
    return std::make_unique<Derived>(static_cast<const Derived&>(*this));
  }
  std::unique_ptr<Collection> relocated() final {
    if (is_frozen() || !heap::should_move(this, sizeof(Derived))) return nullptr;
    return std::make_unique<Derived>(std::move(static_cast<Derived&>(*this)));
  }
};

// For an object that has no parts in the heap, and whose key stays until it is deleted.
template <class Derived, Type own_type>
class PlainObject : public CollectionOf<Derived, own_type> {
 public:
  bool empty() const final { return false; }
  std::size_t memory() const final { return heap::rounded(sizeof(Derived)); }
  bool dispose_some() final { return false; }

 private:
  std::uint64_t relocate_some(std::uint64_t /*cursor*/) final { return 0; }
};

}  // namespace aerie::store
