#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "server/commands/common/probabilistic.h"
#include "store/keyspace/flat_arrays.h"

// What the commands of Bloom and cuckoo filters share. A `Filter` has a type `Hash`, which is made from an
// item.
namespace aerie {

inline constexpr std::string_view filter_not_found = "ERR not found";
inline constexpr std::string_view filter_exists = "ERR item exists";
inline constexpr std::string_view no_memory_to_grow = "OOM there is no memory for the filter's next layer";

// How many items before its turn an item's memory is asked for.
inline constexpr std::size_t filter_lookahead = 4;

// A row's `prefetch`, for a command whose items follow the key.
template <class Filter>
bool prefetch_filter(const store::Value& value, Arguments arguments, int round) {
  if (!value.is_object()) return false;
  // Even its type is in the object.
  if (round == 0) {
    prefetch(value.entry().object(), sizeof(Filter));
    return true;
  }
  if (round == 1) {
    if (value.type() != Filter::value_type) return false;
    value.object<Filter>().prefetch_tables();
    return true;
  }
  for (const std::string_view item : arguments.subspan(2, std::min(arguments.size() - 2, filter_lookahead)))
    value.object<Filter>().prefetch(typename Filter::Hash(item));
  return false;
}

// For a loop over items that has come to `index`.
template <class Filter>
void prefetch_ahead(const Filter& filter, Arguments items, std::size_t index) {
  if (index + filter_lookahead < items.size())
    filter.prefetch(typename Filter::Hash(items[index + filter_lookahead]));
}

// EXISTS. As in Redis, a key of another type has no items.
template <class Filter>
void filter_has_one(Call& call) {
  const auto key = call.read(call.args.next());
  const auto* filter = find_object<Filter>(key);
  call.reply.boolean(filter && filter->contains(typename Filter::Hash(call.args.next())));
}

// MEXISTS.
template <class Filter>
void filter_has_each(Call& call) {
  const auto key = call.read(call.args.next());
  const auto* filter = find_object<Filter>(key);
  const Arguments items = call.args.rest();
  call.reply.array(items.size());
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (filter) prefetch_ahead(*filter, items, index);
    call.reply.boolean(filter && filter->contains(typename Filter::Hash(items[index])));
  }
}

// Makes an empty filter. Settings may have gone into its layout, so what is propagated is its header.
template <class Filter, class Layout>
Filter& create_filter(Call& call, KeyWriter& key, const Layout& layout, std::string_view load_command) {
  require_memory(call, layout.bytes());
  const std::string header = layout.header();
  auto& filter = create_object<Filter>(key, layout);
  key.changed(events::unannounced);
  call.propagate({load_command, key.key(), "1", header});
  return filter;
}

// Ends a command whose last words are items for a filter. If it has stopped early, it is propagated without
// the `untried` ones, since a replica might have had the memory for them.
void finish_adding(Call& call, KeyWriter& key, std::int64_t added, bool has_created, std::size_t untried);

// The iterator of a chunk is 1 more than the position of its end, among the bytes of all layers. That leaves
// 1 for the header. Replies with the chunk after `iterator` and its own iterator. False, with no reply, if
// there is none.
bool reply_next_chunk(ReplyWriter& reply, const store::FlatArrays& arrays, std::int64_t iterator);

enum class ChunkFit : std::uint8_t { loaded, before_start, past_end, past_layer };
ChunkFit load_chunk(store::FlatArrays& arrays, std::int64_t iterator, std::string_view chunk);

}  // namespace aerie
