#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "server/data/dataset.h"
#include "server/engine/engine.h"
#include "server/engine/jobs.h"
#include "server/info/info.h"
#include "server/messaging/tracked_keys.h"
#include "server/session/sessions.h"

namespace aerie {

// Client-side caching: tells clients when keys that they have read, or that have certain prefixes, change.
// As in Redis, a key is known by its name alone, whatever its database. Its job holds the table of keys to
// `tracking-table-max-keys`.
class Tracking final : public Job, private ChangeObserver, private CommandObserver, private SessionObserver {
 public:
  struct Options {
    std::uint64_t redirect = 0;
    bool broadcast = false;
    bool opt_in = false;
    bool opt_out = false;
    bool no_loop = false;
    std::set<std::string> prefixes;
    // CLIENT CACHING has been said, for the next command.
    bool caching = false;
  };

  Tracking(const Settings& settings, Dataset& dataset, Engine& engine, Sessions& sessions, Info& info);
  ~Tracking();

  // Prefixes are added to those that the session has.
  void enable(Session& session, Options options);
  void disable(Session& session);
  // Null if it does not track.
  Options* options_of(const Session& session);

  std::string_view activity() const override { return "invalidating keys that clients have cached"; }
  bool has_work() override;
  bool step() override;

 private:
  struct Prefix {
    std::set<Session*> sessions;
    // By key, the id of the one session that changed it, or 0.
    std::map<std::string, std::uint64_t> changed;
  };

  void on_change(const Change& change) override;
  void before_flush(std::optional<int> db) override;
  void before_swap(int a, int b) override;
  void before_drop(const SlotSet& /*slots*/) override { before_flush(std::nullopt); }
  void after_command(const Request& request) override;
  void after_unit() override;
  void on_finish(Session& session) override { disable(session); }

  void remember(const Session& reader, std::string_view key);
  std::size_t key_count() const { return readers_ ? readers_->size() : 0; }
  void invalidate(std::string_view key, const TrackedKeys::Ids& ids, std::uint64_t changed_by);
  void forget_all_keys();
  // As in Redis, the table is a part of `used_memory`.
  void count_memory();
  void broadcast(Prefix& prefix);
  // No keys means all.
  void send(Session& session, Arguments keys);

  const Settings& settings_;
  Dataset& dataset_;
  Engine& engine_;
  Sessions& sessions_;
  std::unordered_map<const Session*, Options> options_;
  // Null until a key is read.
  std::unique_ptr<TrackedKeys> readers_;
  std::size_t reader_count_ = 0;
  std::size_t key_bytes_ = 0;
  std::size_t counted_bytes_ = 0;
  std::map<std::string, Prefix> prefixes_;
  bool has_broadcasts_ = false;
};

}  // namespace aerie
