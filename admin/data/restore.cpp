#include "admin/data/restore.h"

#include <fmt/core.h>

#include "admin/data/partial_copy.h"
#include "admin/data/scan.h"
#include "base/numbers.h"
#include "base/text.h"

namespace aerie::admin {
namespace {

// The absolute expiry time that a command sets, in the forms in which servers write that to an AOF.
Expiry expiry_set_by(const Command& command, Arguments words) {
  const std::string& name = command.full_name;
  std::optional<std::int64_t> time;
  if (name == "pexpireat" || name == "hpexpireat" || name == "restore") {
    time = parse_integer(words[2]);
  } else if (name == "set" || name == "msetex" || name == "hsetex") {
    for (std::size_t i = 2; i + 1 < words.size(); ++i) {
      if (is_keyword(words[i], "PXAT")) time = parse_integer(words[i + 1]);
    }
  }
  return time > 0 ? Expiry(Time(Time::duration(*time))) : std::nullopt;
}

// A place between two units, and what comes before it.
struct Cut {
  Position position;
  std::uint64_t commands = 0;
  std::uint64_t passed_expiries = 0;
  // Of the last command before it.
  std::optional<UnixTime> time;
};

class CutFinder final : public ScanObserver {
 public:
  explicit CutFinder(const RestoreOptions& options) : options_(options) {}

  void on_key(const ScannedKey& key) override { count(key.expiry); }
  void on_command(const ScannedCommand& scanned) override {
    if (scanned.starts_unit) {
      unit_start_ = so_far_;
      unit_start_.position = scanned.unit_start;
    }
    if (options_.to ? scanned.time && *scanned.time > *options_.to : matches(scanned)) {
      cut_ = unit_start_;
      time_after_cut_ = scanned.time;
    }
    ++so_far_.commands;
    so_far_.time = scanned.time;
    count(expiry_set_by(scanned.command, scanned.words));
  }
  bool has_seen_enough() const override { return options_.to && cut_; }

  const std::optional<Cut>& cut() const { return cut_; }
  std::optional<UnixTime> time_after_cut() const { return time_after_cut_; }
  // For a log that ends before the moment. A transaction that has no end is left out.
  Cut at_end(const DataFiles& data, const ScanResult& result) const {
    Cut cut = so_far_;
    cut.position =
        result.damage ? Position{result.damage->found_at.file, result.damage->sound_size} : data.end();
    cut.commands = result.commands;
    return cut;
  }

 private:
  void count(Expiry expiry) {
    if (expiry && *expiry < now_) ++so_far_.passed_expiries;
  }

  bool matches(const ScannedCommand& scanned) const {
    const std::vector<std::string>& wanted = options_.before_last;
    const std::size_t names = scanned.command.parent ? 2 : 1;
    if (wanted.size() > scanned.words.size()) return false;
    if (!is_keyword(scanned.words[0], wanted[0]) && !is_keyword(own_name(scanned.command), wanted[0]))
      return false;
    for (std::size_t i = 1; i < wanted.size(); ++i) {
      if (i < names ? !is_keyword(scanned.words[i], wanted[i]) : scanned.words[i] != wanted[i]) return false;
    }
    return true;
  }

