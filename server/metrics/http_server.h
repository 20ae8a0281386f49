#pragma once

#include <chrono>
#include <cstddef>
#include <list>
#include <utility>

#include "base/clock.h"
#include "eventloop/event_loop.h"
#include "eventloop/file_descriptor.h"
#include "server/metrics/http_connection.h"

namespace aerie::metrics {

// The HTTP connections, which share one slice of each turn. It uses no timer and no job, because neither runs
// during a busy script.
class HttpServer {
 public:
  // One more takes the place of the one that has stalled longest, so idle peers cannot keep a probe out.
  static constexpr std::size_t max_connections = 32;
  // No step starts after this much of a turn.
  static constexpr std::chrono::microseconds slice{200};

  HttpServer(eventloop::EventLoop& loop, Clock& clock, HttpHandler handler)
      : loop_(loop), clock_(clock), handler_(std::move(handler)) {}
  HttpServer(const HttpServer&) = delete;

  // The socket is non-blocking. Throws std::system_error if the loop cannot watch it.
  void accept(eventloop::FileDescriptor socket);
  void close_all() { connections_.clear(); }

  // In each turn, those of a busy script too: goes on with responses, and closes what is out of time.
  void advance() {
    if (!connections_.empty()) serve();
  }
  // Whether the loop should turn again without sleeping.
  bool has_backlog() const;

 private:
  void serve();
  void drop_finished();

  eventloop::EventLoop& loop_;
  Clock& clock_;
  HttpHandler handler_;
  // In the order in which they are due for a step.
  std::list<HttpConnection> connections_;
};

}  // namespace aerie::metrics
