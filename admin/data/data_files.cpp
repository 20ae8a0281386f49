#include "admin/data/data_files.h"

#include <array>
#include <filesystem>
#include <system_error>

#include "server/persistence/aof_folder.h"
#include "store/rdb/reader.h"

namespace aerie::admin {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view manifest_suffix = ".manifest";

DataFile open_file(FileSystem& file_system, const std::string& path) {
  if (!file_system.exists(path)) return {.path = path};
  // Opening a pipe would wait for a writer.
  if (!fs::is_regular_file(path)) throw std::runtime_error(path + " is not a regular file");
  const std::shared_ptr<File> file = file_system.open(path, FileSystem::Mode::read);
  std::array<char, 6> start{};
  const bool has_signature = store::rdb::Reader::recognises({start.data(), file->read(0, start)});
  return {path, file, file->size(), has_signature || path.ends_with(".rdb")};
}

std::string manifest_in(FileSystem& file_system, const std::string& folder) {
  std::vector<std::string> found;
  for (const std::string& name : file_system.names_in(folder)) {
    if (name.ends_with(manifest_suffix) && !name.starts_with("temp-")) found.push_back(name);
  }
  if (found.size() == 1) return fs::path(folder) / found[0];
  if (!found.empty()) throw std::runtime_error(folder + " has several manifests: name one of them");
  throw std::runtime_error(
      folder +
      " has no manifest: name an AOF's own folder, such as appendonlydir, or a file, such as dump.rdb");
}

DataFiles open_folder(FileSystem& file_system, const std::string& manifest_path) {
  const std::string name = name_in_folder(manifest_path);
  DataFiles data{.kind = DataFiles::Kind::aof_folder,
                 .file_name = name.substr(0, name.size() - manifest_suffix.size()),
                 .folder = fs::canonical(folder_of(manifest_path))};
  const AofFolder folder(file_system, folder_of(data.folder), name_in_folder(data.folder), data.file_name);
  try {
    data.manifest = folder.read_manifest().value();
  } catch (const std::system_error&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw DataFiles::DamagedManifest(error.what());
  }
  for (const std::string& path : folder.paths_of(data.manifest)) {
    DataFile file = open_file(file_system, path);
    // The server looks for a snapshot only at the very start.
    file.starts_with_rdb = file.starts_with_rdb && data.files.empty();
    data.files.push_back(std::move(file));
  }
  return data;
}

}  // namespace

DataFiles DataFiles::open(FileSystem& file_system, const std::string& path) {
  if (!fs::exists(path)) throw std::runtime_error("there is no file or folder " + path);
  if (fs::is_directory(path)) return open_folder(file_system, manifest_in(file_system, path));
  if (path.ends_with(manifest_suffix)) return open_folder(file_system, path);
  const DataFile file = open_file(file_system, path);
  const std::string name = name_in_folder(path);
  // An AOF may start with a snapshot, and until a command follows only its name tells the two apart.
  const bool is_snapshot =
      name.ends_with(".rdb") || (file.starts_with_rdb && name.find(".aof") == std::string::npos);
  return {.kind = is_snapshot ? Kind::snapshot : Kind::single_aof, .files = {file}, .file_name = name};
}

std::uint64_t DataFiles::bytes_before(Position position) const {
  std::uint64_t bytes = position.offset;
  for (std::size_t index = 0; index < position.file; ++index) bytes += files[index].size;
  return bytes;
}

}  // namespace aerie::admin
