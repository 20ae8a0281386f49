#pragma once

#include <cstdint>

#include "server/commands/json/common.h"
#include "store/types/json/builder.h"

namespace aerie {

// What JSON.SET, JSON.MSET and JSON.MERGE do with one path and value.
struct Assignment {
  enum class Mode : std::uint8_t { set, set_if_missing, set_if_present, merge };

  // False if it has changed nothing. It uses up the value.
  bool apply(json::Revision& revision, json::Budget& budget);

  const json::Path& path;
  json::BuiltValue value;
  Mode mode = Mode::set;

 private:
  bool replace(json::Revision& revision, json::Matches& matches, json::Budget& budget);
  bool add(json::Revision& revision, json::Budget& budget);
};

}  // namespace aerie
