#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/keyspace/encoding_limits.h"
#include "store/keyspace/value.h"
#include "store/rdb/buffer.h"
#include "store/rdb/source.h"

// What DUMP and FUNCTION DUMP give:
//
//   | type, value  or  function... | version (2) | checksum (8) |
namespace aerie::store::rdb {

// In the oldest format that holds the value.
Buffer dump_value(const Value& value, bool compress);
Buffer dump_functions(std::span<const std::string_view> library_codes, bool compress);

// Whether the version is a known one, and the checksum is right or is 0, which stands for none.
bool is_sealed(std::string_view payload);
// For a payload that is_sealed(). They validate everything, and throw FormatError.
OwnedValue restore_value(std::string_view payload, const EncodingLimits& limits);
std::vector<std::string> restore_functions(std::string_view payload);
// Whether every server that reads dump_value() of the value restored from this payload reads the payload too.
bool is_oldest_for(std::string_view payload, const Value& value);

}  // namespace aerie::store::rdb
