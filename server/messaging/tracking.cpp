#include "server/messaging/tracking.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "store/memory/heap.h"
#include "store/memory/reclaimer.h"

namespace aerie {
namespace {

constexpr std::ptrdiff_t messages_per_step = 100;

// About what a prefix takes, in its three trees.
std::size_t memory_for(std::string_view prefix) { return 2 * prefix.size() + 256; }

// About what a key takes in the table, without its readers.
std::size_t memory_for_key(std::string_view key) { return key.size() + 128; }

}  // namespace

Tracking::Tracking(const Settings& settings, Dataset& dataset, Engine& engine, Sessions& sessions, Info& info)
    : settings_(settings), dataset_(dataset), engine_(engine), sessions_(sessions) {
  sessions.observers.add(*this);
  info.add(InfoSection::clients,
           [this](InfoFields& fields) { fields.set("tracking_clients", options_.size()); });
  info.add(InfoSection::stats, [this](InfoFields& fields) {
    fields.set("tracking_total_keys", key_count());
    fields.set("tracking_total_items", reader_count_);
    fields.set("tracking_total_prefixes", prefixes_.size());
  });
}

Tracking::~Tracking() {
  store::heap::count_foreign(-static_cast<std::ptrdiff_t>(counted_bytes_));
  sessions_.observers.remove(*this);
  dataset_.observers.remove(*this);
  engine_.observers.remove(*this);
}

void Tracking::enable(Session& session, Options options) {
  if (options.broadcast && options.prefixes.empty()) options.prefixes.emplace();
  Options& own = options_[&session];
  const std::set<std::string> added = std::exchange(options.prefixes, std::move(own.prefixes));
  own = std::move(options);
  for (const std::string& prefix : added) {
    own.prefixes.insert(prefix);
    if (prefixes_[prefix].sessions.insert(&session).second)
      session.tracking.edit().memory += memory_for(prefix);
  }
  session.tracking.edit().is_on = true;
  session.tracking.edit().by_broadcast = own.broadcast;
  session.tracking.edit().redirect = own.redirect;
  session.tracking.edit().redirect_is_broken = false;
  dataset_.observers.add(*this);
  engine_.observers.add(*this);
}

void Tracking::disable(Session& session) {
  const auto own = options_.find(&session);
  if (own == options_.end()) return;
  for (const std::string& name : own->second.prefixes) {
    const auto prefix = prefixes_.find(name);
    if (prefix == prefixes_.end() || prefix->second.sessions.erase(&session) == 0) continue;
    session.tracking.edit().memory -= memory_for(name);
    if (prefix->second.sessions.empty()) prefixes_.erase(prefix);
  }
  options_.erase(own);
  session.tracking.edit() = {};
  if (!options_.empty()) return;
  // Changes go unseen from now on, so what was read would be stale for the next client to track.
  forget_all_keys();
  dataset_.observers.remove(*this);
  engine_.observers.remove(*this);
}

Tracking::Options* Tracking::options_of(const Session& session) {
  return session.tracking->is_on ? &options_.at(&session) : nullptr;
}

void Tracking::after_command(const Request& request) {
  const Session& reader = request.session.principal();
  Options* options = options_of(reader);
  if (!options) return;
  const Command& command = request.command;
  const bool wants_it = options->opt_in ? options->caching : !options->caching;
  // What a script reads is seen command by command.
  if (command.is(CommandFlag::readonly) && command.group != Group::scripting && !options->broadcast &&
      wants_it) {
    for (const KeyPosition& key : command.keys_in(request.arguments))
      remember(reader, request.arguments[key.index]);
  }
  const bool is_part = request.session.caller || reader.in_transaction() || reader.transaction->is_executing;
  if (!is_part && !(command.parent && command.parent->name == "client")) options->caching = false;
}

void Tracking::remember(const Session& reader, std::string_view key) {
  if (!readers_) readers_ = std::make_unique<TrackedKeys>();
  const std::size_t count_before = key_count();
  TrackedKeys::Ids& ids = (*readers_)[key];
  if (key_count() > count_before) key_bytes_ += memory_for_key(key);
  if (std::binary_search(ids.begin(), ids.end(), reader.id)) return;
  // A key that never changes would otherwise collect the ids of clients that are long gone.
  if (ids.size() == ids.capacity())
    reader_count_ -= std::erase_if(ids, [this](std::uint64_t id) { return !sessions_.find(id); });
  ids.insert(std::upper_bound(ids.begin(), ids.end(), reader.id), reader.id);
  ++reader_count_;
  count_memory();
}

void Tracking::count_memory() {
  const std::size_t bytes = key_bytes_ + reader_count_ * sizeof(std::uint64_t);
  store::heap::count_foreign(static_cast<std::ptrdiff_t>(bytes - std::exchange(counted_bytes_, bytes)));
}

void Tracking::on_change(const Change& change) {
  if (change.event.is(EventTrait::keeps_content)) return;
  const std::uint64_t changed_by = change.by ? change.by->principal().id.get() : 0;
  for (auto& [name, prefix] : prefixes_) {
    if (!change.key.starts_with(name)) continue;
    std::uint64_t& sole_writer =
        prefix.changed.try_emplace(std::string(change.key), changed_by).first->second;
    if (sole_writer != changed_by) sole_writer = 0;
    has_broadcasts_ = true;
  }
  if (readers_)
    readers_->take(change.key,
                   [&](std::string_view key, const auto& ids) { invalidate(key, ids, changed_by); });
}

void Tracking::invalidate(std::string_view key, const TrackedKeys::Ids& ids, std::uint64_t changed_by) {
  for (const std::uint64_t id : ids) {
    Session* reader = sessions_.find(id);
    const Options* options = reader ? options_of(*reader) : nullptr;
    if (options && !options->broadcast && !(options->no_loop && id == changed_by)) send(*reader, {&key, 1});
  }
  reader_count_ -= ids.size();
  key_bytes_ -= memory_for_key(key);
  count_memory();
}

void Tracking::before_flush(std::optional<int> /*db*/) {
  for (const auto& [id, session] : sessions_.by_id()) {
    if (session->tracking->is_on) send(*session, {});
  }
  forget_all_keys();
}

void Tracking::before_swap(int a, int b) {
  if (a != b) before_flush(std::nullopt);
}

void Tracking::forget_all_keys() {
  reader_count_ = key_bytes_ = 0;
  count_memory();
  if (readers_) store::reclaim(std::move(readers_));
}

void Tracking::after_unit() {
  if (std::exchange(has_broadcasts_, false)) {
    for (auto& [name, prefix] : prefixes_) broadcast(prefix);
  }
  if (has_work()) step();
}

void Tracking::broadcast(Prefix& prefix) {
  if (prefix.changed.empty()) return;
  std::vector<std::string_view> keys;
  for (Session* session : prefix.sessions) {
    const bool no_loop = options_of(*session)->no_loop;
    keys.clear();
    for (const auto& [key, sole_writer] : prefix.changed) {
      if (!no_loop || sole_writer != session->id) keys.push_back(key);
    }
    if (!keys.empty()) send(*session, keys);
  }
  prefix.changed.clear();
}

bool Tracking::has_work() {
  return settings_.tracking_table_max_keys > 0 && key_count() > settings_.tracking_table_max_keys;
}

bool Tracking::step() {
  for (std::ptrdiff_t left = messages_per_step; left > 0 && has_work();) {
    readers_->take_any([&](std::string_view key, const TrackedKeys::Ids& ids) {
      left -= std::max<std::ptrdiff_t>(std::ssize(ids), 1);
      invalidate(key, ids, 0);
    });
  }
  return has_work();
}

void Tracking::send(Session& session, Arguments keys) {
  Session* target = session.tracking->redirect == 0 ? &session : sessions_.find(session.tracking->redirect);
  if (!target) {
    session.tracking.edit().redirect_is_broken = true;
    if (!session.reply.resp3()) return;
    return session.push([&](ReplyWriter& writer) {
      writer.push(2);
      writer.bulk("tracking-redir-broken");
      writer.integer(static_cast<std::int64_t>(session.tracking->redirect));
    });
  }
  // RESP2 has no pushes, so there it can only be a message to a subscriber.
  if (!target->reply.resp3() && (session.tracking->redirect == 0 || !target->is_subscribed())) return;
  target->push([keys](ReplyWriter& writer) {
    writer.push(writer.resp3() ? 2 : 3);
    if (!writer.resp3()) writer.bulk("message");
    writer.bulk(writer.resp3() ? "invalidate" : "__redis__:invalidate");
    if (keys.empty()) {
      writer.null();
    } else {
      writer.array(keys.size());
    }
    for (const std::string_view key : keys) writer.bulk(key);
  });
}

}  // namespace aerie
