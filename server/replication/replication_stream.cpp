#include "server/replication/replication_stream.h"

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <limits>
#include <new>
#include <utility>

#include "base/numbers.h"
#include "base/random.h"
#include "protocol/request_writer.h"
#include "server/info/info.h"
#include "server/process/log.h"

namespace aerie {
namespace {

std::string new_id() { return random_hex(StreamPosition::id_length); }

std::string_view field_of(const AuxFields& fields, std::string_view name) {
  const auto found = fields.find(name);
  return found == fields.end() ? std::string_view() : found->second;
}

}  // namespace

std::optional<StreamPosition> StreamPosition::parse(std::string_view id, std::string_view offset) {
  // Leaves room to count on.
  constexpr Offset highest = Offset{1} << 62;
  const Offset number = parse_integer(offset).value_or(-1);
  const bool is_id =
      id.size() == id_length && std::ranges::all_of(id, [](unsigned char c) { return std::isalnum(c) != 0; });
  if (!is_id || number < 0 || number > highest) return std::nullopt;
  return StreamPosition{std::string(id), number};
}

std::optional<StreamPosition> StreamPosition::from(const AuxFields& fields) {
  std::optional<StreamPosition> position =
      parse(field_of(fields, "repl-id"), field_of(fields, "repl-offset"));
  const std::int64_t db = parse_integer(field_of(fields, "repl-stream-db")).value_or(-1);
  if (!position || db < 0 || db > std::numeric_limits<int>::max()) return std::nullopt;
  position->db = static_cast<int>(db);
  return position;
}

ReplicationStream::ReplicationStream(Propagator& propagator) : propagator_(propagator), id_(new_id()) {}

ReplicationStream::~ReplicationStream() { propagator_.sinks.remove(*this); }

StreamPosition ReplicationStream::position() const { return {id_, offset(), std::max(db_, 0)}; }

bool ReplicationStream::can_continue(std::string_view id, Offset offset) const {
  const bool is_ours = id == id_ || (parent_ && id == parent_->id && offset <= parent_->offset);
  return is_kept_ && is_ours && backlog_.holds(offset);
}

void ReplicationStream::set_primary(bool leads) {
  is_primary_ = leads;
  force_select();
  set_kept(is_kept_);
}

void ReplicationStream::set_kept(bool kept) {
  propagator_.sinks.set(*this, kept && is_primary_);
  is_kept_ = kept;
}

void ReplicationStream::keep() {
  if (!is_kept_) adopt({new_id(), offset(), Propagator::any_db});
}

void ReplicationStream::forget() {
  set_kept(false);
  // Past every replica's place, so that none takes itself to be up to date.
  backlog_.restart_at(offset() + 1);
  change_id();
}

void ReplicationStream::adopt(const StreamPosition& position) {
  id_ = position.id;
  parent_.reset();
  diverged_at_.reset();
  backlog_.restart_at(position.offset);
  end_of_changes_ = position.offset;
  db_ = position.db;
  force_select();
  set_kept(true);
}

void ReplicationStream::shift_id(std::string id) {
  parent_ = position();
  id_ = std::move(id);
}

void ReplicationStream::shift_id() {
  shift_id(new_id());
  // What is in the backlog would give other replicas data that this server lacks.
  if (std::exchange(diverged_at_, std::nullopt)) parent_.reset();
}

void ReplicationStream::change_id() {
  id_ = new_id();
  parent_.reset();
}

void ReplicationStream::force_select() {
  if (is_primary_) db_ = Propagator::any_db;
}

void ReplicationStream::feed(int db, std::string_view command) {
  if (db != db_ && db != Propagator::any_db) [[unlikely]]
    select(db);
  append(command);
  end_of_changes_ = offset();
}

void ReplicationStream::select(int db) {
  append(protocol::encode_command({"SELECT", db}));
  db_ = db;
}

void ReplicationStream::add_ping() { append(protocol::encode_command({"ping"})); }

void ReplicationStream::add_request_for_acknowledgement() {
  append(protocol::encode_command({"REPLCONF", "GETACK", "*"}));
}

void ReplicationStream::relay(std::string_view bytes, int db) {
  append(bytes);
  end_of_changes_ = offset();
  db_ = db;
}

void ReplicationStream::append(std::string_view bytes) try {
  if (is_kept_) backlog_.append(bytes);
} catch (const std::bad_alloc&) {
  note_gap();
}

void ReplicationStream::note_gap() {
  forget();
  log::warning("A change could not be added to the replication backlog, so replication starts anew");
}

void ReplicationStream::describe(AuxFields& fields) const {
  // Inside a transaction the data is ahead of the stream.
  if (!is_kept_ || propagator_.has_pending() || has_diverged()) return;
  fields["repl-id"] = id_;
  fields["repl-offset"] = std::to_string(offset());
  fields["repl-stream-db"] = std::to_string(position().db);
}

// Redis numbers bytes from 1.
void ReplicationStream::report(InfoFields& fields) const {
  fields.set("master_replid", id_);
  fields.set("master_replid2", parent_ ? parent_->id : std::string(StreamPosition::id_length, '0'));
  fields.set("master_repl_offset", offset());
  fields.set("second_repl_offset", parent_ ? parent_->offset + 1 : -1);
  fields.set("repl_backlog_active", is_kept_);
  fields.set("repl_backlog_first_byte_offset", is_kept_ ? backlog_.start() + 1 : 0);
  fields.set("repl_backlog_histlen", backlog_.end() - backlog_.start());
}

}  // namespace aerie
