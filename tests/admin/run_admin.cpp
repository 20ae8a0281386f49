#include "tests/admin/run_admin.h"

#include <filesystem>
#include <nlohmann/json.hpp>
#include <sstream>

#include "protocol/request_writer.h"
#include "protocol/words.h"

namespace aerie::test {

std::string admin_binary() { return AERIE_ADMIN_BINARY; }

int AdminReport::count(std::string_view severity, std::string_view part) const {
  int found = 0;
  for (int index = 0;; ++index) {
    const std::string finding = "/findings/" + std::to_string(index);
    if (!values.contains(finding + "/severity")) return found;
    found += values.at(finding + "/severity") == severity &&
             values.at(finding + "/message").find(part) != std::string::npos;
  }
}

AdminReport run_admin(const Words& arguments, const Words& environment) {
  Launch launch{{admin_binary(), "--json"}, {"AERIE_ADMIN_PASSWORD=", "REDISCLI_AUTH="}};
  launch.command.insert(launch.command.end(), arguments.begin(), arguments.end());
  launch.environment.insert(launch.environment.end(), environment.begin(), environment.end());
  const TemporaryFolder folder;
  AdminReport report{.status = Process(launch, folder.path(), folder.path("output")).wait()};
  report.output = read_file(folder.path("output"));
  // A line for people may follow the JSON.
  nlohmann::json json;
  std::istringstream(report.output) >> json;
  const nlohmann::json flat = json.flatten();
  for (const auto& item : flat.items())
    report.values[item.key()] =
        item.value().is_string() ? item.value().get<std::string>() : item.value().dump();
  return report;
}

std::string aof_of(const Words& lines) {
  std::string bytes;
  for (const std::string& line : lines) {
    if (line.starts_with('#')) {
      bytes += line + "\r\n";
    } else {
      protocol::append_command(bytes, protocol::split_words(line).value());
    }
  }
  return bytes;
}

std::string write_aof_folder(const TemporaryFolder& folder, const std::string& base,
                             const Words& increments) {
  std::string path = folder.path("appendonlydir");
  std::filesystem::create_directory(path);
  std::string manifest;
  const auto add = [&](std::size_t number, const std::string& kind, const std::string& bytes) {
    const std::string name = "appendonly.aof." + std::to_string(number) + '.' + kind;
    write_file(path + '/' + name, bytes);
    manifest += "file " + name + " seq " + std::to_string(number) + " type " + kind[0] + '\n';
  };
  if (!base.empty()) add(1, base.starts_with("REDIS") ? "base.rdb" : "base.aof", base);
  for (std::size_t i = 0; i < increments.size(); ++i) add(i + 1, "incr.aof", increments[i]);
  write_file(path + "/appendonly.aof.manifest", manifest);
  return path;
}

std::string snapshot_after(const Words& lines) {
  const ServerProcess server({.config = "rdbcompression no"});
  RawClient client = server.connect();
  for (const std::string& line : lines) {
    if (const Reply reply = client.run(line); reply.is_error()) throw std::runtime_error(reply.text());
  }
  client.run("SAVE");
  return read_file(server.path("dump.rdb"));
}

Words loading_servers() {
  Words binaries{aerie_binary()};
  if (const std::string redis = redis_binary(); !redis.empty()) binaries.push_back(redis);
  return binaries;
}

ServerOptions loading_from(const std::string& folder, const std::string& binary, bool appendonly) {
  return {.binary = binary,
          .config = "aof-load-truncated no\ndir " + folder + "\nappendonly " + (appendonly ? "yes" : "no")};
}

}  // namespace aerie::test
