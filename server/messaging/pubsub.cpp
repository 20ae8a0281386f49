#include "server/messaging/pubsub.h"

#include <algorithm>
#include <bit>
#include <initializer_list>
#include <memory>

#include "base/glob.h"
#include "server/command/command.h"

namespace aerie {
namespace {

// In RESP2 a reply could not be told from a message.
Verdict admit_while_subscribed(const Request& request) {
  const std::string& name = request.command.full_name;
  if (request.session.reply.resp3() || name.ends_with("subscribe") || name == "ping" || name == "quit" ||
      name == "reset") {
    return {};
  }
  return Verdict::refuse(
      "ERR Can't execute '" + name +
      "': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context");
}

// About what a subscription takes, in its two trees.
std::size_t memory_for(std::string_view name) { return name.size() + 160; }

std::size_t shared_message_bytes = 0;

// It lasts until the last subscriber has been sent it.
struct SharedMessage {
  explicit SharedMessage(std::string_view message) : text(message) { shared_message_bytes += text.size(); }
  SharedMessage(const SharedMessage&) = delete;
  ~SharedMessage() { shared_message_bytes -= text.size(); }

  const std::string text;
};

// `head` goes before the message. Many subscribers share one copy of a long one.
std::size_t deliver(const std::vector<Session*>& subscribers, std::initializer_list<std::string_view> head,
                    std::string_view message) {
  const bool is_worth_sharing =
      message.size() >= 4 * kibibyte && (subscribers.size() - 1) * message.size() >= 64 * kibibyte;
  const auto shared = is_worth_sharing ? std::make_shared<const SharedMessage>(message) : nullptr;
  for (Session* subscriber : subscribers) {
    subscriber->push([&](ReplyWriter& writer) {
      writer.push(head.size() + 1);
      for (const std::string_view part : head) writer.bulk(part);
      if (shared) {
        writer.bulk(shared->text, shared);
      } else {
        writer.bulk(message);
      }
    });
  }
  return subscribers.size();
}

}  // namespace

std::size_t shared_message_memory() { return shared_message_bytes; }

PubSub::PubSub(Sessions& sessions, Gates& gates, Info& info) : sessions_(sessions) {
  sessions.observers.add(*this);
  gates.install(Gate::subscribed, admit_while_subscribed);
  info.add(InfoSection::clients,
           [this](InfoFields& fields) { fields.set("pubsub_clients", by_session_.size()); });
  info.add(InfoSection::stats, [this](InfoFields& fields) {
    fields.set("pubsub_channels", topics(Kind::channel).size());
    fields.set("pubsub_patterns", topics(Kind::pattern).size());
    fields.set("pubsubshard_channels", topics(Kind::shard_channel).size());
  });
}

PubSub::~PubSub() { sessions_.observers.remove(*this); }

void PubSub::subscribe(Session& session, Kind kind, std::string_view name) {
  const auto index = static_cast<std::size_t>(kind);
  Subscriptions& subscriptions = by_session_[&session];
  if (subscriptions[index].contains(name)) return;
  auto& [kept_name, subscribers] = *topics_[index].try_emplace(std::string(name)).first;
  // First, so that the two cannot disagree if memory runs out.
  subscribers.reserve(std::bit_ceil(subscribers.size() + 1));
  subscriptions[index].emplace(kept_name, subscribers.size());
  subscribers.push_back(&session);
  session.subscriptions.edit().memory += memory_for(name);
  update(session, subscriptions);
}

void PubSub::unsubscribe(Session& session, Kind kind, std::string_view name) {
  const auto index = static_cast<std::size_t>(kind);
  const auto own = by_session_.find(&session);
  if (own == by_session_.end()) return;
  const auto subscription = own->second[index].extract(name);
  if (!subscription) return;
  session.subscriptions.edit().memory -= memory_for(name);
  const auto topic = topics_[index].find(name);
  Session* last = topic->second[subscription.mapped()] = topic->second.back();
  topic->second.pop_back();
  if (last != &session) by_session_.at(last)[index].at(name) = subscription.mapped();
  if (topic->second.empty()) topics_[index].erase(topic);
  update(session, own->second);
  if (!session.is_subscribed()) by_session_.erase(own);
}

void PubSub::close_shard_channels(const SlotSet& slots) {
  Topics closing;
  for (const auto& topic : topics(Kind::shard_channel)) {
    if (slots.contains(slot_of(topic.first))) closing.insert(topic);
  }
  for (const auto& topic : closing) {
    for (Session* subscriber : topic.second) {
      unsubscribe(*subscriber, Kind::shard_channel, topic.first);
      subscriber->push([&](ReplyWriter& writer) {
        writer.push(3);
        writer.bulk("sunsubscribe");
        writer.bulk(topic.first);
        writer.integer(subscriber->subscriptions->shard_channels);
      });
    }
  }
}

void PubSub::update(Session& session, const Subscriptions& subscriptions) {
  session.subscriptions.edit().channels = static_cast<std::uint32_t>(subscriptions[0].size());
  session.subscriptions.edit().patterns = static_cast<std::uint32_t>(subscriptions[1].size());
  session.subscriptions.edit().shard_channels = static_cast<std::uint32_t>(subscriptions[2].size());
  set_flag(session.gates, Gate::subscribed, session.is_subscribed());
  session.raise_output_limit();
}

std::vector<std::string> PubSub::subscriptions_of(const Session& session, Kind kind) const {
  const auto own = by_session_.find(&session);
  if (own == by_session_.end()) return {};
  std::vector<std::string> names;
  for (const auto& [name, place] : own->second[static_cast<std::size_t>(kind)]) names.emplace_back(name);
  return names;
}

void PubSub::on_finish(Session& session) {
  while (session.is_subscribed()) {
    const Kind kind = session.subscriptions->channels > 0
                          ? Kind::channel
                          : (session.subscriptions->patterns > 0 ? Kind::pattern : Kind::shard_channel);
    unsubscribe(session, kind, by_session_.at(&session)[static_cast<std::size_t>(kind)].begin()->first);
  }
  by_session_.erase(&session);
}

std::size_t PubSub::publish(std::string_view channel, std::string_view message) {
  const auto topic = topics(Kind::channel).find(channel);
  std::size_t deliveries =
      topic == topics(Kind::channel).end() ? 0 : deliver(topic->second, {"message", channel}, message);
  for (const auto& [pattern, subscribers] : topics(Kind::pattern)) {
    if (glob_match(pattern, channel))
      deliveries += deliver(subscribers, {"pmessage", pattern, channel}, message);
  }
  return deliveries;
}

std::size_t PubSub::publish_to_shard(std::string_view channel, std::string_view message) {
  const auto topic = topics(Kind::shard_channel).find(channel);
  return topic == topics(Kind::shard_channel).end() ? 0
                                                    : deliver(topic->second, {"smessage", channel}, message);
}

}  // namespace aerie
