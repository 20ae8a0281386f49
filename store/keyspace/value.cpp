#include "store/keyspace/value.h"

#include <array>
#include <cstring>

#include "base/invariant.h"
#include "base/scope_guard.h"
#include "store/keyspace/database.h"
#include "store/keyspace/frozen_string.h"
#include "store/keyspace/type_descriptor.h"
#include "store/memory/heap.h"
#include "store/memory/long_copy.h"

namespace aerie::store {
namespace {

template <class Item>
std::string_view bytes_of(const Item& item) {
  return {reinterpret_cast<const char*>(&item), sizeof item};
}

Entry::Outside allocate_outside(std::size_t size) { return {static_cast<char*>(heap::allocate(size)), size}; }

}  // namespace

std::string_view Value::encoding() const {
  return is_object() ? entry_->object()->encoding() : descriptor_of(type()).packed_encoding(*this);
}

std::uint64_t Value::hash() {
  if (hash_ == 0) hash_ = home_->hash(key_);
  return hash_;
}

void Value::set_variant(bool variant) {
  if (entry_->variant() == variant) return;
  entry_->variant_ = variant;
  if (home_ && is_object()) home_->with_expiring_fields_ += variant ? 1 : -1;
}

void Value::set_type(Type type, bool variant) {
  if (entry_->type_code_ == Entry::code_of(type) && entry_->variant() == variant) return;
  const bool had_expiring_fields = entry_->has_expiring_fields();
  entry_->type_code_ = Entry::code_of(type);
  entry_->variant_ = variant;
  if (home_) home_->with_expiring_fields_ += std::size_t{entry_->has_expiring_fields()} - had_expiring_fields;
}

void Value::note_field_expiry(Time time) {
  if (home_) home_->note_field_expiry(hash(), time);
  set_variant(true);
}

void Value::prepare_to_change(std::size_t at, std::size_t count) {
  if (is_lent()) splice_by_copy(0, 0, 0);
  if (FrozenString* view = FrozenString::of(bytes())) view->before_change(at, count);
}

char* Value::splice(std::size_t at, std::size_t removed, std::size_t added) {
  const std::size_t old_size = bytes().size();
  const std::size_t size = old_size - removed + added;
  const std::size_t after = old_size - at - removed;
  if (size == old_size) return edit(at, added) + at;
  if (entry_->form() == Form::inlined && size <= Entry::largest_payload) {
    const std::size_t whole = entry_->size();
    if (heap::rounded(whole) == heap::rounded(whole - old_size + size)) {
      char* gap = entry_->payload() + at;
      std::memmove(gap + added, gap + removed, after + Entry::expiry_size(entry_->expiry()));
      entry_->payload_size_ = static_cast<std::uint8_t>(size);
      return gap;
    }
  } else if (entry_->form() == Form::outside && size > Entry::largest_payload && !is_lent() &&
             heap::rounded(size) >= heap::rounded(old_size)) {
    char* block = edit(at, old_size - at);
    FrozenString* view = FrozenString::of(bytes());
    block = static_cast<char*>(heap::resize(block, old_size, size));
    if (view) view->note_move(block);
    std::memmove(block + at + added, block + at + removed, after);
    put(entry_->payload(), Entry::Outside{block, size}.packed());
    return block + at;
  }
  return splice_by_copy(at, removed, added);
}

char* Value::splice_by_copy(std::size_t at, std::size_t removed, std::size_t added) {
  const std::string_view old = bytes();
  const std::size_t size = old.size() - removed + added;
  const auto copy_around_gap = [&](char* to) {
    copy_bytes(to, old.substr(0, at));
    copy_bytes(to + at + added, old.substr(at + removed));
  };
  if (size <= Entry::largest_payload) {
    std::array<char, Entry::largest_payload> payload;
    copy_around_gap(payload.data());
    replace(Form::inlined, {payload.data(), size}, entry_->expiry());
    return data() + at;
  }
  const Entry::Outside block = allocate_outside(size);
  copy_around_gap(block.data);
  adopt(block, entry_->expiry());
  return block.data + at;
}

// The block is freed if that fails.
void Value::adopt(Entry::Outside block, Expiry expiry) {
  ScopeGuard free_block([&] { heap::release(block.data, block.size); });
  replace(Form::outside, bytes_of(block.packed()), expiry);
  free_block.dismiss();
}

// While store() replaces the content, the entry passes for a plain string.
template <class Store>
[[gnu::noinline]] void Value::drop_references_and(Store store) {
  const std::uint8_t code = entry_->type_code_;
  const Type kept_type = type();
  entry_->count_references(-1);
  entry_->type_code_ = Entry::code_of(Type::string);
  ScopeGuard undo([&] {
    entry_->type_code_ = code;
    entry_->count_references(1);
  });
  store();
  undo.dismiss();
  entry_->type_code_ = Entry::code_of(kept_type);
}

void Value::copy_type_of(const Entry& source) {
  set_type(source.type(), source.variant());
  entry_->type_code_ = source.type_code_;
}

void Value::assign_compressed(std::string_view bytes) {
  assign(bytes);
  entry_->type_code_ = Entry::compressed_string;
  entry_->variant_ = false;
  entry_->count_references(1);
}

void Value::store_object(std::unique_ptr<Collection> object, Expiry expiry) {
  if (entry_ && entry_->has_references())
    return drop_references_and([&] { store_object(std::move(object), expiry); });
  const Collection* address = object.get();
  replace(Form::object, bytes_of(address), expiry);
  static_cast<void>(object.release());
}

void Value::assign(std::unique_ptr<Collection> object) { store_object(std::move(object), entry_->expiry()); }

[[gnu::noinline]] void Value::store_empty(Type type) {
  if (has_header_code(type)) {
    store_bytes({}, std::nullopt);
  } else {
    std::unique_ptr<Collection> object = descriptor_of(type).make_empty();
    invariant(object && object->type() == type,
              "a type with no header code is an ObjectType of its own object");
    store_object(std::move(object), std::nullopt);
  }
  set_type(type, false);
}

// Most writes leave the entry's shape as it was.
[[gnu::always_inline]] inline void Value::store_inside(std::string_view bytes, Expiry expiry) {
  const bool fits =
      entry_ && entry_->form() == Form::inlined && entry_->payload_size_ == bytes.size() && !bytes.empty();
  if (!fits || expiry || entry_->has_expiry()) return replace(Form::inlined, bytes, expiry);
  std::memmove(entry_->payload(), bytes.data(), bytes.size());
}

void Value::store_bytes(std::string_view bytes, Expiry expiry) {
  if (entry_ && entry_->has_references()) [[unlikely]]
    return drop_references_and([this, bytes, expiry] { store_bytes(bytes, expiry); });
  if (bytes.size() <= Entry::largest_payload) return store_inside(bytes, expiry);
  if (entry_ && entry_->form() == Form::outside && !is_lent() && !FrozenString::of(entry_->bytes()) &&
      heap::rounded(entry_->bytes().size()) == heap::rounded(bytes.size())) {
    const Entry::Outside reused{data(), bytes.size()};
    write(Form::outside, bytes_of(reused.packed()), expiry);
    copy_value(reused.data, bytes);
    return;
  }
  const Entry::Outside block = allocate_outside(bytes.size());
  copy_value(block.data, bytes);
  adopt(block, expiry);
}

void Value::store_integer(std::int64_t number, Expiry expiry) {
  const std::size_t width = width_of(number);
  if (entry_ && !expiry && !entry_->has_expiry() && entry_->holds_integer_of(width))
    return entry_->set_integer(number);
  if (entry_ && entry_->has_references())
    return drop_references_and([this, number, expiry] { store_integer(number, expiry); });
  replace(Form::integer, bytes_of(number).substr(0, width), expiry);
}

void Value::store_expiry(Expiry expiry) {
  write(entry_->form(), {entry_->payload(), entry_->payload_size_}, expiry);
}

void Value::store_from(Value& source, Expiry expiry) {
  Entry& from = *source.entry_;
  if (from.has_expiring_fields() && home_) {
    if (const Expiry due = from.object()->next_field_expiry()) {
      // An empty table has nowhere to keep a due time.
      if (!entry_) replace(Form::inlined, {}, std::nullopt);
      home_->note_field_expiry(hash(), *due);
    }
  }
  const auto take_payload = [&] { replace(from.form(), {from.payload(), from.payload_size_}, expiry); };
  if (entry_ && entry_->has_references()) {
    drop_references_and(take_payload);
  } else {
    take_payload();
  }
  copy_type_of(from);
  // What the payload points to has a new owner. The payload's own bytes stay, so nothing is allocated.
  source.set_type(Type::string, false);
  from.form_ = static_cast<std::uint8_t>(Form::inlined);
}

void Value::store_copy_of(const Value& source) {
  if (source.is_object()) {
    assign(source.entry_->object()->clone());
  } else if (source.is_integer()) {
    assign(source.integer());
  } else {
    assign(source.bytes());
  }
  copy_type_of(*source.entry_);
  if (entry_->has_references()) entry_->count_references(1);
}

// Writes the payload, and frees what the old one pointed to.
[[gnu::noinline]] void Value::replace(Form form, std::string_view payload, Expiry expiry) {
  const Form old_form = entry_ ? entry_->form() : Form::inlined;
  const Cause cause = payload.empty() ? Cause::deletion : Cause::change;
  if (old_form == Form::outside) {
    const auto old = Entry::Outside::read(entry_->payload());
    write(form, payload, expiry);
    FrozenString::release(old, cause);
  } else if (old_form == Form::object) {
    Collection* old = entry_->object();
    write(form, payload, expiry);
    Collection::release(old, cause);
  } else {
    write(form, payload, expiry);
  }
  // The variant means one thing for bytes and another for an object.
  if ((old_form == Form::object) != (form == Form::object) && entry_->variant()) [[unlikely]] {
    entry_->variant_ = false;
    if (home_ && old_form == Form::object) --home_->with_expiring_fields_;
  }
}

void Value::write(Form form, std::string_view payload, Expiry expiry) {
  const Expiry old_expiry = entry_ ? entry_->expiry() : std::nullopt;
  const std::size_t head = Entry::head_size(key_.size());
  const std::size_t size = head + payload.size() + Entry::expiry_size(expiry);
  // A later time needs no note: the walk that comes for the earlier one takes it.
  if (home_ && entry_ && expiry && (!old_expiry || *expiry < *old_expiry))
    home_->note_expiry(hash(), *expiry);

  const std::size_t old_size = entry_ ? head + entry_->payload_size_ + Entry::expiry_size(old_expiry) : 0;
  if (size == old_size || (entry_ && heap::rounded(size) == heap::rounded(old_size))) {
    if (!payload.empty()) std::memmove(entry_->payload(), payload.data(), payload.size());
    entry_->form_ = static_cast<std::uint8_t>(form);
    entry_->payload_size_ = static_cast<std::uint8_t>(payload.size());
    entry_->write_expiry(expiry);
  } else {
    move_to_new_entry(size, form, payload, expiry);
  }
  if (home_ && (expiry || old_expiry)) home_->count_expiry(old_expiry, expiry);
}

void Value::move_to_new_entry(std::size_t size, Form form, std::string_view payload, Expiry expiry) {
  Entry* const old = entry_;
  Entry* const entry = Entry::allocate(key_, size);
  if (old) *entry = *old;
  entry->form_ = static_cast<std::uint8_t>(form);
  entry->payload_size_ = static_cast<std::uint8_t>(payload.size());
  copy_bytes(entry->payload(), payload);
  entry->write_expiry(expiry);
  if (!home_) {
    entry_ = entry;
  } else if (old) {
    home_->replace(old, entry, hash());
  } else {
    home_->insert(entry, hash());
  }
  if (old) heap::release(old, old->size());
}

OwnedValue OwnedValue::copy_of(const Value& source) {
  OwnedValue copy(Type::string);
  copy.store_copy_of(source);
  return copy;
}

}  // namespace aerie::store
