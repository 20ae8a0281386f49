#include "store/keyspace/entry.h"

#include <algorithm>
#include <limits>
#include <new>
#include <stdexcept>

#include "base/invariant.h"
#include "store/keyspace/collection.h"
#include "store/keyspace/frozen_string.h"
#include "store/keyspace/type_descriptor.h"
#include "store/memory/heap.h"

namespace aerie::store {

Entry* Entry::allocate(std::string_view key, std::size_t size) {
  if (key.size() > std::numeric_limits<std::uint32_t>::max()) throw std::length_error("key is too long");
  auto* entry = new (heap::allocate(size)) Entry;
  auto* out = reinterpret_cast<char*>(entry + 1);
  if (key.size() < long_key) {
    entry->key_size_ = static_cast<std::uint8_t>(key.size());
  } else {
    entry->key_size_ = long_key;
    put(out, static_cast<std::uint32_t>(key.size()));
    out += sizeof(std::uint32_t);
  }
  copy_bytes(out, key);
  return entry;
}

[[gnu::noinline]] Type Entry::type_of_object() const {
  invariant(form() == Form::object, "a value whose type has no header code is an object");
  return object()->type();
}

[[gnu::noinline]] void Entry::count_references(int change) const noexcept {
  descriptor_of(type()).count_references(bytes(), change);
}

void Entry::write_expiry(Expiry expiry) {
  has_expiry_ = expiry.has_value();
  if (!expiry) return;
  char* at = payload() + payload_size_;
  const std::int64_t time = expiry->time_since_epoch().count();
  std::memcpy(at, is_near(*expiry) ? &time : &far_mark, near_size);
  if (!is_near(*expiry)) put(at + near_size, time);
}

Expiry Entry::next_due_time() const {
  const Expiry own = expiry();
  const Expiry field = has_expiring_fields() ? object()->next_field_expiry() : std::nullopt;
  return own && field ? std::min(own, field) : (own ? own : field);
}

std::size_t Entry::memory() const {
  const std::size_t own = heap::rounded(size());
  if (form() == Form::outside) return own + heap::rounded(bytes().size());
  return form() == Form::object ? own + object()->memory() : own;
}

Entry* Entry::relocate(Entry* entry) {
  if (entry->form() == Form::outside) {
    auto outside = Outside::read(entry->payload());
    outside.data = static_cast<char*>(heap::relocate(outside.data, outside.size));
    put(entry->payload(), outside.packed());
  } else if (entry->form() == Form::object) {
    if (std::unique_ptr<Collection> moved = entry->object()->relocated()) {
      const std::unique_ptr<Collection> old(entry->object());
      put(entry->payload(), moved.release());
    }
  }
  return static_cast<Entry*>(heap::relocate(entry, entry->size()));
}

void Entry::destroy(Entry* entry, Cause cause) noexcept {
  if (entry->has_references()) entry->count_references(-1);
  if (entry->form() == Form::outside) {
    FrozenString::release(Outside::read(entry->payload()), cause);
  } else if (entry->form() == Form::object) {
    Collection::release(entry->object(), cause);
  }
  heap::release(entry, entry->size());
}

}  // namespace aerie::store
