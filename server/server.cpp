#include "server/server.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <stdexcept>
#include <utility>

#include "server/process/log.h"
#include "server/process/resources.h"
#include "server/subsystems.h"
#include "store/memory/upkeep.h"

namespace aerie {
namespace {

bool is_supervised(const Settings& settings) {
  return settings.supervised == Supervised::systemd ||
         (settings.supervised == Supervised::automatic && SystemdNotifier::is_expected());
}

std::unique_ptr<eventloop::Backend> configured_backend(const Settings& settings) try {
  return eventloop::make_backend(settings.event_backend);
} catch (const std::invalid_argument& error) {
  // The name is the operator's, so this is no bug to crash on.
  throw std::runtime_error(error.what());
}

// How many of that many clients a backend with this limit can watch.
std::uint32_t clients_within(std::size_t descriptor_limit, std::uint32_t clients) {
  return static_cast<std::uint32_t>(std::min<std::size_t>(clients, descriptor_limit - reserved_descriptors));
}

// Lowers `maxclients` to what the backend and the limit on open files allow.
eventloop::EventLoop make_loop(Config& config) {
  std::unique_ptr<eventloop::Backend> backend = configured_backend(config.settings());
  const std::uint32_t wanted = config.settings().maxclients;
  const std::uint32_t watchable = clients_within(backend->descriptor_limit(), wanted);
  const std::uint32_t possible = raise_descriptor_limit(watchable);
  if (possible == 0)
    throw std::runtime_error("The limit on open files leaves no room for clients: raise 'ulimit -n'");
  if (possible < watchable) {
    log::warning("maxclients is {}, not {}, because of the limit on open files: raise 'ulimit -n'", possible,
                 wanted);
  } else if (possible < wanted) {
    log::warning("maxclients is {}, not {}, because {} can watch no more: choose another event-backend",
                 possible, wanted, backend->name());
  }
  if (possible < wanted) config.lower_maxclients(possible);
  return eventloop::EventLoop(loop_capacity_for(possible), std::move(backend));
}

}  // namespace

Server::Server(Config& config)
    : settings_(config.settings()),
      systemd_(is_supervised(settings_)),
      loop_(make_loop(config)),
      signals_(loop_, [this](StopSignal signal) { signal_ = signal; }),
      prefaulter_(loop_, "aerie-prefault"),
      core_(config, loop_, clock_, disk_.disk()),
      connections_({loop_, clock_, settings_, core_.engine, core_.dataset, core_.sessions, core_.counters,
                    core_.subsystems->shutdown},
                   [this] { before_replies(); }),
      handshakes_(loop_, core_.subsystems->tls, std::bind_front(&Server::accept, this)),
      listener_(loop_, std::bind_front(&Server::accept_plain, this),
                [this] { ++core_.counters.rejected_connections; }),
      tls_listener_(loop_, std::bind_front(&Server::begin_handshake, this),
                    [this] { ++core_.counters.rejected_connections; }),
      endpoints_(core_.subsystems->metrics_sources()),
      http_(loop_, clock_, std::bind_front(&metrics::Endpoints::get, &endpoints_)),
      http_listener_(
          loop_,
          [this](eventloop::FileDescriptor socket, const SocketAddress&) { http_.accept(std::move(socket)); },
          [] {}) {
  // If the thread is behind, the page is faulted in when it is first used.
  store::heap::set_prefaulter([this](std::span<std::byte> memory) {
    static_cast<void>(prefaulter_.try_submit([memory] { store::heap::populate(memory); }));
  });
  config.on_proposal({"maxclients"}, [this] { fit_loop_to_maxclients(); });
  config.on_proposal({"bind", "port", "max-new-connections-per-cycle"}, [this] { listen(); });
  config.on_proposal({"bind", "tls-port", "max-new-tls-connections-per-cycle"}, [this] { listen_for_tls(); });
  config.on_proposal({"metrics-bind", "metrics-port", "maxclients"}, [this] { listen_for_http(); });
  // Or a scraper would go on being served where it no longer may connect.
  config.on_change({"metrics-bind", "metrics-port"}, [this] { http_.close_all(); });
  listen();
  listen_for_tls();
  if (core_.subsystems->cluster) core_.subsystems->cluster->listen();
  listener_.listen_unix(settings_.unixsocket, settings_.unixsocketperm, settings_.tcp_backlog,
                        settings_.unixsocketgroup);
  if (listener_.addresses().empty() && tls_listener_.addresses().empty())
    throw std::runtime_error("There is nowhere to listen: set 'port', 'tls-port' or 'unixsocket'");
  http_listener_.set_refusal(
      metrics::start_of({metrics::HttpStatus::unavailable, "Too many open files\n"}, {}));
  listen_for_http();
}

Server::~Server() { store::heap::set_prefaulter({}); }

void Server::listen() {
  listener_.listen_tcp(settings_.bind, settings_.port, settings_.tcp_backlog);
  listener_.set_accepts_per_turn(settings_.max_new_connections_per_cycle);
}

void Server::listen_for_tls() {
  tls_listener_.listen_tcp(settings_.bind, settings_.tls_port, settings_.tcp_backlog);
  tls_listener_.set_accepts_per_turn(settings_.max_new_tls_connections_per_cycle);
}

void Server::listen_for_http() {
  http_listener_.listen_tcp(settings_.metrics_bind, settings_.metrics_port, settings_.tcp_backlog);
  // Where the system allows it, these connections do not take the descriptors that are reserved for files.
  if (settings_.metrics_port != 0)
    raise_descriptor_limit(settings_.maxclients + metrics::HttpServer::max_connections);
}

void Server::accept_plain(eventloop::FileDescriptor socket, const SocketAddress& peer) {
  accept(Transport(std::move(socket)), peer);
  handshakes_.keep_at_most(connections_.vacancies());
}

void Server::begin_handshake(eventloop::FileDescriptor socket, const SocketAddress& peer) {
  handshakes_.begin(std::move(socket), peer);
  // Even with no vacancy one goes on, to be told so.
  handshakes_.keep_at_most(std::max<std::size_t>(connections_.vacancies(), 1));
}

void Server::accept(Transport transport, const SocketAddress& peer) {
  const bool goes_by_certificate =
      transport.tls() && settings_.tls_auth_clients_user == TlsClientUser::common_name;
  const std::optional<std::string> name =
      goes_by_certificate ? transport.tls()->peer_common_name() : std::nullopt;
  Session* session = connections_.accept(std::move(transport), peer);
  if (session && name) core_.subsystems->access.log_in_by_certificate(*session, *name);
}

void Server::fit_loop_to_maxclients() {
  const std::uint32_t possible =
      raise_descriptor_limit(clients_within(loop_.descriptor_limit(), settings_.maxclients));
  if (possible < settings_.maxclients) {
    throw std::runtime_error(
        "The operating system is not able to handle the specified number of clients, try with " +
        std::to_string(possible));
  }
  if (loop_capacity_for(possible) > loop_.capacity()) loop_.resize(loop_capacity_for(possible));
}

void Server::run() {
  loop_.set_before_sleep([this] { before_sleep(); });
  loop_.set_after_sleep([this] { core_.subsystems->loop_meter.begin_turn(); });
  loop_.add_timer({}, [this] {
    server_cron();
    return eventloop::NextRun(std::chrono::microseconds(1'000'000 / settings_.hz));
  });
  for (const SocketAddress& address : listener_.addresses())
    log::notice("Listening on {}, using {}", address.text(), loop_.backend_name());
  for (const SocketAddress& address : tls_listener_.addresses())
    log::notice("Listening for TLS on {}", address.text());
  for (const SocketAddress& address : http_listener_.addresses())
    log::notice("Listening for HTTP on {}", address.text());
  systemd_.status("Loading the data");
  core_.start([this] {
    // Launchers wait for these very lines.
    if (settings_.port != 0) log::notice("Ready to accept connections tcp");
    if (!settings_.unixsocket.empty()) log::notice("Ready to accept connections unix");
    if (settings_.tls_port != 0) log::notice("Ready to accept connections tls");
    systemd_.ready();
  });
  loop_.run();
  systemd_.stopping();
  connections_.finish_turn();
  listener_.close();
  tls_listener_.close();
  http_listener_.close();
}

void Server::before_sleep() {
  const bool is_busy_script_turning_the_loop = core_.engine.is_running();
  cluster::Cluster* const cluster = core_.subsystems->cluster.get();
  if (cluster && !is_busy_script_turning_the_loop) cluster->settle();
  http_.advance();
  const Clock::Steady start = clock_.steady();
  if (connections_.has_backlogs()) connections_.serve_backlogs();
  connections_.serve_readable();
  if (is_busy_script_turning_the_loop) return connections_.finish_turn();

  // Background work gets a share of time, and not of turns, or slow commands would starve it.
  const Clock::Steady served = clock_.steady();
  const auto clients_time = clients_load_.sustained(served - start, served);
  // The jobs also answer for what a primary's commands leave to do.
  const auto commands_time = commands_load_.sustained(served - start + replication_time_, served);
  Replication& replication = core_.subsystems->replication;
  const auto has_link_backlog = [&] {
    return replication.has_backlog() || (cluster && cluster->has_backlog());
  };
  // The replies do not wait for a long share.
  if (clients_time > 2 * Jobs::slice && (core_.jobs.any_running() || has_link_backlog()))
    connections_.finish_turn();
  Stalls& stalls = core_.subsystems->stalls;
  if (core_.jobs.any_running()) {
    const Clock::Steady before_jobs = clock_.tick();
    core_.jobs.run_for(Jobs::share_of(commands_time));
    stalls.note_jobs(clock_.steady() - before_jobs, core_.jobs.longest_activity());
  }
  const Clock::Steady before_replication = clock_.steady();
  replication.advance(clients_time);
  if (cluster) cluster->advance(clients_time);
  replication_time_ = clock_.steady() - before_replication;
  stalls.note(Stalls::Part::links, replication_time_);

  connections_.finish_turn();
  core_.subsystems->loop_meter.end_turn();
  loop_.set_dont_wait(core_.jobs.any_running() || connections_.has_backlogs() || has_link_backlog() ||
                      http_.has_backlog());
}

void Server::before_replies() {
  const bool is_timed = settings_.appendonly;
  const Clock::Steady start = is_timed ? clock_.tick() : Clock::Steady();
  core_.subsystems->persistence.before_replies();
  if (is_timed) {
    const std::chrono::nanoseconds duration = clock_.tick() - start;
    core_.subsystems->loop_meter.note_aof(duration);
    core_.subsystems->latency_monitor.note("aof-write", duration);
  }
  if (core_.subsystems->cluster) core_.subsystems->cluster->before_replies();
}

void Server::server_cron() {
  clock_.refresh();
  const Clock::Steady start = clock_.steady();
  core_.subsystems->loop_meter.begin_cron();
  stop_if_signalled();
  connections_.cron();
  core_.cron();
  core_.subsystems->loop_meter.note_cron(start);
}

void Server::stop_if_signalled() {
  const std::optional<StopSignal> signal = std::exchange(signal_, std::nullopt);
  if (!signal) return;
  const bool is_interrupt = signal == StopSignal::interrupt;
  log::warning("Received {}, shutting down", is_interrupt ? "SIGINT" : "SIGTERM");
  ShutdownDelay& shutdown = core_.subsystems->replication.shutdown_delay;
  ShutdownFlag flags = is_interrupt ? settings_.shutdown_on_sigint : settings_.shutdown_on_sigterm;
  // Whoever presses Ctrl-C again has waited long enough.
  if (is_interrupt && shutdown.is_waiting()) flags |= ShutdownFlag::now;
  shutdown.request(flags);
}

}  // namespace aerie
