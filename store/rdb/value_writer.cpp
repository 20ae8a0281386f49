#include <algorithm>
#include <optional>
#include <stdexcept>

#include "store/rdb/output.h"
#include "store/rdb/stream_writer.h"
#include "store/rdb/writer.h"
#include "store/types/hash.h"
#include "store/types/list.h"
#include "store/types/set.h"
#include "store/types/sorted_set.h"
#include "store/types/views.h"

// Collections are written as a count and their items. Every version reads that, and picks the encoding by its
// own settings.
namespace aerie::store::rdb {
namespace {

bool holds(Format format, Needs needs) {
  needs.consumer_activity = false;
  return oldest_format(needs) <= (format == Format::valkey_9 ? Format::redis_7_4 : format);
}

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

// A string that is too long for one slice. Its compressed size must come first, so it is compressed aside.
// That is given up as soon as it does not pay, or takes too much memory.
class LongStringWriter {
 public:
  explicit LongStringWriter(bool compress) : stage_(compress ? Stage::compressing : Stage::head) {}

  bool write_some(Buffer& out, std::string_view text) {
    if (stage_ == Stage::compressing) {
      compress_some(text);
      return false;
    }
    if (stage_ == Stage::head) write_head(Output(out), text);
    const std::string_view body = compressed_.empty() ? text : compressed_.view();
    const std::string_view slice = body.substr(done_, work_per_slice);
    out.append(slice);
    done_ += slice.size();
    return done_ == body.size();
  }

 private:
  enum class Stage : std::uint8_t { compressing, head, body };
  static constexpr std::size_t most_aside = std::size_t{16} << 20;

  void compress_some(std::string_view text) {
    const std::string_view slice = text.substr(done_, work_per_slice);
    done_ += slice.size();
    // LZF adds at most a byte to every 32, and wants a little room to spare.
    const bool fits = append_compressed(compressed_, slice, slice.size() + slice.size() / 16 + 64) > 0;
    if (!fits || compressed_.size() >= std::min(done_, most_aside)) compressed_ = {};
    if (compressed_.empty() || done_ == text.size()) stage_ = Stage::head;
  }
  void write_head(Output out, std::string_view text) {
    if (!compressed_.empty()) {
      out.raw(mark::compressed);
      out.length(compressed_.size());
    }
    out.length(text.size());
    done_ = 0;
    stage_ = Stage::body;
  }

  Stage stage_;
  std::size_t done_ = 0;
  Buffer compressed_;
};

// These three go on from `place`, which starts at 0, and leave it at 0 when they are done.

void write_list(Output& out, const List& list, std::uint64_t& place) {
  const std::size_t size = list.size();
  if (place == 0) out.length(size);
  Digits room;
  list.walk(End::front, place, size - place, [&](const ListItem& item) {
    out.string(item.text(room));
    ++place;
    return out.has_time();
  });
  if (place == size) place = 0;
}

// From the highest score down, which Redis loads fastest.
void write_sorted_set(Output& out, const SortedSet& set, std::uint64_t& place) {
  const std::size_t size = set.size();
  if (place == 0) out.length(size);
  set.for_each({0, size - place}, true, [&](const Scored& item) {
    out.string(item.member);
    out.raw(item.score);
    ++place;
    return out.has_time();
  });
  if (place == size) place = 0;
}

template <class View, class WriteItem>
void write_scanned(Output& out, const View& view, std::uint64_t& place, WriteItem write_item) {
  if (place == 0) out.length(view.size());
  do {
    place = view.scan(place, write_item);
    out.count_item();
  } while (place != 0 && out.has_time());
}

void write_hash(Output& out, const Hash& hash, Format format, std::uint64_t& place) {
  const Expiry earliest = hash.next_expiry();
  const bool is_for_valkey = format == Format::valkey_9;
  if (earliest && !is_for_valkey && place == 0) out.time(*earliest);
  write_scanned(out, hash, place, [&](const Field& field) {
    if (earliest && !is_for_valkey)
      out.length(field.expiry ? static_cast<std::uint64_t>((*field.expiry - *earliest).count()) + 1 : 0);
    out.string(field.name);
    out.string(field.value);
    if (earliest && is_for_valkey) out.time(field.expiry.value_or(Time(Time::duration(absent))));
  });
}

}  // namespace

void write_type(Buffer& out, const Value& value, Format format) { out.append_raw(code_of(value, format)); }

struct ValueWriter::Progress {
  std::uint64_t place = 0;
  std::optional<LongStringWriter> string;
  std::optional<StreamWriter> stream;
};

ValueWriter::ValueWriter(const WriteOptions& options)
    : options_(options), progress_(std::make_unique<Progress>()) {}
ValueWriter::ValueWriter(ValueWriter&&) noexcept = default;
ValueWriter& ValueWriter::operator=(ValueWriter&&) noexcept = default;
ValueWriter::~ValueWriter() = default;

bool ValueWriter::write_some(Buffer& out, const Value& value) {
  Output output(out, options_.compress);
  auto& [place, string, stream] = *progress_;
  switch (value.type()) {
    case Type::string:
      if (value.is_integer()) {
        output.integer(value.integer());
      } else if (value.bytes().size() <= work_per_slice) {
        output.string(value.bytes());
      } else {
        if (!string) string.emplace(options_.compress);
        if (string->write_some(out, value.bytes())) string.reset();
      }
      return !string;
    case Type::stream:
      if (!stream) stream.emplace(code_of(value, options_.format));
      if (stream->write_some(output, view_of<Stream>(value))) stream.reset();
      return !stream;
    case Type::list: write_list(output, view_of<List>(value), place); break;
    case Type::set:
      write_scanned(output, view_of<Set>(value), place,
                    [&](std::string_view member) { output.string(member); });
      break;
    case Type::zset: write_sorted_set(output, view_of<SortedSet>(value), place); break;
    case Type::hash: write_hash(output, view_of<Hash>(value), options_.format, place); break;
  }
  return place == 0;
}

void ValueWriter::reset() { *progress_ = {}; }

}  // namespace aerie::store::rdb
