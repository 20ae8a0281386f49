#include "server/persistence/data_source.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/data/dataset.h"
#include "server/persistence/snapshots.h"
#include "server/process/log.h"

namespace aerie {
namespace {

using namespace std::chrono_literals;

std::string in_words(std::chrono::nanoseconds time) {
  if (time >= 48h) return fmt::format("{} days", time / 24h);
  if (time >= 2h) return fmt::format("{} hours", time / 1h);
  if (time >= 2min) return fmt::format("{} minutes", time / 1min);
  return fmt::format("{} seconds", std::max(time, 0ns) / 1s);
}

}  // namespace

std::optional<DataSource> DataSource::choose(const Settings& settings, FileSystem& files,
                                             const AofFolder& aof) {
  std::optional<DataSource> snapshot;
  if (const std::string path = snapshot_path(settings); !settings.dbfilename.empty() && files.exists(path))
    snapshot = {.path = path, .modified = files.modified(path)};
  if (!settings.appendonly) return snapshot;

  const std::optional<Manifest> manifest = aof.read_manifest();
  if (!manifest) {
    if (snapshot) log::notice("There is no append-only file yet, so it is made from {}", snapshot->path);
    return snapshot;
  }
  const DataSource source{
      .is_aof = true,
      .path = files.exists(aof.manifest_path()) ? aof.manifest_path() : aof.paths_of(*manifest)[0],
      .modified = aof.modified(*manifest)};
  if (snapshot && snapshot->modified > source.modified) {
    log::warning(
        "WARNING: {} is newer than the append-only file, by {}, and is not loaded, since appendonly is yes. "
        "To load it, stop the server and move {} away",
        snapshot->path, in_words(snapshot->modified - source.modified), folder_of(aof.manifest_path()));
  }
  return source;
}

void DataSource::log_loaded(const Dataset& dataset, Clock::Wall now) const {
  std::size_t keys = 0;
  for (int db = 0; db < dataset.database_count(); ++db) keys += dataset.database(db).size();
  log::notice("Loaded {} keys from {}, last written {} ago", keys, path, in_words(now - modified));
}

}  // namespace aerie
