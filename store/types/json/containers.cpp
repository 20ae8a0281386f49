#include "store/types/json/containers.h"

#include <utility>

namespace aerie::store::json {
namespace {

const Node& slots_of(Ref tree) {
  return tree.is(Kind::array) ? *tree.node() : *Ref(tree.node()->data()).node();
}
const Node& index_of(Ref object) { return *Ref(object.node()->data() + link_size).node(); }

// A container's trees, while they are out of it.
struct Trees {
  // Leaves the container empty, so that no reference of its own makes a node look shared.
  explicit Trees(Fragment& container) {
    const Fragment taken = std::move(container);
    const Ref value = taken.ref();
    if (value.is_link()) {
      slots = NodePtr::share(slots_of(value));
      if (value.is(Kind::object)) index = NodePtr::share(index_of(value));
      return;
    }
    slots = sequence::make(value.bytes().substr(container_header_size));
    if (value.is(Kind::array)) return;
    index = sequence::make({});
    for (Slots each(value); !each.done(); each.next()) {
      const std::size_t number = each.position() / 2;
      member_index::add(index, each.next().text(), number);
    }
  }

  Fragment close() {
    const std::size_t count = slots->count;
    Fragment first(tag::array_tree, std::move(slots), count);
    if (!index) return first;
    const Fragment second(tag::array_tree, std::move(index), count / 2);
    return {tag::object_tree, NodePtr(Node::Role::leaf, first.bytes(), second.bytes()), count / 2};
  }
  Ref at(std::size_t slot) const { return Ref(sequence::run_from(*slots, slot).data()); }
  void replace(std::size_t slot, Fragment value) {
    sequence::change(slots, slot, [&](Fragment& old) { old = std::move(value); });
  }

