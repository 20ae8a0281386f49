#include "server/replication/replication_stream.h"

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <limits>
#include <new>
#include <utility>

#include "base/numbers.h"
#include "protocol/request_writer.h"
#include "server/info/info.h"
#include "server/process/log.h"
#include "server/process/random.h"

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
  const Offset number = store::parse_integer(offset).value_or(-1);
  const bool is_id =
      id.size() == id_length && std::ranges::all_of(id, [](unsigned char c) { return std::isalnum(c) != 0; });
  if (!is_id || number < 0 || number > highest) return std::nullopt;
  return StreamPosition{std::string(id), number};
}

std::optional<StreamPosition> StreamPosition::from(const AuxFields& fields) {
  std::optional<StreamPosition> position =
      parse(field_of(fields, "repl-id"), field_of(fields, "repl-offset"));
  const std::int64_t db = store::parse_integer(field_of(fields, "repl-stream-db")).value_or(-1);
  if (!position || db < 0 || db > std::numeric_limits<int>::max()) return std::nullopt;
  position->db = static_cast<int>(db);
  return position;
}

History::History(Propagator& propagator) : propagator_(propagator), id_(new_id()) {}

History::~History() { propagator_.sinks.remove(*this); }

StreamPosition History::position() const { return {id_, offset(), std::max(db_, 0)}; }

bool History::can_continue(std::string_view id, Offset offset) const {
  const bool is_ours = id == id_ || (parent_ && id == parent_->id && offset <= parent_->offset);
  return is_kept_ && is_ours && backlog_.holds(offset);
}

void History::set_leading(bool leads) {
  leads_ = leads;
  select_anew();
  set_kept(is_kept_);
}

void History::set_kept(bool kept) {
  propagator_.sinks.set(*this, kept && leads_);
  is_kept_ = kept;
}

void History::keep() {
  if (!is_kept_) adopt({new_id(), offset(), Propagator::any_db});
}

void History::forget() {
  set_kept(false);
  // Past every replica's place, so that none takes itself to be up to date.
  backlog_.restart_at(offset() + 1);
  disown();
}

void History::adopt(const StreamPosition& position) {
  id_ = position.id;
  parent_.reset();
  backlog_.restart_at(position.offset);
  end_of_changes_ = position.offset;
  db_ = position.db;
  select_anew();
  set_kept(true);
}

void History::branch(std::string id) {
  parent_ = position();
  id_ = std::move(id);
}

void History::branch() { branch(new_id()); }

void History::disown() {
  id_ = new_id();
  parent_.reset();
}

void History::select_anew() {
  if (leads_) db_ = Propagator::any_db;
}

void History::feed(int db, std::string_view command) {
  if (db != db_ && db != Propagator::any_db) [[unlikely]]
    select(db);
  append(command);
  end_of_changes_ = offset();
}

void History::select(int db) {
  store::Digits room;
  std::string command;
  protocol::append_command(command, {"SELECT", room.print(db)});
  append(command);
  db_ = db;
}

void History::add_ping() { append("*1\r\n$4\r\nping\r\n"); }

void History::add_request_for_acknowledgement() {
  append("*3\r\n$8\r\nREPLCONF\r\n$6\r\nGETACK\r\n$1\r\n*\r\n");
}

void History::relay(std::string_view bytes, int db) {
  append(bytes);
  end_of_changes_ = offset();
  db_ = db;
}

void History::append(std::string_view bytes) try {
  if (is_kept_) backlog_.append(bytes);
} catch (const std::bad_alloc&) {
  note_gap();
}

void History::note_gap() {
  forget();
  log::warning("A change could not be added to the replication backlog, so replication starts anew");
}

void History::describe(AuxFields& fields) const {
  // Inside a transaction the data is ahead of the stream.
  if (!is_kept_ || propagator_.has_pending()) return;
  fields["repl-id"] = id_;
  fields["repl-offset"] = std::to_string(offset());
  fields["repl-stream-db"] = std::to_string(position().db);
}

// Redis numbers bytes from 1.
void History::report(InfoFields& fields) const {
  fields.set("master_replid", id_);
  fields.set("master_replid2", parent_ ? parent_->id : std::string(StreamPosition::id_length, '0'));
  fields.set("master_repl_offset", offset());
  fields.set("second_repl_offset", parent_ ? parent_->offset + 1 : -1);
  fields.set("repl_backlog_active", is_kept_);
  fields.set("repl_backlog_first_byte_offset", is_kept_ ? backlog_.start() + 1 : 0);
  fields.set("repl_backlog_histlen", backlog_.end() - backlog_.start());
}

}  // namespace aerie