  const RestoreOptions& options_;
  Time now_ = std::chrono::floor<Time::duration>(std::chrono::system_clock::now());
  Cut so_far_;
  Cut unit_start_;
  std::optional<Cut> cut_;
  std::optional<UnixTime> time_after_cut_;
};

// Without its RDB preamble, Redis writes a base as commands. They are the data of one instant, not a history.
bool is_in_rewritten_base(const DataFiles& data, const Cut& cut) {
  return cut.position.file == 0 && data.files[0].path.ends_with(".base.aof");
}

// Why the data of that moment cannot be had. Empty if it can.
std::string obstacle_to_moment(UnixTime moment, const DataFiles& data, const ScanResult& result,
                               const std::optional<Cut>& cut) {
  const auto before = [&](std::string_view what, UnixTime time) {
    return fmt::format("{} is before {}, {}", iso_8601(moment), what, iso_8601(time));
  };
  constexpr std::string_view base = "the AOF's base was written";
  if (!result.first_timestamp) {
    return "the AOF has no timestamps since its base. They are written only with 'aof-timestamp-enabled "
           "yes'. "
           "--before-last needs none";
  }
  if (result.rdb_time && moment < *result.rdb_time)
    return before(base, *result.rdb_time) + ". A rewrite drops the history before it: use an older backup";
  if (cut && is_in_rewritten_base(data, *cut)) return before(base, *result.last_timestamp);
  // Only a base with a time, and nothing after it, says what the data was before the first timestamp.
  if (cut && !cut->time && (cut->commands > 0 || !result.rdb_time))
    return before("the first timestamp", *result.first_timestamp) + ", and what precedes that has no time";
  return "";
}

std::string obstacle_to_command(const RestoreOptions& options, const DataFiles& data,
                                const std::optional<Cut>& cut) {
  if (cut && !is_in_rewritten_base(data, *cut)) return "";
  return fmt::format(
      "the AOF has no {}{} since its base was written. A rewrite drops the history before it, and some "
      "commands are logged as others, such as EXPIRE as PEXPIREAT: check-data lists the names",
      shown_key(uppercase(options.before_last[0])),
      options.before_last.size() > 1 ? " with those arguments" : "");
}

void describe(const DataFiles& data, const Cut& cut, Report& report) {
  report.set("cut_file", name_in_folder(data.files[cut.position.file].path));
  report.set("cut_offset", cut.position.offset);
  report.set("commands_kept", cut.commands);
  report.set("bytes_dropped", Size{data.total_bytes() - data.bytes_before(cut.position)});
  if (cut.time) report.set("last_write_kept", *cut.time);
  if (cut.passed_expiries == 0) return;
  report.add(Severity::warning, "expiry",
             fmt::format("expiry times are absolute, and {} in the restored data will have passed when a "
                         "server loads it. Keys and fields that still have such a time are then gone",
                         cut.passed_expiries));
}

}  // namespace

Report restore(const RestoreOptions& options) {
  OfflineServer server;
  server.rename(options.renames);
  const DataFiles data = DataFiles::open(server.files(), options.path);
  if (data.kind == DataFiles::Kind::snapshot)
    throw std::runtime_error(options.path + " is a snapshot, which holds one instant. restore needs an AOF");
  const PartialCopy copy(server.files(), data, options.into);
  CutFinder finder(options);
  const ScanResult result = scan(data, server, finder);

  Report report{.summary = "Nothing was written."};
  if (const std::optional<Damage>& damage = result.bad_library ? result.bad_library : result.damage) {
    const bool is_harmless = damage->kind == Damage::Kind::torn_end;
    report.findings.push_back(damage->as_finding(is_harmless ? Severity::warning : Severity::problem, data));
    if (!is_harmless) {
      report.summary += " The damage may hide the place to cut at: run 'aerie-admin repair' first.";
      return report;
    }
  }
  const std::string obstacle = options.to ? obstacle_to_moment(*options.to, data, result, finder.cut())
                                          : obstacle_to_command(options, data, finder.cut());
  if (!obstacle.empty()) {
    report.add(Severity::problem, "history", obstacle);
    return report;
  }
  if (!finder.cut())
    report.add(Severity::warning, "history",
               "no timestamp is later than that moment, so every write is kept");

  const Cut cut = finder.cut().value_or(finder.at_end(data, result));
  copy.write_up_to(cut.position);
  describe(data, cut, report);
  if (finder.time_after_cut()) report.set("first_write_dropped", *finder.time_after_cut());
  add_loading_warnings(data, result, report);
  report.set("start_with", copy.start_command(result.highest_database));
  report.summary = fmt::format("Wrote the restored data into {}. The original is unchanged.", options.into);
  return report;
}

}  // namespace aerie::admin
