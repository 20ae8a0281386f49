#include "server/metrics/http_connection.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <exception>
#include <utility>

#include "server/net/socket.h"
#include "server/process/log.h"

namespace aerie::metrics {

using eventloop::Events;

HttpConnection::HttpConnection(eventloop::EventLoop& loop, Clock& clock, const HttpHandler& handler,
                               eventloop::FileDescriptor socket)
    : loop_(loop), clock_(clock), handler_(handler), socket_(std::move(socket)), since_(clock.tick()) {
  wait_for(Events::readable);
}

bool HttpConnection::is_over(Clock::Steady now) const {
  if (!socket_) return true;
  switch (phase_) {
    case Phase::request: return now - since_ >= request_timeout;
    case Phase::response: return now - since_ >= response_timeout;
    case Phase::idle: return now - since_ >= idle_timeout;
    case Phase::closing: break;
  }
  return now - since_ >= closing_timeout;
}

void HttpConnection::on_ready(int /*fd*/, Events /*ready*/) try {
  if (phase_ == Phase::response) {
    send();
  } else {
    receive();
  }
} catch (const std::exception& error) {
  give_up(error);
}

void HttpConnection::step() try {
  if (stream_) {
    make_piece();
    send();
  } else {
    read_request();
  }
} catch (const std::exception& error) {
  give_up(error);
}

void HttpConnection::receive() {
  std::array<char, HttpReader::max_request_size> buffer;
  const ssize_t size = recv(socket_.get(), buffer.data(), buffer.size(), 0);
  if (size < 0 && can_be_retried(errno)) return;
  if (size <= 0) return close();
  if (phase_ == Phase::closing) return;
  input_.assign(buffer.data(), static_cast<std::size_t>(size));
  read_request();
}

void HttpConnection::read_request() {
  if (phase_ == Phase::idle) enter(Phase::request);
  input_.erase(0, reader_.feed(input_));
  switch (reader_.state()) {
    case HttpReader::State::incomplete: return wait_for(Events::readable);
    case HttpReader::State::malformed:
      return respond({}, {HttpStatus::bad_request, "This is metrics-port, which speaks only HTTP\n"});
    case HttpReader::State::too_large:
      return respond({}, {HttpStatus::request_too_large,
                          fmt::format("A request may have {} bytes\n", HttpReader::max_request_size)});
    case HttpReader::State::complete: break;
  }
  const HttpRequest request = std::exchange(reader_, {}).request();
  if (request.method == HttpRequest::Method::other)
    return respond({}, {HttpStatus::method_not_allowed, "Only GET and HEAD are allowed\n"});
  respond(request, handler_(request.path));
}

void HttpConnection::respond(const HttpRequest& request, HttpResponse response) {
  enter(Phase::response);
  request_ = request;
  if (!request.keeps_alive) input_.clear();
  output_ = start_of(response, request);
  if (request.method == HttpRequest::Method::get) stream_ = std::move(response.stream);
  send();
}

void HttpConnection::make_piece() {
  if (!stream_(output_)) stream_ = nullptr;
  if (!request_.takes_chunks) return;
  // An empty chunk is the last.
  if (!output_.empty()) output_.insert(0, fmt::format("{:x}\r\n", output_.size())).append("\r\n");
  if (!stream_) output_ += "0\r\n\r\n";
}

void HttpConnection::send() {
  if (!output_.empty()) {
    const ssize_t size = ::send(socket_.get(), output_.data(), output_.size(), MSG_NOSIGNAL);
    if (size < 0 && !can_be_retried(errno)) return close();
    if (size > 0) output_.erase(0, static_cast<std::size_t>(size));
  }
  if (!output_.empty()) return wait_for(Events::writable);
  if (stream_) return wait_for(Events::none);
  finish_response();
}

void HttpConnection::finish_response() {
  if (!request_.keeps_alive) shutdown(socket_.get(), SHUT_WR);
  enter(request_.keeps_alive ? Phase::idle : Phase::closing);
  wait_for(input_.empty() ? Events::readable : Events::none);
}

void HttpConnection::enter(Phase phase) {
  phase_ = phase;
  since_ = clock_.tick();
}

void HttpConnection::wait_for(Events events) {
  if (events == awaited_) return;
  loop_.remove_file(socket_.get());
  awaited_ = events;
  if (events != Events::none) loop_.add_file(socket_.get(), events, *this);
}

void HttpConnection::give_up(const std::exception& error) {
  close();
  log::verbose("Closing a connection to metrics-port: {}", error.what());
}

void HttpConnection::close() {
  loop_.remove_file(socket_.get());
  socket_.reset();
}

}  // namespace aerie::metrics
