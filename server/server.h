#pragma once

#include <optional>

#include "eventloop/event_loop.h"
#include "server/config/config.h"
#include "server/core.h"
#include "server/engine/load_meter.h"
#include "server/metrics/endpoints.h"
#include "server/metrics/http_server.h"
#include "server/net/connections.h"
#include "server/net/listener.h"
#include "server/net/tls_handshakes.h"
#include "server/persistence/system_disk.h"
#include "server/process/daemon.h"
#include "server/process/helper_thread.h"
#include "server/process/signals.h"

namespace aerie {

// The composition root: Core, its sockets and its place in the system, driven by the event loop.
class Server {
 public:
  // Starts listening. Throws, with the cause, if it cannot.
  explicit Server(Config& config);
  ~Server();

  // Serves until it is shut down.
  void run();

 private:
  void listen();
  void listen_for_tls();
  void listen_for_http();
  void accept_plain(eventloop::FileDescriptor socket, const SocketAddress& peer);
  void begin_handshake(eventloop::FileDescriptor socket, const SocketAddress& peer);
  void accept(Transport transport, const SocketAddress& peer);
  void fit_loop_to_maxclients();
  void before_sleep();
  void before_replies();
  void server_cron();
  void stop_if_signalled();

  const Settings& settings_;
  SystemdNotifier systemd_;
  Clock clock_;
  eventloop::EventLoop loop_;
  std::optional<StopSignal> signal_;
  LoadMeter clients_load_;
  LoadMeter commands_load_;
  // In the last turn.
  std::chrono::nanoseconds replication_time_{0};
  StopSignals signals_;
  HelperThread prefaulter_;
  SystemDisk disk_{loop_};
  Core core_;
  Connections connections_;
  TlsHandshakes handshakes_;
  Listener listener_;
  Listener tls_listener_;
  metrics::Endpoints endpoints_;
  metrics::HttpServer http_;
  Listener http_listener_;
};

}  // namespace aerie
