#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "admin/common/offline_server.h"
#include "admin/common/report.h"
#include "admin/data/data_files.h"
#include "base/time.h"
#include "server/command/command.h"
#include "store/keyspace/type.h"

namespace aerie::admin {

struct ScannedKey {
  std::uint64_t database = 0;
  std::string_view name;
  store::Type type = store::Type::string;
  // A string's bytes, or a collection's items.
  std::uint64_t length = 0;
  ByteCount bytes_in_file = 0;
  Expiry expiry;
};

struct ScannedCommand {
  const Command& command;
  Arguments words;
  ByteCount bytes_in_file = 0;
  // Where its transaction starts, or else the command itself.
  Position unit_start;
  bool starts_unit = false;
  // The last timestamp before it.
  std::optional<UnixTime> time;
};

// The first word of the command, unless it is renamed.
inline std::string_view own_name(const Command& command) {
  return command.parent ? command.parent->name : command.name;
}

class ScanObserver {
 public:
  virtual void on_key(const ScannedKey& /*key*/) {}
  // Also for the commands of a transaction that turns out to have no end.
  virtual void on_command(const ScannedCommand& /*command*/) {}
  // Asked after each command.
  virtual bool has_seen_enough() const { return false; }

  virtual ~ScanObserver() = default;
};

struct Damage {
  enum class Kind : std::uint8_t {
    in_rdb,
    in_commands,
    torn_end,  // What a crash leaves, or a write that is under way. The server cuts it off by itself.
    missing_file,
  };

  Kind kind = Kind::in_commands;
  std::string cause;
  Position found_at;
  // In the same file, the end of the last whole record, command or transaction.
  std::uint64_t sound_size = 0;

  Finding as_finding(Severity severity, const DataFiles& data) const {
    return {severity, "damage", cause, Finding::Place{data.files[found_at.file].path, found_at.offset}};
  }
};

// The figures are of what is whole, up to the damage.
struct ScanResult {
  std::optional<Damage> damage;
  // A library of functions that does not load keeps the server from starting, but hides nothing after it.
  std::optional<Damage> bad_library;
  int rdb_version = 0;
  std::optional<UnixTime> rdb_time;
  std::uint64_t keys = 0;
  std::uint64_t libraries = 0;
  std::uint64_t commands = 0;
  std::uint64_t highest_database = 0;
  bool has_renamed_commands = false;
  std::optional<UnixTime> first_timestamp;
  std::optional<UnixTime> last_timestamp;
  // After the end of a snapshot. The server ignores them.
  ByteCount trailing_bytes = 0;
};

// Reads up to the first damage. It checks each command's name and number of words, but runs none.
ScanResult scan(const DataFiles& data, OfflineServer& server, ScanObserver& observer);

// Adds what a server needs to be told beyond its defaults, or would ignore.
void add_loading_warnings(const DataFiles& data, const ScanResult& result, Report& report);

}  // namespace aerie::admin
