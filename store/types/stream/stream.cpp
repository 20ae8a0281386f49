#include "store/types/stream/stream.h"

#include <memory>

namespace aerie::store {

std::size_t Stream::State::memory() const {
  std::size_t total = heap::rounded(sizeof(State)) + log.memory() + groups.memory() + idempotency.memory();
  groups.for_each([&](const StreamGroup& group) { total += group.memory(); });
  return total;
}

std::uint64_t Stream::State::relocate_some(std::uint64_t cursor) {
  return streams::relocate_some_of(cursor, log, groups, idempotency);
}

bool Stream::State::dispose_some() {
  std::size_t budget = streams::allocations_per_slice;
  return !(log.dispose(budget) && groups.dispose(budget) && idempotency.dispose(budget));
}

const Stream::State& Stream::nothing() {
  static const State state;
  return state;
}

void Stream::make_state() { value_.assign(std::make_unique<State>()); }

bool Stream::remove_group(std::string_view name) {
  StreamGroup* group = find_group(name);
  if (!group) return false;
  group->discard_content();
  state().groups.erase(name);
  return true;
}

bool Stream::is_awaited(StreamId id) const {
  bool is_awaited = false;
  groups().visit_from("", [&](const StreamGroup& group) {
    is_awaited = id > group.last_delivered || group.pending().find(id) != nullptr;
    return !is_awaited;
  });
  return is_awaited;
}

}  // namespace aerie::store
