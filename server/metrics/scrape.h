#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "server/metrics/exposition.h"
#include "server/metrics/sources.h"

namespace aerie::metrics {

// Writes some metrics whole, or one metric for one of many items, such as the databases.
struct Collector {
  std::function<void(Exposition&, std::size_t item)> write;
  std::size_t items = 1;
};
using Collectors = std::vector<Collector>;

// One that calls each of these in turn.
Collector all_of(std::vector<void (*)(Exposition&, const Sources&)> writers, const Sources& from);

// Each has a file of its own. The collectors refer to `from`.
void add_info_collectors(Collectors& collectors, const Sources& from);
void add_server_collectors(Collectors& collectors, const Sources& from);
void add_replication_collectors(Collectors& collectors, const Sources& from);
void add_database_collectors(Collectors& collectors, const Sources& from);
void add_command_collectors(Collectors& collectors, const Sources& from);
void add_aerie_collectors(Collectors& collectors, const Sources& from);

// The text of /metrics, in pieces. The server goes on in between, so two metrics may be of different moments.
class Scrape {
 public:
  // A piece ends with the item that reaches either, or with its collector.
  static constexpr std::size_t piece_size = 16384;
  static constexpr std::size_t items_per_piece = 1024;

  explicit Scrape(const Collectors& collectors) : collectors_(&collectors) {}

  // Appends a piece, which may be empty, and says whether more follow.
  bool operator()(std::string& piece);

 private:
  const Collectors* collectors_;
  std::size_t collector_ = 0;
  std::size_t item_ = 0;
  Exposition text_;
};

}  // namespace aerie::metrics
