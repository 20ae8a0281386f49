#pragma once

#include <csignal>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/raw_client.h"
#include "tests/support/sanitized.h"

namespace aerie::test {

std::string aerie_binary();

// The servers that the variables AERIE_REDIS and AERIE_VALKEY name. Where one is missing, these give an empty
// path and mark the test as skipped, or as failed if the variable CI is set. The test should then return:
//
//   const std::string redis = redis_binary();
//   if (redis.empty()) return;
std::string redis_binary();
std::string valkey_binary();

struct ServerOptions {
  std::string binary = aerie_binary();
  // Follows lines that set the port, `bind 127.0.0.1`, the folder and `save ""`, in the file redis.conf.
  std::string config;
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::vector<ResourceLimit> limits;
  // If false, the test calls start() or launch() itself, once it has put files in the folder.
  bool start = true;
};

// A server on a free loopback port, with a temporary folder. A crash, a sanitizer's report, or an exit that
// the test did not wait for fails the test.
class ServerProcess {
 public:
  explicit ServerProcess(ServerOptions options = {});
  ~ServerProcess();

  int port() const { return reserved_port_.local_port(); }
  std::string path(std::string_view name) const { return folder_.path(name); }
  const TemporaryFolder& folder() const { return folder_; }
  RawClient connect() const { return RawClient(port()); }
  // All that the server has printed, across restarts.
  std::string log() const { return read_file(path("output.log")); }
  bool logged(std::string_view text) const { return log().find(text) != std::string::npos; }
  // Changes apply from the next start. redis.conf is written again only if `config` changed.
  ServerOptions& options() { return options_; }
  // For the process id, signals, memory and CPU time.
  Process& process() { return process_.value(); }

  // Starts the process, and returns at once.
  void launch();
  // Starts the process, and waits until it has loaded its data and answers.
  void start();
  // Waits for the process to end, and gives its status as a shell would.
  int wait();
  int stop(int signal = SIGTERM);
  void restart(int signal = SIGTERM);

 private:
  bool answers() const;

  ServerOptions options_;
  TemporaryFolder folder_;
  Socket reserved_port_ = Socket::reserve_port();
  std::optional<std::string> written_config_;
  std::optional<Process> process_;
  bool end_expected_ = true;
};

}  // namespace aerie::test