  NodePtr slots;
  // Null for an array.
  NodePtr index;
};

// Some slots of a packed container.
struct Extent {
  std::size_t offset;
  std::size_t size;
};

Extent extent_of(Ref container, std::size_t slot, std::size_t count) {
  const Ref first = skip(Ref(container.data() + container_header_size), slot);
  return {static_cast<std::size_t>(first.data() - container.data()),
          static_cast<std::size_t>(skip(first, count).data() - first.data())};
}

bool can_pack(Ref container, std::size_t removed_size, const Fragment& added, std::size_t new_length) {
  return !container.is_link() && !added.is_link() && new_length <= max_packed_length &&
         container.size() - removed_size + added.bytes().size() <= max_packed_size;
}

void splice(Fragment& container, Extent extent, std::string_view added, std::size_t new_length) {
  const Kind kind = container.ref().kind();
  std::string& bytes = container.packed();
  bytes.replace(extent.offset, extent.size, added);
  put_container_header(bytes.data(), kind, bytes.size(), new_length);
}

void remove_packed_member(Fragment& object, std::size_t slot) {
  const std::size_t new_length = object.ref().length() - 1;
  const Extent last = extent_of(object.ref(), 2 * new_length, 2);
  const std::string moved(object.bytes().substr(last.offset));
  splice(object, last, {}, new_length);
  if (slot < 2 * new_length) splice(object, extent_of(object.ref(), slot - 1, 2), moved, new_length);
}

}  // namespace

Slots::Slots(Ref container, std::size_t first) : position_(first), count_(container.slot_count()) {
  if (container.is_link()) {
    tree_ = &slots_of(container);
  } else {
    run_ = container.bytes().substr(extent_of(container, first, 0).offset);
  }
}

std::optional<Member> find_member(Ref object, std::string_view name) {
  if (object.is_link()) return member_index::find(index_of(object), slots_of(object), name);
  Ref candidate(object.data() + container_header_size);
  for (std::size_t slot = 1, end = 2 * object.length(); slot < end; slot += 2) {
    const bool is_shared = (candidate.tag() & 0xf0) == tag::shared_name;
    const Ref value = is_shared ? Ref(candidate.data() + 2) : candidate.next();
    if (same_bytes(candidate.text(), name)) return Member{slot, value};
    candidate = value.next();
  }
  return std::nullopt;
}

bool are_equal(Ref left, Ref right) {
  if (left.kind() != right.kind()) return false;
  if (left.is(Kind::number)) return left.number() == right.number();
  if (left.is(Kind::string)) return left.text() == right.text();
  if (!left.is_container()) return left.tag() == right.tag();
  if (left.length() != right.length()) return false;
  Slots own(left);
  if (left.is(Kind::array)) {
    for (Slots other(right); !own.done();) {
      if (!are_equal(own.next(), other.next())) return false;
    }
    return true;
  }
  while (!own.done()) {
    const std::optional<Member> other = find_member(right, own.next().text());
    if (!other || !are_equal(own.next(), other->value)) return false;
  }
  return true;
}

Fragment make_tree(Kind kind) {
  Fragment packed = Fragment::container(kind);
  return Trees(packed).close();
}

void change_slot(Fragment& container, std::size_t slot, const Change& apply) {
  if (container.is_link()) {
    Trees trees(container);
    sequence::change(trees.slots, slot, apply);
    container = trees.close();
    return;
  }
  const Extent extent = extent_of(container.ref(), slot, 1);
  const std::size_t length = container.ref().length();
  Fragment value = Fragment::share(Ref(container.ref().data() + extent.offset));
  apply(value);
  if (can_pack(container.ref(), extent.size, value, length))
    return splice(container, extent, value.bytes(), length);
  Trees trees(container);
  trees.replace(slot, std::move(value));
  container = trees.close();
}

void insert_element(Fragment& array, std::size_t index, Fragment value) {
  const std::size_t new_length = array.ref().length() + 1;
  if (can_pack(array.ref(), 0, value, new_length))
    return splice(array, extent_of(array.ref(), index, 0), value.bytes(), new_length);
  Trees trees(array);
  sequence::insert(trees.slots, index, std::move(value));
  array = trees.close();
}

void erase_elements(Fragment& array, std::size_t index, std::size_t count) {
  const std::size_t new_length = array.ref().length() - count;
  if (new_length == 0) {
    array = Fragment::container(Kind::array);
  } else if (!array.is_link()) {
    splice(array, extent_of(array.ref(), index, count), {}, new_length);
  } else {
    Trees trees(array);
    sequence::erase(trees.slots, index, count);
    array = trees.close();
  }
}

void add_member(Fragment& object, Fragment name, Fragment value) {
  const std::size_t number = object.ref().length();
  if (!name.is_link() && !value.is_link() && !object.is_link()) {
    const Fragment both(std::string(name.bytes()).append(value.bytes()));
    if (can_pack(object.ref(), 0, both, number + 1))
      return splice(object, {object.bytes().size(), 0}, both.bytes(), number + 1);
  }
  Trees trees(object);
  member_index::add(trees.index, name.ref().text(), number);
  sequence::insert(trees.slots, 2 * number, std::move(name));
  sequence::insert(trees.slots, 2 * number + 1, std::move(value));
  object = trees.close();
}

void remove_member(Fragment& object, std::size_t slot) {
  if (!object.is_link()) return remove_packed_member(object, slot);
  const std::size_t number = slot / 2;
  const std::size_t last = object.ref().length() - 1;
  Trees trees(object);
  member_index::remove(trees.index, trees.at(slot - 1).text(), number);
  if (number != last) {
    Fragment name = Fragment::share(trees.at(2 * last));
    member_index::remove(trees.index, name.ref().text(), last);
    member_index::add(trees.index, name.ref().text(), number);
    trees.replace(slot - 1, std::move(name));
    trees.replace(slot, Fragment::share(trees.at(2 * last + 1)));
  }
  sequence::erase(trees.slots, 2 * last, 2);
  object = last == 0 ? Fragment::container(Kind::object) : trees.close();
}

void merge(Fragment& target, Ref patch) {
  if (!patch.is(Kind::object)) {
    target = Fragment::copy(patch);
    return;
  }
  if (!target.ref().is(Kind::object)) target = Fragment::container(Kind::object);
  for (Slots slots(patch); !slots.done();) {
    const Ref name = slots.next();
    const Ref value = slots.next();
    const std::optional<Member> member = find_member(target.ref(), name.text());
    if (value.is(Kind::null)) {
      if (member) remove_member(target, member->slot);
    } else if (member) {
      change_slot(target, member->slot, [value](Fragment& old) { merge(old, value); });
    } else {
      Fragment added = Fragment::null();
      merge(added, value);
      add_member(target, Fragment::copy(name), std::move(added));
    }
  }
}

}  // namespace aerie::store::json
