#include "admin/common/offline_server.h"

#include "server/command/renaming.h"
#include "server/persistence/system_disk.h"
#include "server/subsystems.h"
#include "store/memory/reclaimer.h"

namespace aerie::admin {

struct OfflineServer::Parts {
  static constexpr std::size_t max_descriptors = 1024;

  Config config;
  Clock clock;
  eventloop::EventLoop loop{max_descriptors};
  SystemDisk disk{loop};
  Core core{config, loop, clock, disk.disk()};
};

OfflineServer::OfflineServer() : parts_(std::make_unique<Parts>()) {}

OfflineServer::~OfflineServer() {
  parts_.reset();
  while (store::reclaim_some()) continue;
}

Config& OfflineServer::config() { return parts_->config; }
CommandTable& OfflineServer::commands() { return parts_->core.commands; }
FileSystem& OfflineServer::files() { return parts_->disk.disk().files; }
const store::EncodingLimits& OfflineServer::encoding_limits() const { return parts_->core.dataset.limits; }

void OfflineServer::rename(const Renames& renames) {
  for (const auto& [from, to] : renames) {
    const CommandRename line{from, to, "command line"};
    rename_commands(commands(), {&line, 1});
  }
}

std::optional<std::string> OfflineServer::library_error(std::string_view code) try {
  parts_->clock.refresh();
  parts_->core.subsystems->scripting.functions().load({&code, 1}, FunctionRegistry::Policy::flush,
                                                      std::chrono::seconds(10));
  return std::nullopt;
} catch (const CommandError& error) {
  return error.text();
}

}  // namespace aerie::admin
