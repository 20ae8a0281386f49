#include "server/persistence/disk.h"

#include <system_error>
#include <utility>

#include "server/process/log.h"

namespace aerie {

void try_to_remove(FileSystem& files, const std::string& path) try {
  files.remove(path);
} catch (const std::system_error& error) {
  log::warning("A file that is of no more use is left: {}", error.what());
}

void drop_cache_soon(const Disk& disk, std::shared_ptr<File> file) {
  disk.worker.submit([file = std::move(file)] { file->drop_cache(0, file->size()); }, {});
}

}  // namespace aerie
