#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "admin/common/progress_bar.h"
#include "admin/data/data_files.h"

namespace aerie::admin {

// A file made from parts of another, with that one's permissions. It has its name only once it is complete
// and on the disk. Each function throws a std::runtime_error.
class NewFile {
 public:
  NewFile(FileSystem& file_system, std::string path, const DataFile& source);

  // The source's bytes from `start` up to `end`.
  void copy(std::uint64_t start, std::uint64_t end);
  void append(std::string_view bytes);
  // As an RDB file ends with it, of all bytes so far.
  std::uint64_t checksum() const { return checksum_; }
  void finish();

 private:
  FileSystem& file_system_;
  std::string path_;
  std::string temporary_path_;
  const DataFile& source_;
  std::shared_ptr<File> file_;
  std::uint64_t size_ = 0;
  std::uint64_t checksum_ = 0;
  ProgressBar progress_;
};

}  // namespace aerie::admin
