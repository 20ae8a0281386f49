#pragma once

#include <optional>
#include <string>

#include "base/clock.h"
#include "server/config/settings.h"
#include "server/persistence/aof_folder.h"

namespace aerie {

class Dataset;

// The files that a start loads: the AOF if it is on and there is one, and otherwise the snapshot.
struct DataSource {
  // Nothing if there are none. It warns of newer files that are passed over. Throws a std::runtime_error.
  static std::optional<DataSource> choose(const Settings& settings, FileSystem& files, const AofFolder& aof);

  void log_loaded(const Dataset& dataset, Clock::Wall now) const;

  bool is_aof = false;
  std::string path;
  Clock::Wall modified;
};

}  // namespace aerie
