#include "store/keyspace/key_sizes.h"

#include <bit>
#include <cstdint>

#include "store/keyspace/views.h"
#include "store/types/hash/hash.h"
#include "store/types/list/list.h"
#include "store/types/set/set.h"
#include "store/types/zset/sorted_set.h"

namespace aerie::store {
namespace {

// The order of its length as text, without printing it.
std::size_t order_of(std::int64_t number) {
  const auto exceeds = [](std::uint64_t size, std::uint64_t a, std::uint64_t b, std::uint64_t c,
                          std::uint64_t d) {
    return std::size_t{1} + (size > a) + (size > b) + (size > c) + (size > d);
  };
  const auto bits = static_cast<std::uint64_t>(number);
  if (number < 0) [[unlikely]]
    return exceeds(-bits, 0, 99, 999'999, 99'999'999'999'999);
  return exceeds(bits, 9, 999, 9'999'999, 999'999'999'999'999);
}

[[gnu::noinline]] std::size_t items_in(const Entry& entry) {
  const Peek value(entry);
  switch (entry.type()) {
    case Type::list: return view_of<List>(value).size();
    case Type::set: return view_of<Set>(value).size();
    case Type::zset: return view_of<SortedSet>(value).size();
    case Type::hash: return view_of<Hash>(value).size();
    default: return 0;
  }
}

}  // namespace

[[gnu::flatten]] std::size_t& KeySizes::count_for(const Entry& entry) {
  auto& counts = counts_[static_cast<std::size_t>(entry.type())];
  if (entry.form() == Form::integer) return counts[order_of(entry.integer())];
  return counts[std::bit_width(entry.type() == Type::string ? entry.bytes().size() : items_in(entry))];
}

}  // namespace aerie::store
