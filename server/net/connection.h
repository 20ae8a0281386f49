#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "eventloop/backend.h"
#include "eventloop/events.h"
#include "protocol/request_parser.h"
#include "server/config/settings.h"
#include "server/engine/batch.h"
#include "server/net/input_buffer.h"
#include "server/net/output_source.h"
#include "server/net/socket.h"
#include "server/net/soft_limit.h"
#include "server/net/transport.h"
#include "server/session/session.h"

namespace aerie {

class Connections;

// One client's socket. Connections says when it reads, runs its requests and writes.
class Connection final : private Link, private eventloop::FileHandler {
 public:
  Connection(Connections& owner, Transport transport, SocketAddress peer);
  ~Connection() override;

  Session& session() { return session_; }
  // All that it holds, which is what `maxmemory-clients` limits.
  std::size_t memory() const;

 private:
  friend class Connections;

  void flush_soon() override;
  void resume() override;
  void end() override;
  void raise_output_limit() override;
  void send_from(OutputSource& source) override { output_source_ = &source; }
  bool is_connected() const override;
  LinkDetails details() const override;
  bool uses_tls() const override { return transport_.tls() != nullptr; }
  std::size_t input_memory() const override { return input_.capacity(); }
  void on_ready(int fd, eventloop::Events ready) override;

  bool may_serve() const;
  bool will_run_arrived() const {
    return !arrived_.empty() && !is_held_by_gate_ && session_.takes_requests();
  }
  // Where a read should go: into `shared_buffer`, or straight to the end of a long request. Empty if there is
  // nothing to read for.
  std::span<char> read_buffer(std::span<char> shared_buffer);
  // Whether there is now something to serve. Bytes in `shared_buffer` must stay until then.
  bool note_read(const eventloop::Read& read, std::span<char> shared_buffer);
  void note_failed_read(int error);
  // It waits only for an eviction or a snapshot, which must not cost it the writes that it has sent.
  bool is_held_briefly() const;
  void keep(std::string_view rest);
  std::size_t likely_rest(std::size_t received) const;
  // Runs a turn's share of what there is.
  void serve(Batch& batch);
  std::size_t run(std::string_view input, Batch& batch);
  void enforce_input_limit(std::size_t input_size);

  const OutputLimit& output_limit() const;
  std::size_t hard_output_limit() const;
  void apply_output_limit();
  void enforce_output_limit();
  bool may_write() const { return session_.ending != Session::Ending::now && !write_has_failed_; }
  // All its output, if a plain write can take that as it is.
  std::string_view short_output() const;
  void note_written(std::ptrdiff_t result);
  // One write. Afterwards the connection may be finished.
  void flush();
  bool has_output() const { return output_source_ ? !output_source_->empty() : !session_.output.empty(); }
  void watch(eventloop::Events events);
  bool is_finished() const;
  bool has_been_idle_too_long() const;
  void drop(std::string_view cause);

  Connections& owner_;
  Transport transport_;
  OutputSource* output_source_ = nullptr;
  protocol::RequestParser parser_;
  InputBuffer input_;
  // What has just been read into a shared buffer, while `input_` is empty.
  std::string_view arrived_;
  eventloop::Events watched_ = eventloop::Events::none;
  // Its own command is running, so a nested pass of the loop must leave it alone.
  bool is_serving_ = false;
  bool is_held_by_gate_ = false;
  // More has come, or the end has, while a gate holds it briefly. That stays in the socket until it goes on.
  bool has_put_off_reading_ = false;
  // A write has failed for good. The client has left, but the requests that were read from it still run.
  bool write_has_failed_ = false;
  // `input_` may hold whole requests.
  bool has_backlog_ = false;
  // They have waited behind a blocked command or a gate, and so wait for a busy script too.
  bool was_resumed_ = false;
  // Its requests have been too long for a share of the read buffer.
  bool sends_long_requests_ = false;
  bool is_listed_to_read_ = false;
  bool is_listed_to_flush_ = false;
  bool is_listed_to_resume_ = false;
  Session session_{Session::Origin::client, this};
  SoftLimit soft_limit_;
  std::size_t accounted_memory_ = 0;
  std::uint64_t bytes_read_ = 0;
  std::uint64_t bytes_written_ = 0;
  SocketAddress peer_;
};

}  // namespace aerie
