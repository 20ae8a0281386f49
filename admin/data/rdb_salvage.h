#pragma once

#include <cstdint>
#include <set>

#include "admin/common/offline_server.h"
#include "admin/data/data_files.h"
#include "admin/data/new_file.h"

namespace aerie::admin {

// Makes a sound RDB file of the whole records at the start of a damaged one. They are copied byte for byte,
// so the file keeps its version.
class RdbSalvage {
 public:
  // Finding repeated keys takes a reading of the file for each so many keys, and 24 bytes for each of them.
  static constexpr std::uint64_t max_keys_per_pass = 4'000'000;
  // With more than these, the constructor throws a std::runtime_error.
  static constexpr std::size_t max_repeated_keys = 100'000;

  // The first `sound_size` bytes of the file are whole records, among them that many `keys`.
  RdbSalvage(const DataFile& source, std::uint64_t sound_size, std::uint64_t keys,
             std::uint64_t keys_per_pass = max_keys_per_pass);

  // Damage to a name can give a key the name of another, and no server loads that. The later one is left out.
  std::uint64_t repeated_keys() const { return repeated_.size(); }
  void write(NewFile& out, OfflineServer& server) const;

 private:
  void find_repeated_keys(std::uint64_t pass, std::uint64_t passes, std::uint64_t keys);

  const DataFile& source_;
  std::uint64_t sound_size_;
  // Their offsets.
  std::set<std::uint64_t> repeated_;
};

}  // namespace aerie::admin
