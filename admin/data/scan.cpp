#include "admin/data/scan.h"

#include <fmt/core.h>

#include <algorithm>

#include "admin/common/progress_bar.h"
#include "admin/data/rdb_records.h"
#include "base/numbers.h"
#include "base/text.h"
#include "server/command/command_table.h"
#include "server/command/renaming.h"
#include "server/config/settings.h"
#include "server/persistence/aof_load.h"
#include "server/persistence/aof_reader.h"
#include "store/keyspace/type_descriptor.h"

namespace aerie::admin {
namespace {

std::optional<UnixTime> parse_unix_time(std::string_view text) {
  const std::optional<std::int64_t> seconds = parse_integer(text);
  return seconds ? std::optional(UnixTime(std::chrono::seconds(*seconds))) : std::nullopt;
}

ByteCount encoded_size(Arguments words) {
  Digits digits;
  const auto header_size = [&](std::size_t number) {
    return digits.print(static_cast<std::int64_t>(number)).size() + 3;
  };
  ByteCount size = header_size(words.size());
  for (const std::string_view word : words) size += header_size(word.size()) + word.size() + 2;
  return size;
}

// AofReader passes over comments, so they are read from the gap that they leave between two commands.
std::optional<UnixTime> timestamp_between(const File& file, std::uint64_t start, std::uint64_t end) {
  constexpr std::string_view mark = "#TS:";
  std::string gap(std::min<std::uint64_t>(end - start, 4 * kibibyte), '\0');
  gap.resize(file.read(end - gap.size(), gap));
  const std::size_t found = gap.rfind(mark);
  if (found == std::string::npos) return std::nullopt;
  const std::string_view rest = std::string_view(gap).substr(found + mark.size());
  return parse_unix_time(rest.substr(0, rest.find_first_of("\r\n")));
}

bool may_be_replayed(const Command& command) {
  return belongs_in_aof(command) || command.name == "multi" || is_exec(command);
}

class Scanner {
 public:
  Scanner(const DataFiles& data, OfflineServer& server, ScanObserver& observer)
      : data_(data), server_(server), observer_(observer), progress_("Reading", data.total_bytes()) {}

  ScanResult run() {
    for (; index_ < data_.files.size() && !result_.damage && !observer_.has_seen_enough(); ++index_) {
      scan_file();
      bytes_before_ += file().size;
    }
    return result_;
  }

 private:
  using Record = RdbRecords::Record;

  const DataFile& file() const { return data_.files[index_]; }
  void stop(Damage::Kind kind, std::string_view cause, std::uint64_t offset, std::uint64_t sound_size) {
    result_.damage = {kind, std::string(cause), {index_, offset}, sound_size};
  }

  void scan_file() {
    if (!file().file)
      return stop(Damage::Kind::missing_file, "the manifest lists it, but it is missing", 0, 0);
    const std::uint64_t rdb_size = file().starts_with_rdb ? scan_rdb() : 0;
    if (result_.damage) return;
    if (data_.kind == DataFiles::Kind::snapshot) {
      result_.trailing_bytes = file().size - rdb_size;
    } else {
      scan_commands(rdb_size);
    }
  }

  // Gives its size.
  std::uint64_t scan_rdb() {
    RdbRecords records(*file().file);
    try {
      for (const Record* record = nullptr; (record = &records.next())->kind != Record::Kind::end;) {
        take(*record, records);
        progress_.update(records.end());
      }
    } catch (const store::rdb::FormatError& error) {
      stop(Damage::Kind::in_rdb, error.cause(), error.offset(), records.version() == 0 ? 0 : records.start());
    }
    result_.rdb_version = records.version();
    return records.end();
  }

  void take(const Record& record, const RdbRecords& records) {
    if (RdbRecords::is_key(record)) {
      ScannedKey key{.database = records.database(),
                     .name = record.key,
                     .length = record.text.size(),
                     .bytes_in_file = records.end() - records.start(),
                     .expiry = record.expiry};
      if (record.kind == Record::Kind::collection) {
        key.type = record.value->type();
        key.length = store::descriptor_of(key.type).length(*record.value);
      }
      ++result_.keys;
      observer_.on_key(key);
    } else if (record.kind == Record::Kind::select) {
      result_.highest_database = std::max(result_.highest_database, record.number);
    } else if (record.kind == Record::Kind::aux && record.key == "ctime") {
      result_.rdb_time = parse_unix_time(record.text);
    } else if (record.kind == Record::Kind::function) {
      take_library(record.text, records.start());
    }
  }

  void take_library(std::string_view code, std::uint64_t offset) {
    const std::optional<std::string> error = server_.library_error(code);
    if (!error) {
      ++result_.libraries;
    } else if (!result_.bad_library) {
      result_.bad_library = {
          Damage::Kind::in_rdb, "a library of functions does not load: " + *error, {index_, offset}, offset};
    }
  }

