#include "admin/data/new_file.h"

#include <algorithm>
#include <filesystem>

#include "base/units.h"
#include "store/rdb/crc64.h"

namespace aerie::admin {

namespace fs = std::filesystem;

NewFile::NewFile(FileSystem& file_system, std::string path, const DataFile& source)
    : file_system_(file_system),
      path_(std::move(path)),
      temporary_path_(path_ + ".unfinished"),
      source_(source),
      file_(file_system.open(temporary_path_, FileSystem::Mode::create)),
      progress_("Writing", source.size) {
  // A running server may have removed the source since it was opened.
  std::error_code gone;
  const fs::perms permissions = fs::status(source.path, gone).permissions();
  const fs::perms for_owner = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(temporary_path_, gone ? for_owner : (permissions & fs::perms::all) | for_owner);
}

void NewFile::copy(std::uint64_t start, std::uint64_t end) {
  std::string block;
  for (; start < end; start += block.size()) {
    block.resize(std::min(end - start, mebibyte));
    if (source_.file->read(start, block) != block.size())
      throw std::runtime_error(source_.path + " has shrunk while it was being read");
    append(block);
    progress_.update(start);
  }
}

void NewFile::append(std::string_view bytes) {
  file_->write(size_, bytes);
  size_ += bytes.size();
  checksum_ = store::rdb::crc64(checksum_, bytes);
}

void NewFile::finish() {
  file_->sync();
  file_system_.rename(temporary_path_, path_);
  file_system_.sync_folder(folder_of(path_));
}

}  // namespace aerie::admin
