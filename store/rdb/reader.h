#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "base/time.h"
#include "store/keyspace/encoding_limits.h"
#include "store/rdb/source.h"

namespace aerie::store {
class OwnedValue;
}

namespace aerie::store::rdb {

// One part of a file. Only the members that its kind names mean anything, and they last until the next one.
struct Record {
  enum class Kind : std::uint8_t {
    string,      // `key` holds `text`, with `expiry`, `idle` and `frequency`.
    collection,  // The same with `value`, which the caller may move from.
    progress,    // A slice of a big collection was read, and more is to come.
    select,      // The keys that follow belong to database `number`. It is 0 until then.
    resize,      // A hint, not to be trusted, that the database has `number` keys with no expiry.
    aux,         // The field `key` is `text`.
    function,    // `text` is a library's code.
    skipped,     // `text` says what, for the log: a module's own data, or a key with nothing in it.
    end,         // The checksum is right.
  };

  Kind kind = Kind::end;
  std::string_view key;
  std::string_view text;
  OwnedValue* value = nullptr;
  Expiry expiry;
  std::optional<std::chrono::seconds> idle;
  std::optional<std::uint8_t> frequency;
  std::uint64_t number = 0;
};

struct ReadOptions {
  EncodingLimits limits;
  // A checksum of 0 stands for none, and always passes.
  bool verify_checksum = true;
  // For errors and records of what is skipped, which may go to a log.
  bool hide_keys = false;
};

// Reads a file of any version up to 14, or Valkey's 80. Everything is validated, but damage that leaves the
// file well-formed shows only at its end. It is for the caller to refuse a database number that is too high
// or a key that comes twice, and to drop keys that have expired. Expired fields are kept.
class Reader {
 public:
  // Reads nothing yet. The source must outlast the reader.
  Reader(Source& source, const ReadOptions& options);
  ~Reader();

  // Whether a file that starts with these bytes (six are enough) is meant as an RDB file.
  static bool recognises(std::string_view start) {
    return start.starts_with("REDIS") || start.starts_with("VALKEY");
  }

  // Throws FormatError. Not to be called after that, or after the end.
  const Record& next();

  // Known after the first record.
  int version() const;
  // The number of bytes that the records so far took.
  std::uint64_t offset() const;
  // What was taken from the source beyond offset(): after the end, the start of whatever follows.
  std::string_view unread() const;

 private:
  class Parser;

  std::unique_ptr<Parser> parser_;
};

}  // namespace aerie::store::rdb
