#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "base/clock.h"
#include "protocol/output_buffer.h"
#include "protocol/reply_writer.h"
#include "server/engine/gates.h"

namespace aerie {

using protocol::ReplyWriter;
class User;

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
  virtual LinkDetails details() const = 0;
  virtual std::size_t input_memory() const { return details().input_capacity; }

 protected:
  ~Link() = default;
};

// All that commands know of whoever sends them: a client, a script, a primary or a file being replayed.
// Subsystems keep their own state for a session, and drop it when Sessions says so.
class Session {
 public:
  enum class Origin : std::uint8_t {
    client,
    script,
    primary,  // This one and the next are obeyed: no key counts as expired for them.
    replay,
  };
  enum class Replies : std::uint8_t { on, off, skip_next, skipping };
  enum class Ending : std::uint8_t { no, after_reply, now };

  explicit Session(Origin from = Origin::client, Link* way = nullptr) : origin(from), link(way) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // The session on whose behalf this one acts.
  Session& principal() { return caller ? *caller : *this; }
  const Session& principal() const { return caller ? *caller : *this; }
  bool is_obeyed() const { return principal().origin >= Origin::primary; }
  bool is_authenticated() const { return !gates.has(Gate::authentication); }
  bool in_transaction() const { return gates.has(Gate::transaction); }
  bool is_subscribed() const { return channels + patterns + shard_channels > 0; }
  bool takes_requests() const { return !is_blocked && ending == Ending::no; }
  std::size_t owned_memory() const {
    return output.memory() + queued_bytes + subscription_bytes + name.size() + library_name.size() +
           library_version.size();
  }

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

  protocol::OutputBuffer output;
  ReplyWriter reply{output};
  // The gates that are on for this session alone.
  GateSet gates;
  int db = 0;
  Origin origin;
  Replies replies = Replies::on;
  Ending ending = Ending::no;
  bool is_running = false;
  bool is_blocked = false;
  // While EXEC runs its queue.
  bool is_executing_transaction = false;
  // Or it has connected while no password was needed.
  bool has_logged_in = false;
  bool no_touch = false;
  bool no_evict = false;
  bool is_monitor = false;
  bool is_replica = false;
  const Command* last_command = nullptr;
  std::uint64_t commands_processed = 0;

  Link* link;
  // For a script's session, the one that called the script.
  Session* caller = nullptr;
  // Null: it may do anything.
  User* user = nullptr;
  // From 1, for sessions in Sessions.
  std::uint64_t id = 0;
  std::size_t noted_memory = 0;
  std::size_t noted_borrowed_memory = 0;
  Clock::Steady created;
  Clock::Steady last_active;
  std::string name;
  std::string library_name;
  std::string library_version;

  // Kept by their subsystems, for CLIENT LIST and the limits.
  std::uint32_t channels = 0;
  std::uint32_t patterns = 0;
  std::uint32_t shard_channels = 0;
  std::size_t subscription_bytes = 0;
  std::uint32_t watched_keys = 0;
  std::uint32_t queued_commands = 0;
  std::size_t queued_bytes = 0;
  bool watched_key_changed = false;
  bool is_tracking = false;
  bool tracks_by_broadcast = false;
  bool tracking_redirect_is_broken = false;
  std::uint64_t tracking_redirect = 0;

 private:
  friend class Engine;
  protocol::OutputBuffer& held_pushes();

  std::unique_ptr<protocol::OutputBuffer> held_pushes_;
};

}  // namespace aerie
