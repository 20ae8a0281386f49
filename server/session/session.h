// A Session is one client's state, and reaches its socket through a Link. Sessions lists them all, and tells
// the subsystems when one comes or goes.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/owned_by.h"
#include "protocol/output_buffer.h"
#include "protocol/reply_writer.h"
#include "server/command/command.h"
#include "server/session/gate.h"

namespace aerie {

using protocol::ReplyWriter;
class Access;
class Blocking;
class Clearance;
class Engine;
class Monitors;
class OutputSource;
class Pause;
class PubSub;
class ScriptRunner;
class Sessions;
class Tracking;
class Transactions;
class User;
class WatchedKeys;

// What CLIENT LIST shows of a connection.
struct LinkDetails {
  std::string address;
  std::string local_address;
  int descriptor = -1;
  bool is_unix_socket = false;
  bool is_local = true;  // From this machine.
  bool waits_to_write = false;
  std::size_t input_size = 0;
  std::size_t input_capacity = 0;
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_written = 0;
};

// A session's way to its client. All of it takes effect later in the turn, so it is safe from any command.
class Link {
 public:
  // There is output that no request of this client caused, or its output limit may be another.
  virtual void flush_soon() = 0;
  // The session waits no more, so its further requests can run.
  virtual void resume() = 0;
  // Acts on the session's `ending`.
  virtual void end() = 0;
  // False if the client has left, though the loop may not have heard yet.
  virtual bool is_connected() const = 0;
  // The limit on its output may have changed. A lower one waits for the end of the batch.
  virtual void raise_output_limit() {}
  // From now on the client is sent this, which lasts until the session finishes, and no reply. Only a link
  // with a socket of its own can be a replica's.
  virtual void send_from(OutputSource& /*source*/) {}
  virtual LinkDetails details() const = 0;
  virtual bool uses_tls() const { return false; }
  virtual std::size_t input_memory() const { return details().input_capacity; }

 protected:
  ~Link() = default;
};

struct LoginState {
  // Null: it may do anything.
  User* user = nullptr;
  // That user's, if it is restricted.
  const Clearance* clearance = nullptr;
  std::string user_name = "(superuser)";
  // Or it has connected while no password was needed.
  bool has_logged_in = false;
  // It is another node of the cluster, and has shown that with their secret.
  bool is_internal = false;
};

struct SubscriptionState {
  std::uint32_t channels = 0;
  std::uint32_t patterns = 0;
  std::uint32_t shard_channels = 0;
  std::size_t memory = 0;
};

struct TransactionState {
  std::vector<QueuedCommand> queue;
  // By the last SELECT among them.
  std::optional<int> selected_db;
  // These two stay as they are while EXEC runs the queue.
  std::uint32_t length = 0;
  std::size_t memory = 0;
  bool is_executing = false;
};

struct WatchState {
  std::uint32_t keys = 0;
  std::size_t memory = 0;
  bool has_changed = false;
};

struct TrackingState {
  bool is_on = false;
  bool by_broadcast = false;
  bool redirect_is_broken = false;
  std::uint64_t redirect = 0;
  std::size_t memory = 0;
};

// All that commands know of whoever sends them: a client, a script, a primary or a file being replayed. This
// is Redis's `client` without the socket, which is behind its Link. Sessions lists those of the clients.
//
// A subsystem's share of it can be read by all, and changed only by that subsystem, which drops it when
// Sessions says so.
class Session {
 public:
  enum class Origin : std::uint8_t {
    client,
    script,
    primary,
    replay,
    import,  // The node that slots are migrating from.
  };
  enum class Replies : std::uint8_t { on, off, skip_next, skipping };
  enum class Ending : std::uint8_t { no, after_reply, now };

