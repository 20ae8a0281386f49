#pragma once

#include <chrono>
#include <initializer_list>
#include <string_view>

#include "server/command/arguments.h"
#include "server/command/command.h"
#include "server/config/settings.h"
#include "server/data/handles.h"
#include "server/engine/wait.h"
#include "server/session/session.h"

namespace aerie {

class Blocking;

// What a handler is given: one request, and the ways to answer it and to reach keys.
//
// A handler reads and checks all of its arguments, opens its keys, changes them and replies. It may fail() at
// any point before the first change.
class Call {
 public:
  // What all calls share.
  struct Context {
    const Settings& settings;
    Dataset& dataset;
    Propagator& propagator;
    Blocking& blocking;
  };

  Call(const Context& context, Session& sender, const Command& called, Arguments arguments)
      : context_(context),
        scope_{context.dataset, sender, DeferredError(called.defers_argument_errors)},
        args(arguments, called.parent ? 2 : 1, &scope_.error),
        reply(sender.reply),
        session(sender),
        command(called) {}

 private:
  friend class Engine;

  // These come first, since `args` points into the scope.
  const Context& context_;
  Scope scope_;
  bool is_propagated_ = false;

 public:
  ArgumentReader args;
  ReplyWriter& reply;
  Session& session;
  const Command& command;

  const Settings& settings() const { return context_.settings; }
  // The same throughout a command, a transaction or a script.
  Time now() const { return scope_.dataset.now(); }
  // Whether what is given this expiry time is to be removed at once. A replica keeps it for its primary to
  // remove.
  bool has_passed(Time time) const {
    return time <= now() && !session.is_from_primary_or_aof() && !scope_.dataset.follows_primary;
  }

  // Whether an error has been put off. The handler goes on, and the error replaces its reply. After a bad
  // argument all keys look missing, and after any other error opening one throws. So does an attempt to
  // change anything or to block, which a handler that would create its key avoids by asking this.
  bool has_failed() const { return scope_.error.is_set(); }
  // Before the first change. The handler returns next.
  void fail_on_return(std::string_view error) { scope_.error.set(error); }

  // If the key has another type than View's, these put off WRONGTYPE, and it looks missing.
  template <class View>
  Read<View> read(std::string_view key, Use use = Use::read) {
    return {scope_, session.db, key, use};
  }
  template <class View>
  Write<View> write(std::string_view key) {
    return {scope_, session.db, key};
  }
  template <class View>
  Draft<View> draft() const {
    return Draft<View>(scope_.dataset.limits);
  }

  // A key of any type.
  KeyReader read(std::string_view key, Use use = Use::read) { return {scope_, session.db, key, use}; }
  KeyWriter write(std::string_view key) { return {scope_, session.db, key, Use::write}; }
  // The same, for a key that the command is sure to erase. A snapshot then counts its old version as no
  // growth.
  KeyWriter remove(std::string_view key) { return {scope_, session.db, key, Use::remove}; }
  KeyWriter write_in(int db, std::string_view key) { return {scope_, db, key, Use::write}; }
  // For commands that act on whole databases.
  Dataset& dataset() const {
    scope_.stop_if_failed();
    return scope_.dataset;
  }

  // A change that is no key's content, such as an acknowledgement or a loaded function.
  void changed(std::int64_t count = 1) {
    dataset().changes_ += count;
    scope_.has_changed = true;
  }
  // A command that has changed something is propagated as it came, unless it calls propagate(), once or more,
  // with commands that have the same effect at any later time: `head`, then `tail`.
  void propagate(std::initializer_list<Word> head, Arguments tail = {}) {
    scope_.stop_if_failed();
    is_propagated_ = true;
    context_.propagator.add(session.db, head, tail);
  }
  // For a command that changes nothing, yet that replicas pass on to their own clients.
  void propagate_to_replicas() { context_.propagator.add_for_replicas(session.db, args.all()); }
  // Whether anything would hear it. If not, a handler can save itself the trouble.
  bool is_propagating() const { return context_.propagator.has_sinks(); }

  // False inside a transaction or a script, where a blocking command answers at once.
  bool can_block() const {
    return session.origin == Session::Origin::client && !session.transaction->is_executing;
  }
  // Instead of replying: has the command run again when one of the keys changes.
  void block(const Wait& wait);
  // After block(): it also runs again after this long, though nothing has changed.
  void retry_after(std::chrono::milliseconds delay);
  // For a change that has no event, and matters only to those who wait with `wakes_on_minor_changes`.
  void note_minor_change(std::string_view key);

  // See ArgumentReader::reject().
  void reject_arity() const { args.reject(errors::wrong_arity(command.full_name)); }
  [[noreturn]] void fail_arity() const { fail(errors::wrong_arity(command.full_name)); }
};

}  // namespace aerie
