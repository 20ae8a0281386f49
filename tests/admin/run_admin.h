#pragma once

#include <cstdint>
#include <map>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/server_process.h"

namespace aerie::test {

using Words = std::vector<std::string>;

std::string admin_binary();

// What `aerie-admin --json` has said. JSON that does not parse throws.
struct AdminReport {
  // By JSON pointer, such as "/biggest_keys/0/key". Throws if there is none.
  const std::string& operator[](const std::string& pointer) const { return values.at(pointer); }
  std::int64_t number(const std::string& pointer) const { return std::stoll(values.at(pointer)); }
  // How many findings of this severity have this in their message.
  int count(std::string_view severity, std::string_view part = "") const;
  friend std::ostream& operator<<(std::ostream& out, const AdminReport& report) {
    return out << report.output;
  }

  int status = 0;
  // Both streams.
  std::string output;
  std::map<std::string, std::string> values;
};

AdminReport run_admin(const Words& arguments, const Words& environment = {});

// Commands as typed in redis-cli, as an AOF has them. A line that starts with '#' stays a comment.
std::string aof_of(const Words& lines);
// Makes `folder`/appendonlydir with these increments, and the base if there is one. Gives its path.
std::string write_aof_folder(const TemporaryFolder& folder, const std::string& base, const Words& increments);
// What Aerie saves after these commands.
std::string snapshot_after(const Words& lines);
// Aerie, and Redis if it is there.
Words loading_servers();
// For a server that loads the data in `folder`, and refuses any that is torn.
ServerOptions loading_from(const std::string& folder, const std::string& binary, bool appendonly);

}  // namespace aerie::test
