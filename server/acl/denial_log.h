#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "base/time.h"
#include "server/acl/selector.h"
#include "server/info/info.h"

namespace aerie {

// What ACL LOG shows, and INFO's counts of it.
class DenialLog {
 public:
  // Of a key, a channel or a user's name, no more than this is kept.
  static constexpr std::size_t longest_text = 1024;

  // Denials that agree in all of this, and come soon after each other, share an entry.
  struct Subject {
    Denial::Reason reason;
    std::string_view context;
    std::string object;
    std::string username;
    bool operator==(const Subject&) const = default;
  };
  struct Entry {
    Subject subject;
    std::int64_t id = 0;
    std::int64_t count = 0;
    Time created;
    Time updated;
    std::string client;
  };

  explicit DenialLog(Info& info);
  DenialLog(const DenialLog&) = delete;

  // Afterwards there are at most `maximum` entries.
  void add(Subject subject, std::string client, Time now, std::size_t maximum);
  void clear() { entries_.clear(); }
  // The latest first.
  const std::deque<Entry>& entries() const { return entries_; }

  static std::string_view name_of(Denial::Reason reason);

 private:
  static constexpr std::chrono::seconds grouping_time{60};
  static constexpr std::ptrdiff_t grouping_depth = 10;

  std::deque<Entry> entries_;
  std::int64_t next_id_ = 0;
  std::array<std::uint64_t, static_cast<std::size_t>(Denial::Reason::certificate) + 1> counts_{};
};

}  // namespace aerie
