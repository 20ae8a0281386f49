#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/slots.h"
#include "server/engine/gates.h"
#include "server/info/info.h"
#include "server/session/sessions.h"

// What clients are sent unasked. PubSub delivers messages, Notifications publishes the dataset's changes
// through it, and Tracking sends the invalidations of client-side caching.
namespace aerie {

// Who listens to what, and the delivery of messages to them.
class PubSub final : private SessionObserver {
 public:
  enum class Kind : std::uint8_t { channel, pattern, shard_channel };
  using Topics = std::map<std::string, std::vector<Session*>, std::less<>>;

  PubSub(Sessions& sessions, Gates& gates, Info& info);
  ~PubSub();

  // Doing either twice is the same as once.
  void subscribe(Session& session, Kind kind, std::string_view name);
  void unsubscribe(Session& session, Kind kind, std::string_view name);
  // Ends every subscription to a shard channel of these slots, and tells the subscribers.
  void close_shard_channels(const SlotSet& slots);
  std::vector<std::string> subscriptions_of(const Session& session, Kind kind) const;

  // These give the number of deliveries.
  std::size_t publish(std::string_view channel, std::string_view message);
  std::size_t publish_to_shard(std::string_view channel, std::string_view message);

  const Topics& topics(Kind kind) const { return topics_[static_cast<std::size_t>(kind)]; }
  bool is_anyone_listening() const {
    return !topics(Kind::channel).empty() || !topics(Kind::pattern).empty();
  }

 private:
  // The names are views of the keys of `topics_`. With each is the session's place among its subscribers.
  using Subscriptions = std::array<std::map<std::string_view, std::size_t>, 3>;

  void on_finish(Session& session) override;
  void update(Session& session, const Subscriptions& subscriptions);

  Sessions& sessions_;
  std::array<Topics, 3> topics_;
  std::unordered_map<const Session*, Subscriptions> by_session_;
};

// The bytes of the long messages that subscribers' output refers to.
std::size_t shared_message_memory();

}  // namespace aerie