  void scan_commands(std::uint64_t start) {
    AofReader reader(*file().file, start);
    std::uint64_t previous_end = start;
    std::uint64_t commands_in_unit = 0;
    AofReader::Status status{};
    while ((status = reader.next()) == AofReader::Status::command) {
      const std::uint64_t offset = reader.offset();
      if (offset > previous_end) take_timestamp(timestamp_between(*file().file, previous_end, offset));
      const ByteCount size = encoded_size(reader.words());
      previous_end = offset + size;

      const std::uint64_t unit_start = transaction_start_.value_or(offset);
      const Command* command = find_despite_renaming(server_.commands(), reader.words());
      if (const std::string cause = fault_of(command, reader.words()); !cause.empty())
        return stop(Damage::Kind::in_commands, cause, offset, unit_start);
      observer_.on_command({*command,
                            reader.words(),
                            size,
                            {index_, unit_start},
                            unit_start == offset,
                            result_.last_timestamp});
      if (observer_.has_seen_enough()) return;

      if (!is_keyword(reader.words()[0], own_name(*command))) result_.has_renamed_commands = true;
      follow(*command, reader.words(), offset);
      ++commands_in_unit;
      if (!transaction_start_) result_.commands += std::exchange(commands_in_unit, 0);
      progress_.update(bytes_before_ + offset);
    }
    end_commands(status, reader);
  }

  void take_timestamp(std::optional<UnixTime> time) {
    if (!time) return;
    result_.last_timestamp = time;
    if (!result_.first_timestamp) result_.first_timestamp = time;
  }

  // Empty if the server would run it.
  std::string fault_of(const Command* command, Arguments words) const {
    if (!command) {
      return fmt::format(
          "the command '{}' is unknown. If that name comes from rename-command, this is no damage: add "
          "--rename-command",
          shown_key(words[0]));
    }
    const std::string& name = command->full_name;
    if (!command->accepts(words.size())) return fmt::format("'{}' has the wrong number of arguments", name);
    if (!may_be_replayed(*command)) return fmt::format("'{}' has no place in an append-only file", name);
    if (name == "select" && parse_integer(words[1]).value_or(-1) < 0) return "SELECT names no database";
    return "";
  }

  void follow(const Command& command, Arguments words, std::uint64_t offset) {
    if (command.full_name == "multi") {
      // Like the server, it takes a MULTI inside a transaction, and an EXEC outside one.
      transaction_start_ = transaction_start_.value_or(offset);
    } else if (is_exec(command)) {
      transaction_start_.reset();
    } else if (command.full_name == "select") {
      take_database(words[1]);
    } else if (command.full_name == "move") {
      take_database(words[2]);
    } else if (command.full_name == "swapdb") {
      take_database(words[1]);
      take_database(words[2]);
    } else if (command.full_name == "copy") {
      for (std::size_t i = 3; i + 1 < words.size(); ++i) {
        if (is_keyword(words[i], "DB")) take_database(words[i + 1]);
      }
    }
  }

  void take_database(std::string_view word) {
    const std::int64_t number = std::max<std::int64_t>(parse_integer(word).value_or(0), 0);
    result_.highest_database = std::max(result_.highest_database, static_cast<std::uint64_t>(number));
  }

  void end_commands(AofReader::Status status, const AofReader& reader) {
    if (status == AofReader::Status::end && !transaction_start_) return;
    const std::uint64_t sound_size = transaction_start_.value_or(reader.offset());
    if (status == AofReader::Status::damaged)
      return stop(Damage::Kind::in_commands, reader.cause(), reader.offset(), sound_size);
    const std::string cause = transaction_start_ ? "the file ends inside a transaction"
                                                 : "the file ends inside a command, or in zeros";
    if (bytes_before_ + file().size == data_.total_bytes())
      return stop(Damage::Kind::torn_end, cause, sound_size, sound_size);
    stop(Damage::Kind::in_commands, cause + ", and later files depend on it", sound_size, sound_size);
  }

  const DataFiles& data_;
  OfflineServer& server_;
  ScanObserver& observer_;
  ProgressBar progress_;
  std::size_t index_ = 0;
  std::uint64_t bytes_before_ = 0;
  std::optional<std::uint64_t> transaction_start_;
  ScanResult result_;
};

}  // namespace

ScanResult scan(const DataFiles& data, OfflineServer& server, ScanObserver& observer) {
  return Scanner(data, server, observer).run();
}

void add_loading_warnings(const DataFiles& data, const ScanResult& result, Report& report) {
  if (result.highest_database >= static_cast<std::uint64_t>(Settings().databases)) {
    report.add(Severity::warning, "databases",
               fmt::format("the data uses database {}, so the setting 'databases' must be higher than that",
                           result.highest_database));
  }
  if (result.has_renamed_commands) {
    report.add(Severity::warning, "commands",
               "the AOF has renamed commands, so a server that loads it needs the same rename-command lines");
  }
  if (result.trailing_bytes > 0) {
    report.add(Severity::warning, "files",
               fmt::format("the {} after the snapshot's end are not read. If this is an append-only file, "
                           "give it a name that ends in .aof",
                           counted(result.trailing_bytes, "byte")));
  }
  if (data.kind == DataFiles::Kind::single_aof && data.file_name.ends_with(".incr.aof"))
    report.add(Severity::warning, "files",
               "this is one part of an AOF: name its folder to take in all of it");
}

}  // namespace aerie::admin
