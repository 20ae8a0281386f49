#include "server/cluster/migration/task.h"

#include <fmt/core.h>

#include <array>

#include "server/config/syntax.h"

namespace aerie::cluster {

std::string_view MigrationTask::state_name() const {
  static constexpr auto names = std::to_array<std::string_view>(
      {"none", "connecting", "auth-reply", "handshake-reply", "syncslots-reply", "init-rdbchannel",
       "accumulate-buffer", "streaming-buffer", "wait-stream-eof", "takeover", "wait-rdbchannel",
       "wait-bgsave-start", "send-bulk-and-stream", "send-stream", "stream-eof", "failed", "canceled",
       "completed"});
  return names.at(static_cast<std::size_t>(state));
}

std::string MigrationTask::text() const {
  return fmt::format("{}:{}:{}:{}:{}:{}", id, source.view(), destination.view(), operation_name(),
                     state_name(), slots.text());
}

SlotSet MigrationTask::incoming_slots_in(std::string_view text) {
  const auto says = [text](std::string_view field) { return text.find(field) != std::string_view::npos; };
  if (!says(":import:") || says(":failed:") || says(":canceled:") || says(":completed:")) return {};
  SlotSet slots;
  for (const std::string& range : syntax::split_at_spaces(text.substr(text.rfind(':') + 1))) {
    const std::size_t dash = range.find('-');
    const std::optional<Slot> first = parse_slot(range.substr(0, dash));
    const std::optional<Slot> last = parse_slot(range.substr(dash + 1));
    if (first && last) slots.insert({*first, *last});
  }
  return slots;
}

}  // namespace aerie::cluster
