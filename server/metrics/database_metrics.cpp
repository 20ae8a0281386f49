// redis_exporter's metrics of each database. As there, an empty one has counts of zero and no mean.
#include <chrono>
#include <optional>
#include <string>

#include "server/metrics/scrape.h"

namespace aerie::metrics {

void add_database_collectors(Collectors& collectors, const Sources& from) {
  using enum Metric::Type;
  using store::Database;
  const auto add = [&](const Metric& metric, auto value_of) {
    const auto write = [&from, metric, value_of](Exposition& text, std::size_t db) {
      if (const std::optional<double> value = value_of(from.dataset.database(static_cast<int>(db))))
        text.add(metric, *value, {{"db", "db" + std::to_string(db)}});
    };
    collectors.push_back({write, static_cast<std::size_t>(from.cluster ? 1 : from.dataset.database_count())});
  };
  add({"redis_db_keys", gauge, "Keys in the database."}, [](const Database& keys) { return keys.size(); });
  add({"redis_db_keys_expiring", gauge, "Keys in the database that have an expiry time."},
      [](const Database& keys) { return keys.with_expiry(); });
  add({"redis_db_avg_ttl_seconds", gauge, "The mean time to live of the keys that have one."},
      [&from](const Database& keys) -> std::optional<double> {
        if (keys.size() == 0) return std::nullopt;
        return std::chrono::duration<double>(keys.mean_time_to_live(from.clock.now())).count();
      });
}

}  // namespace aerie::metrics
