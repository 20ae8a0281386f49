#include "store/types/list/list.h"

#include <memory>
#include <string>
#include <utility>

#include "store/memory/tidying.h"

namespace aerie::store {

std::optional<std::size_t> List::find(std::string_view text) const {
  const ListItem wanted(text);
  std::size_t index = 0;
  walk(End::front, 0, size(), [&](const ListItem& item) {
    if (item == wanted) return false;
    ++index;
    return true;
  });
  return index < size() ? std::optional(index) : std::nullopt;
}

void List::push(End side, std::string_view text) {
  const ListItem item(text);
  if (value_.is_object() || !put_packed_or_unpack(side == End::front ? 0 : size(), item, false))
    deque().push(side, item, limit_);
}

void List::drop(End side, std::size_t count) {
  if (count == 0) return;
  if (value_.is_object()) {
    deque().drop(side, count, limit_);
    if (deque().chunks().size() == 1) pack_if_small();
    return;
  }
  const ListRun run = packed();
  if (count == run.count) return value_.assign(std::string_view());
  apply(run.edit(side == End::front ? 0 : run.count - count, count, nullptr), run.count - count);
}

void List::rotate(End from) {
  if (size() == 1) return;
  TextBuffer buffer;
  const std::string text(at(from, 0, buffer));
  // A packed list must not outgrow its limit on the way, and a huge item must not be lost for want of memory.
  const bool drops_first = !value_.is_object();
  if (drops_first) drop(from, 1);
  push(from == End::front ? End::back : End::front, text);
  if (!drops_first) drop(from, 1);
}

void List::insert(std::size_t index, std::string_view text) {
  if (index == size()) {
    push(End::back, text);
  } else {
    put(index, ListItem(text), false);
  }
}

void List::put(std::size_t index, const ListItem& item, bool replaces) {
  if (!value_.is_object() && put_packed_or_unpack(index, item, replaces)) return;
  deque().put(index, item, replaces, limit_);
  pack_if_small();
}

// False if the item does not fit: the list is then a deque, and still without it.
bool List::put_packed_or_unpack(std::size_t index, const ListItem& item, bool replaces) {
  const ListRun run = packed();
  const RunEdit edit = run.edit(index, replaces ? 1 : 0, &item);
  const std::size_t count = run.count + (replaces ? 0 : 1);
  if (limit_.admits(run.bytes.size() - edit.removed + edit.added(), count)) {
    apply(edit, count);
    return true;
  }
  auto unpacked = std::make_unique<ListDeque>();
  if (run.count > 0) unpacked->start_with(run);
  value_.assign(std::move(unpacked));
  return false;
}

void List::apply(const RunEdit& edit, std::size_t new_count) {
  edit.write(value_.bytes().empty() ? value_.splice(0, 0, sizeof(Count) + edit.added()) + sizeof(Count)
                                    : value_.splice(sizeof(Count) + edit.at, edit.removed, edit.added()));
  aerie::put(value_.data(), static_cast<Count>(new_count));
}

std::size_t List::remove(std::string_view text, End from, std::size_t maximum) {
  const ListItem unwanted(text);
  if (value_.is_object()) {
    const std::size_t removed = deque().remove(unwanted, from, maximum, limit_);
    if (removed > 0) pack_if_small();
    return removed;
  }
  const ListRun::Matches matches = packed().find(unwanted, from, maximum);
  if (matches.count == 0) return 0;
  // On a copy, since even shrinking the value may fail.
  std::string bytes(packed().bytes);
  store_packed(packed().remove(bytes.data(), unwanted, matches));
  return matches.count;
}

void List::store_packed(ListRun run) {
  if (run.count == 0) return value_.assign(std::string_view());
  std::string bytes(sizeof(Count), '\0');
  aerie::put(bytes.data(), static_cast<Count>(run.count));
  value_.assign(bytes.append(run.bytes));
}

void List::pack_if_small() noexcept {
  if (deque().chunks().size() != 1 || deque().chunks()[0].is_compressed()) return;
  const ListRun run = deque().chunks()[0].run();
  if (!limit_.admits(2 * run.bytes.size(), 2 * run.count)) return;
  if_memory_allows([&] { store_packed(run); });
}

}  // namespace aerie::store
