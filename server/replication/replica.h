#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "server/config/settings.h"
#include "server/info/counters.h"
#include "server/net/output_source.h"
#include "server/net/soft_limit.h"
#include "server/replication/counters.h"
#include "server/replication/outgoing_rdb.h"
#include "server/replication/replication_stream.h"
#include "server/session/session.h"

namespace aerie {

// What a client has said of itself with REPLCONF, before it asks to be a replica.
struct ReplicaDetails {
  enum class Filter : std::uint8_t { everything, functions, nothing };

  std::string host;
  std::int64_t port = 0;
  RdbSupport rdb_support = RdbSupport::redis_7_0;
  bool knows_psync2 = false;
  // It can take a snapshot whose size is not known ahead.
  bool knows_end_mark = false;
  // It wants a snapshot, and no stream.
  bool is_rdb_only = false;
  Filter filter = Filter::everything;
  // False for SYNC, after which nothing is acknowledged.
  bool uses_psync = true;
};

// One replica, as its primary sees it. It is sent a snapshot if it needs one, and then the backlog.
class Replica final : public OutputSource {
 public:
  struct Parts {
    const Settings& settings;
    Clock& clock;
    Counters& counters;
  };

  enum class State : std::uint8_t { wait_bgsave, send_bulk, online, dropped };

  Replica(const Parts& parts, const ReplicationStream& stream, ReplicationCounters& counters,
          Session& session, ReplicaDetails details);

  // One of these three comes first.
  void start_from(Offset offset);
  void start_with(std::shared_ptr<OutgoingRdb> rdb);
  void start_without_keys(std::string_view file);

  // At the end of each turn: has what is new sent.
  // It is then sent one piece, and more for as long as `time_to_send` and its socket allow.
  void advance(std::chrono::nanoseconds time_to_send);
  void every_second();
  void acknowledge(Offset applied, Offset synced);
  void drop(std::string_view cause);

  State state() const { return session_.ending == Session::Ending::no ? state_ : State::dropped; }
  const ReplicaDetails& details() const { return details_; }
  const std::shared_ptr<OutgoingRdb>& rdb() const { return rdb_; }
  std::string name() const;
  // From where on it needs the backlog.
  std::optional<Offset> position() const { return position_; }
  // How far it has applied the stream, and how far its AOF has it on the disk: -1 until it has said.
  Offset applied() const { return applied_; }
  Offset synced() const { return synced_; }
  std::chrono::seconds lag() const;
  // Whether its socket has taken none of the snapshot that waits for it, for this long.
  bool stalls_snapshot_for(std::chrono::nanoseconds time) const;

 private:
  bool empty() const override;
  ssize_t send(Transport& transport) override;
  ssize_t send_front(Transport& transport);
  ssize_t send_backlog(Transport& transport);
  ssize_t send_from_pipe(Transport& transport);
  void follow_rdb();
  ssize_t send_piece(Transport& transport);
  void read_rdb();
  void finish_full_sync();
  void enforce_output_limit(Offset position);

  Parts parts_;
  const ReplicationStream& stream_;
  ReplicationCounters& counters_;
  Session& session_;
  ReplicaDetails details_;
  State state_ = State::wait_bgsave;
  std::chrono::nanoseconds time_to_send_{0};
  // The connection knows that there is something to send, and will go on until there is not.
  bool is_flushing_ = false;

  // Goes ahead of the backlog: the answer, then the RDB, piece by piece.
  std::string front_;
  std::size_t front_sent_ = 0;
  std::shared_ptr<OutgoingRdb> rdb_;
  // While a snapshot is sent with no file. The mark goes before and after it.
  std::optional<SnapshotPipe::Reader> pipe_;
  std::string end_mark_;
  // It finds that mark only at the end of what it has read, so nothing may follow until it says that it has.
  bool awaits_first_acknowledgement_ = false;
  Clock::Steady last_progress_;
  bool has_told_position_ = false;
  std::uint64_t rdb_read_ = 0;
  std::optional<Offset> position_;
  Offset last_turn_end_ = 0;
  Offset written_this_turn_ = 0;

  Offset applied_ = -1;
  Offset synced_ = -1;
  Clock::Steady last_interaction_;
  std::uint64_t bytes_read_ = 0;
  SoftLimit soft_limit_;
};

}  // namespace aerie
