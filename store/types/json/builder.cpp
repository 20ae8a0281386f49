#include "store/types/json/builder.h"

#include <algorithm>
#include <utility>

#include "store/types/json/containers.h"
#include "store/types/json/limits.h"

namespace aerie::store::json {

void Builder::add_null() {
  buffer_ += static_cast<char>(tag::null);
  note_slot();
}

void Builder::add_boolean(bool value) {
  buffer_ += static_cast<char>(value ? tag::true_value : tag::false_value);
  note_slot();
}

void Builder::add_number(Number value) {
  buffer_ += PackedNumber(value).ref().bytes();
  note_slot();
}

void Builder::add_string(std::string_view text) {
  if (!fits_packed(text.size())) return add_link(Fragment::string(text));
  append_string(buffer_, text);
  note_slot();
}

void Builder::add_name(std::string_view name) {
  if (!fits_packed(name.size())) return add_string(name);
  Open& object = open_.back();
  const std::uint64_t hash = hash_name(name);
  const std::size_t bit = hash % object.seen_names.size();
  // Only a tree deals with duplicates.
  if (object.seen_names[bit] && has_buffered_name(object, name)) flush(object);
  object.seen_names[bit] = true;
  append_name(buffer_, name, hash);
  note_slot();
}

void Builder::open(Kind kind) {
  if (open_.size() == max_depth) throw Refusal("ERR recursion limit exceeded");
  if (open_.empty()) {
    open_.reserve(4);
    buffer_.reserve(max_packed_size / 2 - 1);
  }
  open_.push_back({kind, buffer_.size()});
  buffer_.append(container_header_size, '\0');
  result_.depth = std::max(result_.depth, open_.size());
}

void Builder::close() {
  Open& container = open_.back();
  if (container.tree.empty()) {
    put_container_header(&buffer_[container.start], container.kind, buffer_.size() - container.start,
                         container.buffered_slots / (container.kind == Kind::object ? 2 : 1));
    open_.pop_back();
    return note_slot();
  }
  flush(container);
  Fragment tree = std::move(container.tree);
  buffer_.resize(container.start);
  open_.pop_back();
  add_link(std::move(tree));
}

BuiltValue Builder::finish() {
  if (result_.fragment.empty()) result_.fragment = Fragment(std::move(buffer_));
  return std::move(result_);
}

std::string_view Builder::buffered(const Open& container) const {
  return std::string_view(buffer_).substr(container.start + container_header_size);
}

bool Builder::has_buffered_name(const Open& object, std::string_view name) const {
  Ref slot(buffered(object).data());
  for (std::size_t left = object.buffered_slots; left > 0; left -= 2, slot = skip(slot, 2)) {
    if (same_bytes(slot.text(), name)) return true;
  }
  return false;
}

void Builder::note_slot() {
  if (open_.empty()) return;
  Open& container = open_.back();
  ++container.buffered_slots;
  const bool must_flush = container.kind == Kind::array
                              ? container.buffered_slots > max_packed_length
                              : container.buffered_slots > 2 * max_packed_length || !container.tree.empty();
  if (must_flush || buffer_.size() - container.start > max_packed_size) flush(container);
}

void Builder::add_link(Fragment link) {
  if (open_.empty()) {
    result_.fragment = std::move(link);
    return;
  }
  flush(open_.back());
  add_to_tree(open_.back(), std::move(link));
}

void Builder::flush(Open& container) {
  if (container.tree.empty()) container.tree = make_tree(container.kind);
  if (container.buffered_slots == 0) return;
  if (container.kind == Kind::array) {
    add_to_tree(container, Fragment(std::string(buffered(container))));
  } else {
    Ref slot(buffered(container).data());
    for (std::size_t left = container.buffered_slots; left > 0; --left, slot = slot.next())
      add_to_tree(container, Fragment::share(slot));
  }
  buffer_.resize(container.start + container_header_size);
  container.buffered_slots = 0;
}

void Builder::add_to_tree(Open& container, Fragment slot) {
  Fragment& tree = container.tree;
  if (container.kind == Kind::array) return insert_element(tree, tree.ref().length(), std::move(slot));
  if (container.name.empty()) {
    container.name = std::move(slot);
    return;
  }
  Fragment name = std::move(container.name);
  if (const std::optional<Member> member = find_member(tree.ref(), name.ref().text())) {
    change_slot(tree, member->slot, [&](Fragment& old) { old = std::move(slot); });
  } else {
    add_member(tree, std::move(name), std::move(slot));
  }
}

}  // namespace aerie::store::json
