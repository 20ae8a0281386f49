#include "server/acl/denial_log.h"

#include <algorithm>
#include <utility>

namespace aerie {
namespace {

struct Names {
  std::string_view in_log;
  std::string_view in_info;
};

// In the order of Denial::Reason.
constexpr auto reasons = std::to_array<Names>({{"database", "acl_access_denied_db"},
                                               {"command", "acl_access_denied_cmd"},
                                               {"key", "acl_access_denied_key"},
                                               {"channel", "acl_access_denied_channel"},
                                               {"auth", "acl_access_denied_auth"},
                                               {"tls-cert", "acl_access_denied_tls_cert"}});

}  // namespace

DenialLog::DenialLog(Info& info) {
  info.add(InfoSection::stats, [this](InfoFields& fields) {
    for (std::size_t reason = 0; reason < reasons.size(); ++reason)
      fields.set(reasons[reason].in_info, counts_[reason]);
  });
  info.on_reset([this] { counts_ = {}; });
}

std::string_view DenialLog::name_of(Denial::Reason reason) {
  return reasons[static_cast<std::size_t>(reason)].in_log;
}

void DenialLog::add(Subject subject, std::string client, Time now, std::size_t maximum) {
  ++counts_[static_cast<std::size_t>(subject.reason)];
  const auto end = entries_.begin() + std::min(std::ssize(entries_), grouping_depth);
  const auto same = std::find_if(entries_.begin(), end, [&](const Entry& entry) {
    return entry.subject == subject && std::chrono::abs(now - entry.updated) <= grouping_time;
  });
  if (same != end) {
    std::rotate(entries_.begin(), same, same + 1);
  } else {
    entries_.push_front({.subject = std::move(subject), .id = next_id_++, .created = now});
  }
  Entry& entry = entries_.front();
  ++entry.count;
  entry.updated = now;
  entry.client = std::move(client);
  while (entries_.size() > maximum) entries_.pop_back();
}

}  // namespace aerie
