#include "server/monitoring/keyspace_info.h"

#include <fmt/core.h>

#include <array>
#include <string>

#include "store/keyspace/type_descriptor.h"

namespace aerie {
namespace {

using store::KeySizes;

void add_counts(InfoFields& fields, int db, const store::Database& keys, Time now) {
  fields.add(fmt::format("db{}", db),
             fmt::format("keys={},expires={},avg_ttl={},subexpiry={}", keys.size(), keys.with_expiry(),
                         keys.mean_time_to_live(now).count(), keys.with_expiring_fields()));
}

// The least length of that order, as "512" or "1K".
std::string label_of(std::size_t order) {
  constexpr std::array units{"", "K", "M", "G", "T"};
  return order == 0 ? "0" : fmt::format("{}{}", 1 << (order - 1) % 10, units.at((order - 1) / 10));
}

void add_sizes(InfoFields& fields, int db, const store::Database& keys, Time /*now*/) {
  for (const store::Type type : store::all_types) {
    const std::string_view name = store::descriptor_of(type).keysizes_name();
    if (name.empty()) continue;
    std::string text;
    for (std::size_t order = 0; order < KeySizes::orders; ++order) {
      if (const std::size_t count = keys.sizes().count(type, order))
        text += fmt::format("{}{}={}", text.empty() ? "" : ",", label_of(order), count);
    }
    if (!text.empty()) fields.add(fmt::format("db{}_distrib_{}", db, name), text);
  }
}

}  // namespace

void add_keyspace_info(Info& info, const Dataset& dataset) {
  const auto for_each_database = [&dataset](auto add) {
    return [&dataset, add](InfoFields& fields) {
      for (int db = 0; db < dataset.database_count(); ++db) {
        if (dataset.database(db).size() > 0) add(fields, db, dataset.database(db), dataset.now());
      }
    };
  };
  info.add(InfoSection::keyspace, for_each_database(add_counts));
  info.add(InfoSection::keysizes, for_each_database(add_sizes));
}

}  // namespace aerie
