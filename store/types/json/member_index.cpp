#include "store/types/json/member_index.h"

#include <cstdint>
#include <string>

#include "store/types/json/sequence.h"

namespace aerie::store::json::member_index {
namespace {

constexpr std::size_t entry_size = 9;
constexpr std::uint64_t number_mask = UINT32_MAX;

std::uint64_t entry_for(std::string_view name, std::size_t number) {
  return (hash_name(name) & ~number_mask) | number;
}

std::uint64_t entry_at(const Node& leaf, std::size_t position) {
  return load<std::uint64_t>(leaf.data() + position * entry_size + 1);
}
Ref link_at(const Node& branch, std::size_t position) { return Ref(branch.data() + position * link_size); }

std::uint64_t first_entry(const Node* node) {
  while (node->role() == Node::Role::branch) node = link_at(*node, 0).node();
  return entry_at(*node, 0);
}

// The first position from `low` to `high` that is_above().
std::size_t bisect(std::size_t low, std::size_t high, const auto& is_above) {
  while (low < high) {
    const std::size_t middle = (low + high) / 2;
    if (is_above(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

struct Prefix {
  std::size_t count = 0;
  // Unless there are none.
  std::uint64_t last = 0;
};

Prefix entries_up_to(const Node& index, std::uint64_t limit) {
  Prefix prefix;
  const Node* node = &index;
  while (node->role() == Node::Role::branch) {
    const std::size_t after = bisect(1, node->size / link_size, [&](std::size_t position) {
      return first_entry(link_at(*node, position).node()) > limit;
    });
    for (std::size_t position = 0; position + 1 < after; ++position)
      prefix.count += link_at(*node, position).length();
    node = link_at(*node, after - 1).node();
  }
  const std::size_t count =
      bisect(0, node->count, [&](std::size_t position) { return entry_at(*node, position) > limit; });
  prefix.count += count;
  if (count > 0) prefix.last = entry_at(*node, count - 1);
  return prefix;
}

}  // namespace

std::optional<Member> find(const Node& index, const Node& slots, std::string_view name) {
  const std::uint64_t lowest = entry_for(name, 0);
  for (std::uint64_t limit = lowest | number_mask;;) {
    const Prefix prefix = entries_up_to(index, limit);
    if (prefix.count == 0 || prefix.last < lowest) return std::nullopt;
    const std::size_t slot = 2 * (prefix.last & number_mask) + 1;
    const std::string_view run = sequence::run_from(slots, slot - 1);
    if (const Ref found(run.data()); found.text() == name)
      return Member{slot,
                    found.size() < run.size() ? found.next() : Ref(sequence::run_from(slots, slot).data())};
    if (prefix.last == lowest) return std::nullopt;
    limit = prefix.last - 1;
  }
}

void add(NodePtr& index, std::string_view name, std::size_t number) {
  const std::uint64_t entry = entry_for(name, number);
  std::string packed(entry_size, static_cast<char>(tag::unsigned_integer));
  put(&packed[1], entry);
  sequence::insert(index, entries_up_to(*index, entry).count, Fragment(std::move(packed)));
}

void remove(NodePtr& index, std::string_view name, std::size_t number) {
  sequence::erase(index, entries_up_to(*index, entry_for(name, number)).count - 1, 1);
}

}  // namespace aerie::store::json::member_index
