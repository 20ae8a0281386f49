#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "admin/client/client.h"
#include "admin/client/info_reply.h"
#include "admin/common/offline_server.h"
#include "admin/common/report.h"

namespace aerie::admin {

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
