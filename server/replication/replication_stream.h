#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "server/data/propagator.h"
#include "server/persistence/snapshots.h"
#include "server/replication/backlog.h"

namespace aerie {

class InfoFields;

// A state of the data that two servers can agree on: all of the stream `id` up to `offset` has been applied.
struct StreamPosition {
  static constexpr std::size_t id_length = 40;

  // Nothing unless both are well-formed.
  static std::optional<StreamPosition> parse(std::string_view id, std::string_view offset);
  // As a snapshot records it.
  static std::optional<StreamPosition> from(const AuxFields& fields);

  std::string id;
  Offset offset = 0;
  // The database that the stream has selected there.
  int db = 0;
};

// The stream of changes that has led to the data. A primary writes it, and a replica copies it byte for byte.
// It is kept only from the first replica on, so that a lone server pays nothing.
class ReplicationStream final : private PropagationSink {
 public:
  explicit ReplicationStream(Propagator& propagator);
  ReplicationStream(const ReplicationStream&) = delete;
  ReplicationStream& operator=(const ReplicationStream&) = delete;
  ~ReplicationStream();

  // While it is not, the position says nothing of the data.
  bool is_kept() const { return is_kept_; }
  const std::string& id() const { return id_; }
  Offset offset() const { return backlog_.end(); }
  StreamPosition position() const;
  // Where the last change ends. Only pings and requests for acknowledgement follow it.
  Offset end_of_changes() const { return end_of_changes_; }
  const Backlog& backlog() const { return backlog_; }
  // Whether a replica at this place can be brought up to date from the backlog.
  bool can_continue(std::string_view id, Offset offset) const;

  // For a replica that has failed to apply a command: its data is the stream's only up to here, until the
  // next full sync.
  void note_divergence() { diverged_at_ = sound_offset(); }
  bool has_diverged() const { return diverged_at_.has_value(); }
  Offset sound_offset() const { return diverged_at_.value_or(offset()); }

  // Whether this server's own changes go into it.
  void set_primary(bool leads);
  bool is_primary() const { return is_primary_; }
  // Starts keeping it, unless it is kept already.
  void keep();
  void forget();
  // The data has been replaced by that of this position.
  void adopt(const StreamPosition& position);
  // It goes on under another id. Up to here, the old one stays good too.
  void shift_id(std::string id);
  // For a new primary, whose data is from now on the right one.
  void shift_id();
  // It goes on under a new id, which no replica can continue from.
  void change_id();

  // For a primary: the next change starts with a SELECT.
  void force_select();
  void add_ping();
  void add_request_for_acknowledgement();
  // For a replica: bytes that have been applied, after which `db` is selected.
  void relay(std::string_view bytes, int db);
  void trim(Offset keep_from) { backlog_.trim(keep_from); }

  void describe(AuxFields& fields) const;
  void report(InfoFields& fields) const;

 private:
  PropagateTo targets() const override { return PropagateTo::replicas; }
  void feed(int db, std::string_view command) override;
  void note_gap() override;
  void select(int db);
  void append(std::string_view bytes);
  void set_kept(bool kept);

  Propagator& propagator_;
  Backlog backlog_;
  Offset end_of_changes_ = 0;
  int db_ = Propagator::any_db;
  bool is_kept_ = false;
  bool is_primary_ = true;
  std::string id_;
  std::optional<Offset> diverged_at_;
  // The stream that this one has branched off, and where.
  std::optional<StreamPosition> parent_;
};

}  // namespace aerie
