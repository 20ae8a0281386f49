#include "admin/data/repair.h"

#include <fmt/core.h>

#include "admin/data/partial_copy.h"
#include "admin/data/rdb_salvage.h"
#include "admin/data/scan.h"

namespace aerie::admin {
namespace {

// Nothing if not even the first file has anything whole.
std::optional<Position> end_of_salvage(const DataFiles& data, const ScanResult& result) {
  if (!result.damage) return data.end();
  const std::size_t file = result.damage->found_at.file;
  if (result.keys + result.libraries + result.commands == 0 && file == 0) return std::nullopt;
  if (result.damage->kind == Damage::Kind::missing_file) return Position{file - 1, data.files[file - 1].size};
  return Position{file, result.damage->sound_size};
}

bool needs_new_rdb(const DataFiles& data, const ScanResult& result) {
  if (result.damage && result.damage->kind == Damage::Kind::in_rdb) return true;
  // Commands may follow the snapshot, and a copy without them would pass for the whole.
  if (result.bad_library && data.kind != DataFiles::Kind::snapshot)
    throw std::runtime_error(result.bad_library->cause + ". In an AOF's base, that cannot be repaired");
  return result.bad_library.has_value();
}

void describe_losses(const DataFiles& data, const ScanResult& result, Position end, Report& report) {
  report.set("bytes_dropped", Size{data.total_bytes() - data.bytes_before(end)});
  for (std::size_t index = end.file + 1; index < data.files.size(); ++index) {
    if (data.files[index].size == 0) continue;
    report.add(Severity::warning, "files",
               data.files[index].path + " is left out, since its commands build on what is lost");
  }
  if (result.damage && result.damage->kind == Damage::Kind::in_rdb) {
    report.add(Severity::warning, "checksum",
               "no checksum vouches for the salvaged keys: one of them may have been altered");
  }
}

}  // namespace

Report repair(const RepairOptions& options) {
  OfflineServer server;
  server.rename(options.renames);
  const DataFiles data = DataFiles::open(server.files(), options.path);
  std::optional<PartialCopy> copy;
  if (options.into) copy.emplace(server.files(), data, *options.into);
  ScanObserver nobody;
  const ScanResult result = scan(data, server, nobody);
  const std::optional<Position> end = end_of_salvage(data, result);

  Report report;
  // Once the copy is written, the damage is dealt with.
  const Severity severity = copy && end ? Severity::warning : Severity::problem;
  if (result.bad_library) report.findings.push_back(result.bad_library->as_finding(severity, data));
  if (result.damage) report.findings.push_back(result.damage->as_finding(severity, data));
  if (!end) {
    report.summary = "Nothing whole comes before the damage, so nothing can be salvaged.";
    return report;
  }

  std::optional<RdbSalvage> salvage;
  if (needs_new_rdb(data, result)) salvage.emplace(data.files[0], end->offset, result.keys);
  const std::uint64_t repeated = salvage ? salvage->repeated_keys() : 0;
  if (repeated > 0) {
    report.add(Severity::warning, "damage",
               fmt::format("left out {} with the name of an earlier one", counted(repeated, "key")));
  }
  report.set("keys_kept", result.keys - repeated);
  if (data.kind != DataFiles::Kind::snapshot) report.set("commands_kept", result.commands);
  describe_losses(data, result, *end, report);
  add_loading_warnings(data, result, report);

  const bool is_sound = !result.damage && !result.bad_library;
  if (!copy) {
    report.summary = is_sound ? "The data is sound, and needs no repair."
                              : "Nothing was written. Add --into FOLDER to write what can be salvaged.";
    return report;
  }
  if (salvage) {
    copy->write(0, [&](NewFile& file) { salvage->write(file, server); });
  } else {
    copy->write_up_to(*end);
  }
  report.set("start_with", copy->start_command(result.highest_database));
  report.summary =
      fmt::format("Wrote {} into {}. The original is unchanged.",
                  is_sound ? "a whole copy of the sound data" : "the salvaged data", *options.into);
  return report;
}

}  // namespace aerie::admin
