#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "server/data/dataset.h"
#include "server/data/db_key.h"

namespace aerie {

// Who watches which keys. When one changes, each of its watchers gets `watched_key_changed`, and from then on
// watches nothing.
class WatchedKeys final : private ChangeObserver {
 public:
  explicit WatchedKeys(Dataset& dataset) : dataset_(dataset) {}
  WatchedKeys(const WatchedKeys&) = delete;
  WatchedKeys& operator=(const WatchedKeys&) = delete;
  ~WatchedKeys() { dataset_.observers.remove(*this); }

  // In the session's database.
  void watch(Session& session, std::string_view key);
  // Also forgets that a key has changed.
  void unwatch(Session& session) noexcept;
  // A key that has expired since WATCH counts, even if nothing has removed it yet.
  bool has_changed_for(Session& session) const;

  std::size_t key_count() const { return by_key_.size(); }
  std::size_t session_count() const { return by_session_.size(); }

 private:
  enum class Presence { missing, expired, live };
  // For each, whether the key had already expired when it began to watch. Its removal is then no change.
  using Watchers = std::map<Session*, bool>;
  using Keys = std::map<DbKey, Watchers, DbKeyOrder>;

  void on_change(const Change& change) override;
  void before_flush(std::optional<int> db) override;
  void before_swap(int a, int b) override;
  void before_drop(const SlotSet& slots) override;

  Presence presence(int db, std::string_view key) const;
  static void note_replacement(Watchers& watchers, Presence before, Presence after,
                               std::vector<Session*>& hit);
  void tell_of_change(const std::vector<Session*>& sessions);

  Dataset& dataset_;
  Keys by_key_;
  std::unordered_map<const Session*, std::vector<Keys::iterator>> by_session_;
};

}  // namespace aerie
