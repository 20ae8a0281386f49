#include "server/net/connections.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "server/process/log.h"

namespace aerie {
namespace {

// Clients look for the start of this text.
constexpr std::string_view protected_mode_refusal =
    "-DENIED Redis is running in protected mode because protected mode is enabled and no password is set for "
    "the default user. In this mode only clients on the server's own machine may connect. To let others in, "
    "set a password with 'requirepass'; or, if the network is one that you trust, set 'protected-mode no'. "
    "Either works in the configuration file, as a flag, or by CONFIG SET from the server's machine.\r\n";

}  // namespace

Connections::Connections(const Parts& parts, std::function<void()> before_replies)
    : loop_(parts.loop),
      clock_(parts.clock),
      settings_(parts.settings),
      engine_(parts.engine),
      dataset_(parts.dataset),
      sessions_(parts.sessions),
      counters_(parts.counters),
      shutdown_(parts.shutdown),
      before_replies_(std::move(before_replies)) {
  for (auto& workspace : workspaces_)
    workspace = std::make_unique<Workspace>(Workspace{Batch(engine_, parts.dataset, settings_, clock_)});
}

Connections::~Connections() {
  for (const auto& [id, connection] : by_id_) sessions_.remove(connection->session_);
}

std::size_t Connections::vacancies() const {
  return settings_.maxclients -
         std::min<std::size_t>(by_id_.size() + sessions_.cluster_links, settings_.maxclients);
}

// A new socket has room for a refusal, and if the client has gone there is nobody to tell.
Session* Connections::accept(Transport transport, const SocketAddress& peer) {
  const int fd = transport.descriptor();
  if (vacancies() == 0) {
    ++counters_.rejected_connections;
    transport.send("-ERR max number of clients reached\r\n");
    return nullptr;
  }
  if (!peer.is_unix()) {
    set_nodelay(fd);
    if (settings_.tcp_keepalive.count() > 0) set_keepalive(fd, settings_.tcp_keepalive);
  }
  // With room for everyone, joining a list cannot fail. A connection that is being served may be on one
  // twice.
  for (auto* list : {&to_flush_, &to_resume_, &to_read_, &arrivals_})
    list->reserve(2 * std::bit_ceil(by_id_.size() + 1));
  auto connection = std::make_unique<Connection>(*this, std::move(transport), peer);
  Session& session = connection->session_;
  Transport& way = connection->transport_;
  engine_.attach(session);
  clock_.refresh();
  try {
    sessions_.add(session);
    by_id_[session.id] = std::move(connection);
  } catch (...) {
    sessions_.remove(session);
    throw;
  }
  if (settings_.protected_mode && session.is_authenticated() && !peer.is_loopback()) {
    ++counters_.rejected_connections;
    way.send(protected_mode_refusal);
    session.end(Session::Ending::now);
    return nullptr;
  }
  ++counters_.total_connections_received;
  sessions_.note_memory(session, sizeof(Connection));
  log::verbose("Accepted {}", peer.text());
  return &session;
}

void Connections::list_to_read(Connection& connection) {
  to_read_.push_back(&connection);
  connection.is_listed_to_read_ = true;
}

void Connections::list_to_flush(Connection& connection) {
  to_flush_.push_back(&connection);
  connection.is_listed_to_flush_ = true;
}

void Connections::list_to_resume(Connection& connection) {
  to_resume_.push_back(&connection);
  connection.is_listed_to_resume_ = true;
}

void Connections::serve_readable() {
  const std::uint64_t pass = ++passes_;
  // Those that were read along with a busy script's request.
  if (!arrivals_.empty()) serve_arrivals(Lease(*this).batch());
  while (next_to_read_ < to_read_.size()) {
    const Lease lease(*this);
    read_group(lease);
    serve_arrivals(lease.batch());
    // After a busy script, whoever its passes have listed waits for the next turn, or this one might never
    // end.
    if (passes_ != pass) return;
    if (should_reply_early()) finish_turn();
  }
  to_read_.clear();
  next_to_read_ = 0;
}

// With thousands of clients in one turn, their sockets and replies would have left the cache by its end. But
// a sync of the AOF is worth sharing among all.
bool Connections::should_reply_early() const {
  return to_flush_.size() >= 8 * group_size && next_to_read_ < to_read_.size() &&
         !(settings_.appendonly && settings_.appendfsync == AppendFsync::always);
}

void Connections::read_group(const Lease& lease) {
  std::array<Connection*, group_size> readers;
  std::array<eventloop::Read, group_size> reads;
  std::size_t count = 0;
  bool all_are_plain = true;
  for (bool is_alone = false; !is_alone && count < group_size && next_to_read_ < to_read_.size();
       ++next_to_read_) {
    Connection* connection = to_read_[next_to_read_];
    if (!connection) continue;
    // Given all the buffers, it can mostly run a long request from where that was read to.
    is_alone = connection->sends_long_requests_;
    if (is_alone && count > 0) break;
    connection->is_listed_to_read_ = false;
    readers[count] = connection;
    reads[count] = {connection->transport_.descriptor(),
                    connection->read_buffer(is_alone ? lease.whole_buffer() : lease.buffer(count))};
    all_are_plain &= !connection->transport_.tls();
    count += !reads[count].room.empty();
  }
  if (all_are_plain) loop_.receive({reads.data(), count});
  for (std::size_t index = 0; index < count; ++index) {
    eventloop::Read& read = reads[index];
    if (!all_are_plain && (read.result = readers[index]->transport_.receive(read.room)) < 0)
      read.result = -errno;
    if (readers[index]->note_read(read, lease.buffer(index))) arrivals_.push_back(readers[index]);
  }
}

// Most clients send few requests at a time, which alone have few other misses to overlap with.
void Connections::parse_ahead(Batch& batch) const {
  for (const Connection* connection : std::span(arrivals_).subspan(next_arrival_)) {
    if (!connection->will_run_arrived() || !batch.parse_ahead(connection->session_, connection->arrived_))
      return;
  }
}

void Connections::serve_arrivals(Batch& batch) {
  clock_.refresh();
  while (next_arrival_ < arrivals_.size()) {
    if (!batch.has_parsed_ahead()) parse_ahead(batch);
    arrivals_[next_arrival_++]->serve(batch);
  }
  batch.clear();
  arrivals_.clear();
  next_arrival_ = 0;
}

void Connections::serve_backlogs() {
  const Lease lease(*this);
  // Those that join the list meanwhile are for the next turn.
  std::size_t left = to_resume_.size() - next_to_resume_;
  if (left > 0) clock_.refresh();
  for (; left > 0 && next_to_resume_ < to_resume_.size(); --left) {
    Connection* connection = to_resume_[next_to_resume_++];
    if (!connection) continue;
    connection->is_listed_to_resume_ = false;
    if (connection->was_resumed_ && engine_.is_running()) {
      list_to_resume(*connection);
    } else if (connection->has_backlog_) {
      connection->serve(lease.batch());
    }
  }
  to_resume_.erase(to_resume_.begin(),
                   to_resume_.begin() + static_cast<std::ptrdiff_t>(std::exchange(next_to_resume_, 0)));
}

void Connections::finish_turn() {
  before_replies_();
  if (!to_flush_.empty()) send_short_outputs();
  std::size_t kept = 0;
  // Closing one connection can give another something to write.
  for (std::size_t index = 0; index < to_flush_.size(); ++index) {
    Connection& connection = *to_flush_[index];
    if (!connection.is_serving_) connection.flush();
    if (must_outlast_script(connection)) {
      to_flush_[kept++] = &connection;
    } else if (connection.is_finished()) {
      close(connection);
    } else {
      connection.is_listed_to_flush_ = false;
      account_for(connection);
    }
  }
  to_flush_.resize(kept);
}

void Connections::send_short_outputs() {
  constexpr std::size_t maximum = 4 * group_size;
  std::array<Connection*, maximum> writers;
  std::array<eventloop::Write, maximum> writes;
  for (auto next = to_flush_.begin(); next != to_flush_.end();) {
    std::size_t count = 0;
    for (; count < maximum && next != to_flush_.end(); ++next) {
      writers[count] = *next;
      writes[count] = {(*next)->transport_.descriptor(), (*next)->short_output()};
      count += !writes[count].bytes.empty();
    }
    loop_.send({writes.data(), count});
    for (std::size_t index = 0; index < count; ++index) writers[index]->note_written(writes[index].result);
  }
}

// Its own client, and the links of replication, whose end has effects of its own.
bool Connections::must_outlast_script(const Connection& connection) const {
  return engine_.is_running() && (connection.is_serving_ || connection.session_.is_replica ||
                                  connection.session_.is_from_primary_or_aof());
}

void Connections::close(Connection& connection) {
  log::verbose("Closed {}", connection.peer_.text());
  sessions_.remove(connection.session_);
  // A list may be partway through being served, with a busy script.
  if (connection.is_listed_to_resume_) std::ranges::replace(to_resume_, &connection, nullptr);
  if (connection.is_listed_to_read_) std::ranges::replace(to_read_, &connection, nullptr);
  evictable_memory_ -= connection.accounted_memory_;
  by_id_.erase(std::uint64_t{connection.session_.id.get()});
}

void Connections::cron() {
  auto next = by_id_.lower_bound(next_to_inspect_);
  for (std::size_t left = by_id_.size() / static_cast<std::size_t>(settings_.hz) + 5; left > 0;
       --left, ++next) {
    if (next == by_id_.end()) next = by_id_.begin();
    if (next == by_id_.end()) return;
    Connection& connection = *next->second;
    next_to_inspect_ = next->first + 1;
    if (connection.has_been_idle_too_long()) connection.session_.end(Session::Ending::now);
    connection.input_.consume(0);
    connection.apply_output_limit();
    connection.enforce_output_limit();
    account_for(connection);
  }
}

void Connections::warn_of_http(const SocketAddress& peer) {
  if (!http_warnings_.allows(clock_.steady())) return;
  log::warning(
      "Possible SECURITY ATTACK: {} sent an HTTP request, as a web page can make a browser do. It was "
      "closed.",
      peer.text());
}

std::size_t Connections::memory_limit() const {
  // Redis's least: a lower limit would evict the client that comes to raise it.
  constexpr ByteCount minimum = 128 * kibibyte;
  const ByteCount limit = settings_.maxmemory_clients.of(settings_.maxmemory);
  return limit == 0 ? 0 : std::max(limit, minimum);
}

void Connections::account_for(Connection& connection) {
  BufferPeak& peak = counters_.buffer_peak;
  peak = {std::max(peak.input, connection.input_.capacity()),
          std::max(peak.output, connection.session_.output.memory())};
  const bool counts = may_evict(connection.session_) && connection.session_.ending != Session::Ending::now;
  sessions_.note_memory(connection.session_, connection.memory());
  const std::size_t memory = counts ? connection.session_.noted_memory.get() : 0;
  evictable_memory_ += memory - std::exchange(connection.accounted_memory_, memory);
  if (settings_.maxmemory_clients.amount != 0) evict_while_over_limit();
}

void Connections::evict_while_over_limit() {
  const auto is_over_limit = [this] { return memory_limit() > 0 && evictable_memory_ > memory_limit(); };
  if (!is_over_limit()) return;
  std::vector<Connection*> heap;
  heap.reserve(by_id_.size());
  for (const auto& [id, connection] : by_id_) heap.push_back(connection.get());
  std::ranges::make_heap(heap, {}, &Connection::accounted_memory_);
  for (; is_over_limit(); heap.pop_back()) {
    std::ranges::pop_heap(heap, {}, &Connection::accounted_memory_);
    evict(*heap.back());
  }
}

void Connections::evict(Connection& connection) {
  evictable_memory_ -= std::exchange(connection.accounted_memory_, 0);
  if (connection.session_.ending == Session::Ending::now) return;
  ++counters_.evicted_clients;
  connection.drop("clients together have passed maxmemory-clients");
}

}  // namespace aerie
