#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "eventloop/event_loop.h"
#include "server/engine/batch.h"
#include "server/engine/shutdown.h"
#include "server/net/connection.h"
#include "server/process/log_throttle.h"
#include "server/session/sessions.h"

// A Listener accepts sockets, TlsHandshakes secures those that need it, and Connections then has a Connection
// for each, which joins a Transport to a Session. Links to other servers are made by a Dialer, with addresses
// from a Resolver.
namespace aerie {

// All clients' connections. In a turn of the loop, serve_readable() reads and runs what has come, and then
// finish_turn() writes the replies: one read and one write for each client. Both take clients in groups, so
// that their cache misses overlap, and so that the backend can make their transfers together.
class Connections {
 public:
  // After this long, the rest of a client's pipeline waits for the next turn.
  static constexpr std::chrono::microseconds share{500};
  // It gets this much more for each client that it gives something to send, as by PUBLISH. That is about what
  // the write costs, and splitting the pipeline would repeat all those writes.
  static constexpr std::chrono::microseconds share_per_recipient{5};

  struct Parts {
    eventloop::EventLoop& loop;
    Clock& clock;
    const Settings& settings;
    Engine& engine;
    Dataset& dataset;
    Sessions& sessions;
    Counters& counters;
    const Shutdown& shutdown;
  };

  // `before_replies` is called before any reply is written.
  Connections(const Parts& parts, std::function<void()> before_replies);
  ~Connections();

  // Takes a new client on; or tells it why not, and gives null.
  Session* accept(Transport transport, const SocketAddress& peer);
  // How many more `maxclients` allows.
  std::size_t vacancies() const;

  // These two also while a script is busy.
  void serve_readable();
  // Runs the requests of clients that waited, or whose share was spent.
  void serve_backlogs();
  bool has_backlogs() const { return !to_resume_.empty(); }
  // Writes replies, and closes what is finished. Also while a script is busy: others must hear that it is,
  // and those that give up must leave room for the one that comes to kill it.
  void finish_turn();
  // Looks at enough connections to see each once a second, for `timeout`, the soft output limits and spare
  // room.
  void cron();

 private:
  friend class Connection;

  static constexpr std::size_t group_size = 16;

  // What reading and running needs. A busy script's passes have their own, and start no script.
  struct Workspace {
    // No power of two, which would put the starts of all buffers in one set of the processor's cache.
    static constexpr std::size_t buffer_size = std::size_t{64} * 1024 + 320;
    Batch batch;
    std::unique_ptr<char[]> buffers = std::make_unique_for_overwrite<char[]>(group_size * buffer_size);
  };
  class Lease {
   public:
    explicit Lease(Connections& owner)
        : owner_(owner), workspace_(owner.workspaces_.at(owner.leased_++).get()) {}
    Lease(const Lease&) = delete;
    ~Lease() { --owner_.leased_; }
    std::span<char> buffer(std::size_t index) const {
      return {workspace_->buffers.get() + index * Workspace::buffer_size, Workspace::buffer_size};
    }
    std::span<char> whole_buffer() const {
      return {workspace_->buffers.get(), group_size * Workspace::buffer_size};
    }
    Batch& batch() const { return workspace_->batch; }

   private:
    Connections& owner_;
    Workspace* workspace_;
  };

  void read_group(const Lease& lease);
  bool should_reply_early() const;
  void parse_ahead(Batch& batch) const;
  void serve_arrivals(Batch& batch);
  void send_short_outputs();

  void list_to_read(Connection& connection);
  void list_to_flush(Connection& connection);
  void list_to_resume(Connection& connection);
  bool must_outlast_script(const Connection& connection) const;
  void close(Connection& connection);
  void warn_of_http(const SocketAddress& peer);

  // For `maxmemory-clients`, which 0 switches off.
  std::size_t memory_limit() const;
  static bool may_evict(const Session& session) {
    return !session.no_evict && !session.is_replica && !session.login->is_internal &&
           !session.is_from_primary_or_aof();
  }
  void account_for(Connection& connection);
  void evict_while_over_limit();
  void evict(Connection& connection);

  eventloop::EventLoop& loop_;
  Clock& clock_;
  const Settings& settings_;
  Engine& engine_;
  const Dataset& dataset_;
  Sessions& sessions_;
  Counters& counters_;
  const Shutdown& shutdown_;
  std::function<void()> before_replies_;

  std::map<std::uint64_t, std::unique_ptr<Connection>> by_id_;
  std::vector<Connection*> to_flush_;
  // In these two, null is one that has been closed.
  std::vector<Connection*> to_resume_;
  std::vector<Connection*> to_read_;
  // The group that has been read.
  std::vector<Connection*> arrivals_;
  // A busy script's passes go on from these places.
  std::size_t next_to_resume_ = 0;
  std::size_t next_to_read_ = 0;
  std::size_t next_arrival_ = 0;
  std::uint64_t passes_ = 0;
  std::array<std::unique_ptr<Workspace>, 2> workspaces_;
  std::size_t leased_ = 0;
  std::size_t evictable_memory_ = 0;
  std::uint64_t next_to_inspect_ = 0;
  LogThrottle http_warnings_{std::chrono::minutes(1)};
};

}  // namespace aerie
