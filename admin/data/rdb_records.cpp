#include "admin/data/rdb_records.h"

#include <algorithm>

#include "store/memory/reclaimer.h"

namespace aerie::admin {

const RdbRecords::Record& RdbRecords::next() {
  start_ = std::max(reader_.offset(), header_size);
  while (true) {
    const Record& record = reader_.next();
    // The value before this one may be waiting to be freed, and there is no job here to do that.
    while (store::reclaim_some()) continue;
    if (record.kind == Record::Kind::select) database_ = record.number;
    if (record.kind != Record::Kind::progress) return record;
  }
}

std::size_t RdbRecords::read(std::span<char> buffer) {
  const std::size_t count =
      file_.read(read_, buffer.first(std::min<std::uint64_t>(buffer.size(), remaining())));
  read_ += count;
  return count;
}

}  // namespace aerie::admin
