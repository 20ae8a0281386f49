#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "admin/client/info_reply.h"
#include "admin/top/sample.h"

// Rates, from two readings of a server's counters. A counter that has fallen was reset, and counts from 0.
namespace aerie::admin::top {

Rates rates_between(const InfoReply& before, const InfoReply& after, Seconds elapsed);
// Those that were called.
std::vector<CommandRow> commands_between(const InfoReply& before, const InfoReply& after, Seconds elapsed);

// Remembers the counters of the last CLIENT LIST.
class ClientMeter {
 public:
  // The busiest clients since the last list.
  Listing<ClientRow> read(std::string_view list, TimePoint now);
  std::size_t client_count() const { return counters_.size(); }

 private:
  struct Counters {
    double commands = 0;
    double cpu_microseconds = 0;
    double traffic = 0;
  };

  std::optional<TimePoint> time_;
  // By client ID.
  std::map<std::uint64_t, Counters> counters_;
};

}  // namespace aerie::admin::top
