#include "server/metrics/http_server.h"

#include <algorithm>

#include "server/net/socket.h"

namespace aerie::metrics {

void HttpServer::accept(eventloop::FileDescriptor socket) {
  drop_finished();
  if (connections_.size() == max_connections)
    connections_.erase(std::ranges::min_element(connections_, {}, &HttpConnection::since));
  set_nodelay(socket.get());
  connections_.emplace_back(loop_, clock_, handler_, std::move(socket));
}

bool HttpServer::has_backlog() const { return std::ranges::any_of(connections_, &HttpConnection::has_work); }

void HttpServer::serve() {
  drop_finished();
  if (!has_backlog()) return;
  const Clock::Steady deadline = clock_.tick() + slice;
  do {
    const auto next = std::ranges::find_if(connections_, &HttpConnection::has_work);
    if (next == connections_.end()) return;
    next->step();
    connections_.splice(connections_.end(), connections_, next);
  } while (clock_.tick() < deadline);
}

void HttpServer::drop_finished() {
  connections_.remove_if([now = clock_.steady()](const HttpConnection& one) { return one.is_over(now); });
}

}  // namespace aerie::metrics
