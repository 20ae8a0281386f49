#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace aerie {
class CommandTable;
class Config;
class FileSystem;
namespace store {
struct EncodingLimits;
}
}  // namespace aerie

namespace aerie::admin {

// As in `rename-command`: a command's own name, and its new one.
using Renames = std::vector<std::pair<std::string, std::string>>;

// The server's Core, with default settings and never started: it has no socket and loads no data. Asking it
// keeps aerie-admin's idea of what Aerie supports the same as the server's.
class OfflineServer {
 public:
  OfflineServer();
  ~OfflineServer();

  Config& config();
  CommandTable& commands();
  // Throws a ConfigError, which does not show the new name.
  void rename(const Renames& renames);
  FileSystem& files();
  // They follow config().
  const store::EncodingLimits& encoding_limits() const;
  // Why FUNCTION LOAD would refuse this code. It runs in the sandbox, for at most 10 seconds.
  std::optional<std::string> library_error(std::string_view code);

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace aerie::admin
