#include "admin/data/check_data.h"

#include <fmt/core.h>

#include <map>

#include "admin/data/prefix_tally.h"
#include "admin/data/scan.h"
#include "store/keyspace/type_descriptor.h"

namespace aerie::admin {
namespace {

// The rows with the most bytes, of all that were offered.
class Biggest {
 public:
  explicit Biggest(std::size_t top) : top_(top) {}

  bool has_place_for(ByteCount bytes) const { return rows_.size() < top_ || bytes > rows_.rbegin()->first; }
  void add(ByteCount bytes, std::vector<Cell> row) {
    rows_.emplace(bytes, std::move(row));
    if (rows_.size() > top_) rows_.erase(std::prev(rows_.end()));
  }
  Table table(std::string name, std::vector<std::string> columns) const {
    Table table{std::move(name), std::move(columns)};
    for (const auto& [bytes, row] : rows_) table.rows.push_back(row);
    return table;
  }

 private:
  std::size_t top_;
  std::multimap<ByteCount, std::vector<Cell>, std::greater<>> rows_;
};

// One byte more than is shown, so that it shows as cut.
KeyName shortened(std::string_view key) { return {std::string(key.substr(0, max_shown_key_size + 1))}; }

using TallyByName = std::map<std::string_view, Tally>;

Table table_of(const TallyByName& tallies, std::string name, std::vector<std::string> columns) {
  Biggest sorted(tallies.size());
  for (const auto& [label, tally] : tallies)
    sorted.add(tally.bytes, {std::string(label), tally.count, Size{tally.bytes}});
  return sorted.table(std::move(name), std::move(columns));
}

class Statistics final : public ScanObserver {
 public:
  explicit Statistics(const CheckDataOptions& options)
      : top_(options.top), key_prefixes_(options.separator), command_prefixes_(options.separator) {}

  void on_key(const ScannedKey& key) override {
    const std::string_view type = store::name_of(key.type);
    types_[type].add({1, key.bytes_in_file});
    key_prefixes_.add(key.name, key.bytes_in_file);
    if (key.expiry) ++keys_with_expiry_;
    if (key.expiry && *key.expiry < now_) ++keys_expired_;
    if (!biggest_keys_.has_place_for(key.bytes_in_file)) return;
    biggest_keys_.add(key.bytes_in_file, {Size{key.bytes_in_file}, std::string(type), key.length,
                                          key.database, shortened(key.name)});
  }

  void on_command(const ScannedCommand& scanned) override {
    const ByteCount bytes = scanned.bytes_in_file;
    commands_[scanned.command.full_name].add({1, bytes});
    const std::vector<KeyPosition> keys = scanned.command.keys_in(scanned.words);
    if (keys.empty()) return;
    const std::string_view key = scanned.words[keys[0].index];
    command_prefixes_.add(key, bytes);
    if (biggest_commands_.has_place_for(bytes))
      biggest_commands_.add(bytes, {Size{bytes}, scanned.command.full_name, shortened(key)});
  }

  void add_to(Report& report) const {
    report.set("keys_with_expiry", keys_with_expiry_);
    report.set("keys_expired", keys_expired_);
    report.tables.insert(report.tables.end(),
                         {table_of(types_, "keys_by_type", {"type", "keys", "bytes"}),
                          key_prefixes_.table("keys_by_prefix", "keys", top_),
                          biggest_keys_.table("biggest_keys", {"bytes", "type", "length", "db", "key"}),
                          table_of(commands_, "commands_by_name", {"command", "commands", "bytes"}),
                          command_prefixes_.table("commands_by_prefix", "commands", top_),
                          biggest_commands_.table("biggest_commands", {"bytes", "command", "key"})});
    if (!commands_.empty()) {
      report.add(Severity::note, "figures",
                 "commands are counted, not run: the figures of keys are of the AOF's base snapshot alone");
    }
    if (!key_prefixes_.is_exact() || !command_prefixes_.is_exact()) {
      report.add(Severity::note, "figures",
                 fmt::format("there are more than {} prefixes, so the figures of each are lower bounds",
                             PrefixTally::max_prefixes));
    }
  }

 private:
  std::size_t top_;
  Time now_ = std::chrono::floor<Time::duration>(std::chrono::system_clock::now());
  std::uint64_t keys_with_expiry_ = 0;
  std::uint64_t keys_expired_ = 0;
  TallyByName types_;
  TallyByName commands_;
  PrefixTally key_prefixes_;
  PrefixTally command_prefixes_;
  Biggest biggest_keys_{top_};
  Biggest biggest_commands_{top_};
};

void describe(const DataFiles& data, const ScanResult& result, Report& report) {
  const bool is_snapshot = data.kind == DataFiles::Kind::snapshot;
  report.set("format", is_snapshot ? "rdb" : "aof");
  report.set("bytes", Size{data.total_bytes()});
  if (result.rdb_version != 0) report.set("rdb_version", static_cast<std::uint64_t>(result.rdb_version));
  if (result.rdb_time) report.set("snapshot_time", *result.rdb_time);
  if (result.first_timestamp) report.set("first_timestamp", *result.first_timestamp);
  if (result.last_timestamp) report.set("last_timestamp", *result.last_timestamp);
  if (!is_snapshot) report.set("commands", result.commands);
  report.set("function_libraries", result.libraries);
  report.set("keys", result.keys);
  if (data.kind != DataFiles::Kind::aof_folder) return;
  Table files{"files", {"bytes", "name"}};
  for (const DataFile& file : data.files) files.rows.push_back({Size{file.size}, name_in_folder(file.path)});
  report.tables.push_back(std::move(files));
}

std::string verdict_on(const ScanResult& result) {
  if (!result.damage && !result.bad_library) return "The data is sound.";
  if (!result.bad_library && result.damage->kind == Damage::Kind::torn_end)
    return "The end is unfinished, as after a crash. With aof-load-truncated yes, the server cuts it off.";
  return "Aerie cannot load this data. 'aerie-admin repair' shows what can be salvaged.";
}

}  // namespace

Report check_data(const CheckDataOptions& options) {
  OfflineServer server;
  server.rename(options.renames);
  const DataFiles data = DataFiles::open(server.files(), options.path);
  Statistics statistics(options);
  const ScanResult result = scan(data, server, statistics);

  Report report;
  describe(data, result, report);
  statistics.add_to(report);
  add_loading_warnings(data, result, report);
  if (result.bad_library) report.findings.push_back(result.bad_library->as_finding(Severity::problem, data));
  if (result.damage) {
    report.findings.push_back(result.damage->as_finding(Severity::problem, data));
    report.add(Severity::note, "figures", "the figures end where the damage is");
  }
  report.summary = verdict_on(result);
  return report;
}

}  // namespace aerie::admin
