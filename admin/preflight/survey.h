#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "admin/common/offline_server.h"
#include "admin/common/report.h"
#include "admin/preflight/client.h"

namespace aerie::admin {

// The fields of an INFO reply.
class InfoReply {
 public:
  InfoReply() = default;
  explicit InfoReply(std::string_view text);

  // Empty, or 0, if it is not there.
  std::string text(const std::string& name) const;
  std::uint64_t number(const std::string& name) const;
  // The fields whose names start with `prefix`, by the rest of their names, and of each the number `part`.
  // For "db0:keys=3,expires=1", "db" and "keys" give 3 for "0".
  std::map<std::string, std::uint64_t> parts(std::string_view prefix, std::string_view part) const;

 private:
  std::map<std::string, std::string> fields_;
};

// What the checks of one preflight share.
struct Survey {
  // Gives nothing if the server refuses, and reports that `what` is unchecked.
  std::optional<Reply> ask(const Client::Request& request, const std::string& topic, std::string_view what);
  void report_refusal(const Client::Request& request, const Reply& reply, const std::string& topic,
                      std::string_view what);

  Client& source;
  OfflineServer& aerie;
  Report& report;
};

}  // namespace aerie::admin
