#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

#include "base/clock.h"
#include "eventloop/event_loop.h"
#include "eventloop/file_descriptor.h"
#include "server/metrics/http_message.h"
#include "server/metrics/http_reader.h"

namespace aerie::metrics {

// Answers a GET or a HEAD of this path.
using HttpHandler = std::function<HttpResponse(std::string_view path)>;

// One peer's requests, one after another. Nothing is read while a response is going out, and the next piece
// of a response is made only when the socket has taken the last. So it holds one read and one piece at most.
class HttpConnection final : private eventloop::FileHandler {
 public:
  // From connecting, or from the first byte of a later request, to the request's end.
  static constexpr std::chrono::seconds request_timeout{10};
  static constexpr std::chrono::seconds response_timeout{30};
  static constexpr std::chrono::seconds idle_timeout{120};
  static constexpr std::chrono::seconds closing_timeout{1};

  // Throws std::system_error if the loop cannot watch the socket.
  HttpConnection(eventloop::EventLoop& loop, Clock& clock, const HttpHandler& handler,
                 eventloop::FileDescriptor socket);
  HttpConnection(const HttpConnection&) = delete;
  ~HttpConnection() override { close(); }

  // Whether there is something to do that no event of the socket will announce: step() does some of it.
  bool has_work() const { return socket_ && output_.empty() && (stream_ || !input_.empty()); }
  void step();

  // When it began what it is doing now.
  Clock::Steady since() const { return since_; }
  // Closed, or out of time.
  bool is_over(Clock::Steady now) const;

 private:
  enum class Phase : std::uint8_t {
    request,
    response,
    idle,
    // To close with bytes unread would reset the connection, and the peer might lose the response.
    closing,
  };

  void on_ready(int fd, eventloop::Events ready) override;
  void receive();
  void read_request();
  void respond(const HttpRequest& request, HttpResponse response);
  void make_piece();
  void send();
  void finish_response();
  void enter(Phase phase);
  void wait_for(eventloop::Events events);
  void give_up(const std::exception& error);
  void close();

  eventloop::EventLoop& loop_;
  Clock& clock_;
  const HttpHandler& handler_;
  eventloop::FileDescriptor socket_;
  eventloop::Events awaited_ = eventloop::Events::none;
  Phase phase_ = Phase::request;
  Clock::Steady since_;
  HttpReader reader_;
  std::string input_;
  std::string output_;
  HttpRequest request_;
  HttpResponse::Stream stream_;
};

}  // namespace aerie::metrics
