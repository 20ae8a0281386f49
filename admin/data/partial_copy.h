#pragma once

#include <functional>
#include <string>

#include "admin/data/data_files.h"
#include "admin/data/new_file.h"

namespace aerie::admin {

// The start of some data, in a folder that a server can be given as its `dir`. Names stay as they are.
class PartialCopy {
 public:
  // Makes nothing yet. Throws a std::runtime_error if `folder` has anything in it, or lies in the source.
  PartialCopy(FileSystem& file_system, const DataFiles& source, const std::string& folder);

  // Writes the files before the one numbered `last` whole, and has `fill_last` write that one. If anything
  // fails, it throws, having removed what it wrote.
  void write(std::size_t last, const std::function<void(NewFile&)>& fill_last) const;
  void write_up_to(Position end) const;

  // The command that starts a server on it.
  std::string start_command(std::uint64_t highest_database) const;

 private:
  void write_files(std::size_t last, const std::function<void(NewFile&)>& fill_last) const;

  FileSystem& file_system_;
  const DataFiles& source_;
  std::string folder_;
};

}  // namespace aerie::admin
