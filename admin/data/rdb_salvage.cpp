#include "admin/data/rdb_salvage.h"

#include <xxhash.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "admin/data/rdb_records.h"
#include "base/units.h"
#include "store/rdb/writer.h"

namespace aerie::admin {
namespace {

using Record = RdbRecords::Record;

constexpr int first_version_with_checksum = 5;

bool is_worth_keeping(const Record& record, OfflineServer& server) {
  switch (record.kind) {
    // Redis allocates whatever this hint says, and it may be damaged.
    case Record::Kind::resize: return false;
    // With these, a replica would go on from its old offset, and never get the keys that it has lost.
    case Record::Kind::aux: return !record.key.starts_with("repl-");
    case Record::Kind::function: return !server.library_error(record.text);
    default: return true;
  }
}

}  // namespace

RdbSalvage::RdbSalvage(const DataFile& source, std::uint64_t sound_size, std::uint64_t keys,
                       std::uint64_t keys_per_pass)
    : source_(source), sound_size_(sound_size) {
  const std::uint64_t passes = (keys + keys_per_pass - 1) / keys_per_pass;
  for (std::uint64_t pass = 0; pass < passes; ++pass) find_repeated_keys(pass, passes, keys);
}

// Each pass takes a share of the hashes. With 128 bits, equal hashes mean equal keys.
void RdbSalvage::find_repeated_keys(std::uint64_t pass, std::uint64_t passes, std::uint64_t keys) {
  using Hash = std::pair<std::uint64_t, std::uint64_t>;
  std::vector<std::pair<Hash, std::uint64_t>> offsets;
  // The shares are not quite equal.
  offsets.reserve(keys / passes + keys / passes / 64);
  ProgressBar progress("Comparing keys", sound_size_ * passes);
  RdbRecords records(*source_.file);
  while (std::max(records.end(), RdbRecords::header_size) < sound_size_) {
    const Record& record = records.next();
    if (record.kind == Record::Kind::end) break;
    if (!RdbRecords::is_key(record)) continue;
    const XXH128_hash_t hash =
        XXH3_128bits_withSeed(record.key.data(), record.key.size(), records.database());
    if (hash.low64 % passes == pass) offsets.emplace_back(Hash(hash.low64, hash.high64), records.start());
    progress.update(pass * sound_size_ + records.end());
  }
  std::sort(offsets.begin(), offsets.end());
  for (std::size_t i = 1; i < offsets.size(); ++i) {
    if (offsets[i].first == offsets[i - 1].first) repeated_.insert(offsets[i].second);
    if (repeated_.size() > max_repeated_keys)
      throw std::runtime_error(source_.path + " has too many keys that come twice to be salvaged");
  }
}

void RdbSalvage::write(NewFile& out, OfflineServer& server) const {
  RdbRecords records(*source_.file);
  std::uint64_t copied = 0;
  std::uint64_t end = RdbRecords::header_size;
  while (end < sound_size_) {
    const Record& record = records.next();
    if (record.kind == Record::Kind::end) break;
    end = records.end();
    if (repeated_.contains(records.start()) || !is_worth_keeping(record, server)) {
      out.copy(copied, records.start());
      copied = end;
    } else if (end - copied >= mebibyte) {
      out.copy(std::exchange(copied, end), end);
    }
  }
  out.copy(copied, end);

  store::rdb::Buffer ending;
  store::rdb::write_end_mark(ending);
  out.append(ending.view());
  if (records.version() < first_version_with_checksum) return;
  ending.clear();
  store::rdb::write_checksum(ending, out.checksum());
  out.append(ending.view());
}

}  // namespace aerie::admin
