#include "store/rdb/writer.h"

#include <stdexcept>
#include <string>

#include "store/keyspace/access_clock.h"
#include "store/keyspace/value.h"
#include "store/rdb/codec.h"
#include "store/rdb/output.h"

namespace aerie::store::rdb {

void write_header(Buffer& out, Format format) {
  out.append(format == Format::valkey_9 ? "VALKEY0" : "REDIS00");
  out.append(std::to_string(static_cast<int>(format)));
}

void write_aux(Buffer& out, std::string_view name, std::string_view value) {
  Output output(out);
  output.raw(Code::aux);
  output.string(name);
  output.string(value);
}

void write_function(Buffer& out, std::string_view library_code, Compression compression) {
  Output output(out, compression);
  output.raw(Code::function);
  output.string(library_code);
}

void write_select(Buffer& out, std::uint64_t database) {
  Output output(out);
  output.raw(Code::select);
  output.length(database);
}

void write_resize(Buffer& out, std::uint64_t keys, std::uint64_t keys_with_expiry) {
  Output output(out);
  output.raw(Code::resize);
  output.length(keys);
  output.length(keys_with_expiry);
}

void write_key_head(Buffer& out, const Entry& entry, const WriteOptions& options) {
  Output output(out, options.compression);
  if (const Expiry expiry = entry.expiry()) {
    output.raw(Code::expiry_ms);
    output.time(*expiry);
  }
  if (const AccessClock* access = options.access) {
    if (access->measure() == AccessClock::Measure::frequency) {
      output.raw(Code::frequency);
      output.raw(access->frequency(entry));
    } else {
      output.raw(Code::idle_time);
      output.length(static_cast<std::uint64_t>(access->idle_time(entry).count()));
    }
  }
  if (entry.is(Type::string)) {
    output.raw(Code::string);
  } else {
    write_type(out, ReadOnlyValue(entry), options.format);
  }
  output.string(entry.key());
}

void write_type(Buffer& out, const Value& value, Format format) {
  if (!can_hold(format, needs_of(value)))
    throw std::logic_error("the RDB format that was chosen cannot hold a value");
  out.append_raw(codec_of(value.type()).code_for(value, format));
}

void write_value(Buffer& out, const Value& value, const WriteOptions& options) {
  codec_of(value.type()).write(out, value, options);
}

void write_end_mark(Buffer& out) { out.append_raw(Code::end); }

void write_checksum(Buffer& out, std::uint64_t crc) { out.append_raw(crc); }

}  // namespace aerie::store::rdb
