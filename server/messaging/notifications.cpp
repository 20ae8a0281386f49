#include "server/messaging/notifications.h"

#include <fmt/core.h>

#include <string>

namespace aerie {
namespace {

std::string channel(std::string_view kind, const Change& change, std::string_view subject) {
  return fmt::format("__{}@{}__:{}", kind, change.db, subject);
}

// With its length first, since it may hold any separator.
std::string counted(std::string_view text) { return fmt::format("{}:{}", text.size(), text); }

}  // namespace

Notifications::Notifications(Config& config, Dataset& dataset, PubSub& pubsub)
    : wanted_(config.settings().notify_keyspace_events), dataset_(dataset), pubsub_(pubsub) {
  const auto apply = [this] { dataset_.observers.set(*this, wanted_ != NotifyClass::none); };
  apply();
  config.on_change({"notify-keyspace-events"}, apply);
}

Notifications::~Notifications() { dataset_.observers.remove(*this); }

void Notifications::on_change(const Change& change) {
  if (!pubsub_.is_anyone_listening() || !has(wanted_, change.event.notify_class)) return;
  const std::string_view event = change.event.name;
  if (has(wanted_, NotifyClass::keyspace)) pubsub_.publish(channel("keyspace", change, change.key), event);
  if (has(wanted_, NotifyClass::keyevent)) pubsub_.publish(channel("keyevent", change, event), change.key);
  if (!change.fields.empty()) publish_fields(change);
}

void Notifications::publish_fields(const Change& change) {
  using enum NotifyClass;
  if (!has(wanted_, subkeyspace | subkeyevent | subkeyspaceitem | subkeyspaceevent)) return;
  const std::string event(change.event.name);
  const std::string key(change.key);
  std::string fields;
  for (const std::string_view field : change.fields) fields += (fields.empty() ? "" : ",") + counted(field);

  if (has(wanted_, subkeyspace)) pubsub_.publish(channel("subkeyspace", change, key), event + "|" + fields);
  if (has(wanted_, subkeyevent))
    pubsub_.publish(channel("subkeyevent", change, event), counted(key) + "|" + fields);
  if (has(wanted_, subkeyspaceitem) && key.find('\n') == std::string::npos) {
    for (const std::string_view field : change.fields) {
      pubsub_.publish(channel("subkeyspaceitem", change, key + "\n" + std::string(field)), event);
    }
  }
  if (has(wanted_, subkeyspaceevent))
    pubsub_.publish(channel("subkeyspaceevent", change, event + "|" + key), fields);
}

}  // namespace aerie
