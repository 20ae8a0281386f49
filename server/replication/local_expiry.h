#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "base/clock.h"
#include "server/config/settings.h"
#include "server/data/dataset.h"
#include "server/engine/engine.h"

namespace aerie {

// On a writable replica, removes the keys and fields whose expiry time one of its own clients has set. The
// primary knows nothing of those, so no DEL would ever come. Once it changes such a key, it decides again.
class LocalExpiry final : private ChangeObserver {
 public:
  struct Parts {
    const Settings& settings;
    Clock& clock;
    Dataset& dataset;
    Engine& engine;
  };

  explicit LocalExpiry(const Parts& parts) : parts_(parts) {}
  LocalExpiry(const LocalExpiry&) = delete;
  LocalExpiry& operator=(const LocalExpiry&) = delete;
  ~LocalExpiry();

  // When the role or `replica-read-only` may have changed.
  void follow_settings();
  // At the end of each turn.
  void advance(std::chrono::nanoseconds share) { has_backlog_ = !by_db_.empty() && expire_some(share); }
  bool has_backlog() const { return has_backlog_; }
  std::size_t tracked_keys() const;

 private:
  // When to look at each key of one database next.
  struct Schedule {
    void put(std::string_view key, Time time);
    // Whether the key was there.
    bool remove(std::string_view key);

    std::map<std::string, Time, std::less<>> time_of;
    // Its views are of the keys above.
    std::set<std::pair<Time, std::string_view>> by_time;
  };

  void on_change(const Change& change) override;
  void before_flush(std::optional<int> db) override;
  void before_swap(int a, int b) override;
  bool expire_some(std::chrono::nanoseconds share);

  Parts parts_;
  std::map<int, Schedule> by_db_;
  bool has_backlog_ = false;
};

}  // namespace aerie
