#include "admin/data/partial_copy.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "server/config/settings.h"
#include "server/persistence/aof_folder.h"

namespace aerie::admin {
namespace {

namespace fs = std::filesystem;

std::string quoted_for_shell(std::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) || c == '/' || c == '.' || c == '_' || c == '-';
  };
  if (std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const char byte : word) quoted += byte == '\'' ? std::string("'\\''") : std::string(1, byte);
  return quoted + "'";
}

}  // namespace

PartialCopy::PartialCopy(FileSystem& file_system, const DataFiles& source, const std::string& folder)
    : file_system_(file_system), source_(source), folder_(fs::weakly_canonical(fs::absolute(folder))) {
  if (fs::exists(folder_) && !(fs::is_directory(folder_) && fs::is_empty(folder_)))
    throw std::runtime_error(folder + " is not an empty folder, and nothing is ever overwritten");
  if (!source.folder.empty() && folder_.starts_with(source.folder + '/'))
    throw std::runtime_error(folder + " is inside the AOF's own folder, which must stay as it is");
}

void PartialCopy::write(std::size_t last, const std::function<void(NewFile&)>& fill_last) const {
  fs::create_directories(folder_);
  try {
    write_files(last, fill_last);
  } catch (...) {
    std::error_code ignored;
    const bool is_folder = source_.kind == DataFiles::Kind::aof_folder;
    const std::string name = is_folder ? name_in_folder(source_.folder) : source_.file_name + ".unfinished";
    fs::remove_all(fs::path(folder_) / name, ignored);
    throw;
  }
}

void PartialCopy::write_up_to(Position end) const {
  write(end.file, [&](NewFile& file) { file.copy(0, end.offset); });
}

void PartialCopy::write_files(std::size_t last, const std::function<void(NewFile&)>& fill_last) const {
  const auto write_file = [&](std::size_t index, const std::string& path) {
    NewFile file(file_system_, path, source_.files[index]);
    if (index == last) {
      fill_last(file);
    } else {
      file.copy(0, source_.files[index].size);
    }
    file.finish();
  };
  if (source_.kind != DataFiles::Kind::aof_folder)
    return write_file(0, fs::path(folder_) / source_.file_name);

  Manifest manifest{.base = source_.manifest.base, .increments = source_.manifest.increments};
  manifest.increments.resize(manifest.base ? last : last + 1);
  const AofFolder folder(file_system_, folder_, name_in_folder(source_.folder), source_.file_name);
  folder.create();
  std::size_t index = 0;
  for (const Manifest::Part& part : manifest.live_parts()) write_file(index++, folder.path_of(part.name));
  folder.write_manifest(manifest);
  folder.sync();
}

std::string PartialCopy::start_command(std::uint64_t highest_database) const {
  const Settings defaults;
  std::string command = "aerie-server --dir " + quoted_for_shell(folder_);
  const auto add = [&](const std::string& setting, const std::string& value, const std::string& usual) {
    if (value != usual) command += " --" + setting + ' ' + quoted_for_shell(value);
  };
  if (highest_database >= static_cast<std::uint64_t>(defaults.databases))
    command += " --databases " + std::to_string(highest_database + 1);
  if (source_.kind == DataFiles::Kind::snapshot) {
    add("dbfilename", source_.file_name, defaults.dbfilename);
    return command;
  }
  command += " --appendonly yes";
  add("appendfilename", source_.file_name, defaults.appendfilename);
  if (!source_.folder.empty()) add("appenddirname", name_in_folder(source_.folder), defaults.appenddirname);
  return command;
}

}  // namespace aerie::admin
