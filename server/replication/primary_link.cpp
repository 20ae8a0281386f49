#include "server/replication/primary_link.h"

#include <sys/socket.h>

#include <cerrno>
#include <cstring>
#include <exception>
#include <stdexcept>
#include <utility>

#include "eventloop/event_loop.h"
#include "server/engine/engine.h"
#include "server/net/socket.h"
#include "server/net/tls_contexts.h"

namespace aerie {
namespace {

using eventloop::Events;

constexpr std::size_t largest_read = 128 * kibibyte;

}  // namespace

PrimaryLink::PrimaryLink(const Parts& parts, ReplicationCounters& counters, std::string host,
                         std::shared_ptr<const Resolver::Answer> answer)
    : parts_(parts),
      counters_(counters),
      host_(std::move(host)),
      answer_(std::move(answer)),
      last_read_time_(parts.clock.tick()) {}

PrimaryLink::~PrimaryLink() { parts_.loop.remove_file(watched_fd_); }

void PrimaryLink::watch(int fd, Events events) {
  if (fd == watched_fd_ && events == watched_) return;
  parts_.loop.remove_file(watched_fd_);
  watched_fd_ = fd;
  watched_ = events;
  if (events != Events::none) parts_.loop.add_file(fd, events, *this);
}

void PrimaryLink::fail(std::string_view cause) {
  if (std::exchange(stage_, Stage::failed) != Stage::failed) error_ = cause;
  watch(-1, Events::none);
}

void PrimaryLink::advance() {
  if (stage_ != Stage::resolving || !answer_->is_ready) return;
  if (!answer_->addresses) return fail(answer_->error);
  const Settings& settings = parts_.settings;
  dialer_.emplace(answer_->addresses, Dialer::Options{.source = settings.bind_source_addr,
                                                      .keepalive = settings.tcp_keepalive,
                                                      .tls = settings.tls_replication ? &parts_.tls : nullptr,
                                                      .host = host_});
  stage_ = Stage::connecting;
  dial();
}

void PrimaryLink::on_ready(int /*fd*/, Events /*ready*/) try {
  if (stage_ == Stage::connecting) return dial();
  // While a script is busy nobody takes the input, and the script itself may lie in it.
  if (parts_.engine.is_running()) return set_reading(false);
  receive();
} catch (const std::exception& error) {
  fail(error.what());
}

void PrimaryLink::dial() {
  watch(-1, Events::none);
  if (const Events awaited = dialer_->advance(); awaited != Events::none)
    return watch(dialer_->descriptor(), awaited);
  received_.resize(largest_read);
  transport_.emplace(dialer_->take());
  stage_ = Stage::open;
  watch(transport_->descriptor(), Events::readable);
}

void PrimaryLink::set_reading(bool reads) {
  if (!is_open()) return;
  if (watched_ == Events::none) last_read_time_ = parts_.clock.tick();
  watch(watched_fd_, reads ? Events::readable : Events::none);
}

bool PrimaryLink::has_timed_out() const {
  return parts_.clock.steady() - last_read_time_ > parts_.settings.repl_timeout;
}

bool PrimaryLink::receive_more() {
  const std::uint64_t before = bytes_read_;
  if (is_open() && may_have_more_) receive();
  return bytes_read_ > before;
}

void PrimaryLink::receive() {
  constexpr ssize_t largest_tls_record = 16 * kibibyte;
  const ssize_t count = transport_.value().receive(received_);
  may_have_more_ = count >= largest_tls_record;
  if (count == 0) return fail("it has closed the connection");
  if (count < 0) {
    if (!can_be_retried(errno)) fail(std::strerror(errno));
    return;
  }
  const auto size = static_cast<std::size_t>(count);
  input.append({received_.data(), size});
  last_read_time_ = parts_.clock.tick();
  bytes_read_ += size;
  counters_.total_net_repl_input_bytes += size;
  parts_.counters.total_net_input_bytes += size;
}

void PrimaryLink::send(std::string_view bytes) {
  unsent_ += bytes;
  while (is_open() && !unsent_.empty()) {
    const ssize_t count = transport_.value().send(std::string_view(unsent_));
    // A broken connection is left for reading to find, after all that has come before the break.
    if (count < 0) {
      if (!can_be_retried(errno)) unsent_.clear();
      return;
    }
    unsent_.erase(0, static_cast<std::size_t>(count));
    bytes_written_ += static_cast<std::uint64_t>(count);
  }
}

LinkDetails PrimaryLink::details() const {
  const int fd = transport_ ? transport_->descriptor() : -1;
  const SocketAddress peer = peer_address(fd);
  return {.address = peer.text(),
          .local_address = local_address(fd).text(),
          .descriptor = fd,
          .is_local = peer.is_loopback(),
          .input_size = input.size(),
          .input_capacity = input.capacity(),
          .bytes_read = bytes_read_,
          .bytes_written = bytes_written_};
}

}  // namespace aerie
