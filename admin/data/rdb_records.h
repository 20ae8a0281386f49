#pragma once

#include <cstdint>
#include <span>

#include "server/persistence/disk.h"
#include "store/rdb/reader.h"

namespace aerie::admin {

// The whole records of an RDB file, each with the bytes that it takes. It holds one value at a time.
class RdbRecords final : private store::rdb::Source {
 public:
  using Record = store::rdb::Record;
  // "REDIS0011", which is no part of the first record.
  static constexpr std::uint64_t header_size = 9;

  explicit RdbRecords(const File& file) : file_(file), size_(file.size()), reader_(*this, {}) {}

  // Never of the kind `progress`. Throws a FormatError, and then start() is where the damaged record starts.
  const Record& next();
  std::uint64_t start() const { return start_; }
  std::uint64_t end() const { return reader_.offset(); }
  // Of the last key.
  std::uint64_t database() const { return database_; }
  // 0 unless the header was sound.
  int version() const { return reader_.version(); }

  static bool is_key(const Record& record) {
    return record.kind == Record::Kind::string || record.kind == Record::Kind::collection;
  }

 private:
  std::size_t read(std::span<char> buffer) override;
  std::uint64_t remaining() const override { return size_ - read_; }

  const File& file_;
  std::uint64_t size_;
  std::uint64_t read_ = 0;
  std::uint64_t start_ = 0;
  std::uint64_t database_ = 0;
  store::rdb::Reader reader_;
};

}  // namespace aerie::admin