  explicit Session(Origin from, Link* connection = nullptr) : origin(from), link(connection) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // The session on whose behalf this one acts.
  Session& principal() { return caller ? *caller : *this; }
  const Session& principal() const { return caller ? *caller : *this; }
  // Such a command has already happened. No gate refuses it, and no key counts as expired for it.
  bool is_from_primary_or_aof() const { return principal().origin >= Origin::primary; }
  bool is_authenticated() const { return !has(gates, Gate::authentication); }
  bool follows_redirects() const { return has(gates, Gate::redirect); }
  bool in_transaction() const { return has(gates, Gate::transaction); }
  bool is_subscribed() const {
    return subscriptions->channels + subscriptions->patterns + subscriptions->shard_channels > 0;
  }
  bool takes_requests() const { return !is_blocked && ending == Ending::no; }
  std::size_t owned_memory() const {
    return output.memory() + transaction->memory + subscriptions->memory + watch->memory + tracking->memory +
           name.size() + library_name.size() + library_version.size();
  }
  // With what its connection holds.
  std::size_t memory() const { return sizeof *this + owned_memory() + (link ? link->input_memory() : 0); }
  // Empty for a session that has no connection.
  LinkDetails link_details() const { return link ? link->details() : LinkDetails{}; }

  // Sends what is no reply to a request, by write(ReplyWriter&). It never lands inside a reply, and
  // CLIENT REPLY OFF does not hold it back.
  template <class Write>
  void push(Write write) {
    if (ending == Ending::now) return;
    ReplyWriter writer(is_running ? held_pushes() : output);
    writer.set_resp3(reply.resp3());
    write(writer);
    if (!is_running && link) link->flush_soon();
  }
  void resume() const {
    if (link) link->resume();
  }
  void raise_output_limit() const {
    if (link) link->raise_output_limit();
  }
  void end(Ending when) {
    if (when > ending) ending = when;
    if (link) link->end();
  }
  // For its link, which sees to the rest itself.
  void stop_taking_requests() { ending = Ending::now; }

  protocol::OutputBuffer output;
  ReplyWriter reply{output};
  const Origin origin;
  Link* const link;
  // Those that are on for this session alone. Each gate's keeper switches its own.
  Gate gates = Gate::none;

  // What the client chooses.
  int db = 0;
  Replies replies = Replies::on;
  bool no_touch = false;
  bool no_evict = false;
  // By READONLY: a replica may answer its reads.
  bool reads_from_replicas = false;
  // By ASKING, which holds while `commands_processed` is this.
  std::optional<std::uint64_t> asking_at;

  OwnedBy<Session, Ending> ending;
  OwnedBy<Engine, bool> is_running;
  OwnedBy<Blocking, bool> is_blocked;
  OwnedBy<Pause, bool> is_paused;
  OwnedBy<Monitors, bool> is_monitor;
  OwnedBy<Sessions, bool> is_replica;
  OwnedBy<Engine, const Command*> last_command;
  OwnedBy<Engine, std::uint64_t> commands_processed;
  // For which its commands have run.
  OwnedBy<Engine, std::chrono::nanoseconds> time_in_commands;
  // For a script's session, the one that called the script.
  OwnedBy<ScriptRunner, Session*> caller;
  // From 1, for sessions in Sessions.
  OwnedBy<Sessions, std::uint64_t> id;
  OwnedBy<Sessions, Clock::Steady> created;
  OwnedBy<Sessions, std::size_t> noted_memory;
  OwnedBy<Sessions, std::size_t> noted_borrowed_memory;
  // Kept by its link.
  Clock::Steady last_active;

  OwnedBy<Transactions, TransactionState> transaction;
  // A command has been refused since MULTI, so EXEC will be.
  bool transaction_is_spoiled = false;
  OwnedBy<WatchedKeys, WatchState> watch;
  OwnedBy<PubSub, SubscriptionState> subscriptions;
  OwnedBy<Tracking, TrackingState> tracking;
  OwnedBy<Access, LoginState> login;

  // What the client calls itself.
  std::string name;
  std::string library_name;
  std::string library_version;

 private:
  friend class Engine;
  protocol::OutputBuffer& held_pushes();

  std::unique_ptr<protocol::OutputBuffer> held_pushes_;
};

}  // namespace aerie
