#include "store/types/string/long_string_writer.h"

#include <algorithm>
#include <stdexcept>

#include "store/keyspace/value.h"

namespace aerie::store::rdb {
namespace {

bool holds(Format format, Needs needs) {
  needs.consumer_activity = false;
  return oldest_format(needs) <= (format == Format::valkey_9 ? Format::redis_7_4 : format);
}

}  // namespace

Code code_of(const Value& value, Format format) {
  const Needs needs = needs_of(value);
  if (!holds(format, needs)) throw std::logic_error("the RDB format that was chosen cannot hold a value");
  switch (value.type()) {
    case Type::string: return Code::string;
    case Type::list: return Code::list;
    case Type::set: return Code::set;
    case Type::zset: return Code::zset;
    case Type::hash:
      if (!needs.field_expiry) return Code::hash;
      return format == Format::valkey_9 ? Code::valkey_timed_hash : Code::timed_hash;
    case Type::stream: break;
  }
  if (needs.released_entries) return Code::stream_with_released;
  if (needs.idempotency) return Code::stream_with_idempotency;
  return needs.consumer_activity && format != Format::redis_7_0 ? Code::stream_with_activity
                                                                : Code::stream_with_counts;
}

void HashLayout::write_head(Output& out, std::size_t count) const {
  if (earliest_ && !is_for_valkey_) out.time(*earliest_);
  out.length(count);
}

void HashLayout::write_field(Output& out, const Field& field) const {
  if (earliest_ && !is_for_valkey_)
    out.length(field.expiry ? static_cast<std::uint64_t>((*field.expiry - *earliest_).count()) + 1 : 0);
  out.string(field.name);
  out.string(field.value);
  if (earliest_ && is_for_valkey_) out.time(field.expiry.value_or(Time(Time::duration(absent))));
}

LongStringWriter::Range LongStringWriter::wanted() const {
  const bool reads = stage_ == Stage::compressing || (stage_ == Stage::body && compressed_.empty());
  return {reads ? done_ : 0, reads ? std::min(work_per_slice, size_ - done_) : 0};
}

bool LongStringWriter::write_some(Buffer& out, std::string_view wanted_part) {
  if (stage_ == Stage::compressing) {
    compress(wanted_part);
    return false;
  }
  if (stage_ == Stage::head) {
    write_head(Output(out));
    return false;
  }
  const std::string_view slice =
      compressed_.empty() ? wanted_part : compressed_.view().substr(done_, work_per_slice);
  out.append(slice);
  done_ += slice.size();
  return done_ == (compressed_.empty() ? size_ : compressed_.size());
}

void LongStringWriter::compress(std::string_view slice) {
  constexpr std::size_t most_aside = std::size_t{16} << 20;
  done_ += slice.size();
  // LZF adds at most a byte to every 32, and wants a little room to spare.
  const bool fits = append_compressed(compressed_, slice, slice.size() + slice.size() / 16 + 64) > 0;
  if (!fits || compressed_.size() >= std::min(done_, most_aside)) compressed_ = {};
  if (compressed_.empty() || done_ == size_) stage_ = Stage::head;
}

void LongStringWriter::write_head(Output out) {
  if (!compressed_.empty()) {
    out.raw(mark::compressed);
    out.length(compressed_.size());
  }
  out.length(size_);
  done_ = 0;
  stage_ = Stage::body;
}

}  // namespace aerie::store::rdb
