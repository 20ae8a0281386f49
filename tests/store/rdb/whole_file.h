#pragma once

#include <string>
#include <string_view>

#include "store/keyspace/key_handle.h"
#include "store/keyspace/keyspace.h"
#include "store/rdb/crc64.h"
#include "store/rdb/reader.h"
#include "store/rdb/writer.h"
#include "tests/store/rdb/memory_source.h"

// The plainest way to save and load one database.
namespace aerie::store::rdb {

inline std::string save_whole(const Database& database, const WriteOptions& options) {
  Buffer file;
  write_header(file, options.format);
  write_aux(file, "redis-bits", "64");
  write_select(file, 0);
  write_resize(file, database.size(), database.with_expiry());
  database.for_each([&](const Entry& entry) {
    write_key_head(file, entry, options);
    write_value(file, ReadOnlyValue(entry), options);
  });
  write_end_mark(file);
  write_checksum(file, crc64(0, file.view()));
  return std::string(file.view());
}

inline void load_whole(std::string_view file, Database& database, const ReadOptions& options = {}) {
  MemorySource source(file);
  Reader reader(source, options);
  for (const Record* record = &reader.next(); record->kind != Record::Kind::end; record = &reader.next()) {
    if (record->kind != Record::Kind::string && record->kind != Record::Kind::collection) continue;
    KeyHandle handle(database, record->key);
    handle.begin_change();
    if (record->kind == Record::Kind::string) {
      handle.put_string(record->text, record->expiry);
    } else {
      handle.put(std::move(*record->value), record->expiry);
    }
  }
}

}  // namespace aerie::store::rdb
