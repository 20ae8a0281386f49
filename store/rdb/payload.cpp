#include "store/rdb/payload.h"

#include <cstdint>
#include <utility>

#include "store/rdb/crc64.h"
#include "store/rdb/value_reader.h"
#include "store/rdb/writer.h"

namespace aerie::store::rdb {
namespace {

constexpr std::size_t checksum_size = sizeof(std::uint64_t);
constexpr std::size_t seal_size = sizeof(std::uint16_t) + checksum_size;

void seal(Buffer& payload, Format format) {
  payload.append_raw(static_cast<std::uint16_t>(format));
  write_checksum(payload, crc64(0, payload.view()));
}

int version_of(std::string_view payload) {
  return load<std::uint16_t>(payload.data() + payload.size() - seal_size);
}

template <class Read>
auto read_body(std::string_view payload, Read read) {
  Input in(payload.substr(0, payload.size() - seal_size));
  try {
    return read(in);
  } catch (const Damage& damage) {
    throw FormatError(damage.cause, in.offset());
  }
}

OwnedValue read_value(Input& in, int version, const EncodingLimits& limits) {
  AnyValueReader reader(in, limits);
  reader.start(in.raw<Code>(), version);
  while (!reader.read_some()) {
  }
  require(!reader.value().is_empty_collection(), "the collection is empty");
  return std::move(reader.value());
}

}  // namespace

Buffer dump_value(const Value& value, bool compress) {
  const Format format = oldest_format(needs_of(value));
  Buffer payload;
  write_type(payload, value, format);
  write_value(payload, value,
              {.format = format, .compression = compression_if(compress), .is_payload = true});
  seal(payload, format);
  return payload;
}

Buffer dump_functions(std::span<const std::string_view> library_codes, bool compress) {
  Buffer payload;
  for (const std::string_view code : library_codes) write_function(payload, code, compression_if(compress));
  seal(payload, Format::redis_7_0);
  return payload;
}

bool is_sealed(std::string_view payload) {
  if (payload.size() < seal_size || !is_known_version(version_of(payload))) return false;
  const std::size_t checked = payload.size() - checksum_size;
  const auto stored = load<std::uint64_t>(payload.data() + checked);
  return stored == 0 || stored == crc64(0, payload.substr(0, checked));
}

bool is_oldest_for(std::string_view payload, const Value& value) {
  // Valkey and older versions of Redis do not take 0 for "none".
  const bool has_checksum = load<std::uint64_t>(payload.data() + payload.size() - checksum_size) != 0;
  return has_checksum && version_of(payload) == static_cast<int>(oldest_format(needs_of(value)));
}

OwnedValue restore_value(std::string_view payload, const EncodingLimits& limits) {
  return read_body(payload, [&](Input& in) {
    OwnedValue value = read_value(in, version_of(payload), limits);
    require(in.unread().empty(), "more bytes follow the value");
    return value;
  });
}

std::vector<std::string> restore_functions(std::string_view payload) {
  return read_body(payload, [](Input& in) {
    std::vector<std::string> codes;
    while (!in.unread().empty()) {
      const auto code = in.raw<Code>();
      require(code != Code::early_function, "Pre-GA function format not supported");
      require(code == Code::function, "given type is not a function");
      codes.emplace_back(in.string());
    }
    return codes;
  });
}

}  // namespace aerie::store::rdb
