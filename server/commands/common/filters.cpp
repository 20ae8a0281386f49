#include "server/commands/common/filters.h"

#include "base/bytes.h"
#include "base/units.h"

namespace aerie {

void finish_adding(Call& call, KeyWriter& key, std::int64_t added, bool has_created, std::size_t untried) {
  if (added == 0) return;
  key.changed(events::unannounced, added);
  const Arguments words = call.args.all();
  if (has_created || untried > 0) call.propagate({}, words.first(words.size() - untried));
}

bool reply_next_chunk(ReplyWriter& reply, const store::FlatArrays& arrays, std::int64_t iterator) {
  constexpr std::size_t longest_chunk = 16 * mebibyte;
  if (iterator < 1) return false;
  const auto place = arrays.locate(static_cast<std::uint64_t>(iterator - 1));
  if (!place) return false;
  const std::string_view chunk = arrays[place->index].substr(place->offset, longest_chunk);
  reply.array(2);
  reply.integer(iterator + std::ssize(chunk));
  reply.bulk(chunk);
  return true;
}

ChunkFit load_chunk(store::FlatArrays& arrays, std::int64_t iterator, std::string_view chunk) {
  if (iterator <= std::ssize(chunk)) return ChunkFit::before_start;
  const auto place = arrays.locate(static_cast<std::uint64_t>(iterator - 1) - chunk.size());
  if (!place) return ChunkFit::past_end;
  if (chunk.size() > arrays[place->index].size() - place->offset) return ChunkFit::past_layer;
  copy_bytes(arrays.fill(place->index, place->offset, chunk.size()), chunk);
  return ChunkFit::loaded;
}

}  // namespace aerie
