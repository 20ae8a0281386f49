#include "admin/top/poller.h"

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <exception>
#include <mutex>
#include <optional>

#include "base/scope_guard.h"

namespace aerie::admin::top {
namespace {

using std::chrono::steady_clock;

constexpr std::chrono::seconds pause_after_failure(1);

struct Connection {
  Connection(const TopOptions& options, const std::stop_token& abort)
      : client(options.url, options.tls, options.timeout, abort) {
    server.ask("CLIENT SETNAME", {"aerie-admin-top"});
  }

  Client client;
  Questioner server{[this](const Client::Request& request) { return client.call(request); }};
};

void sleep_until(TimePoint time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_until(lock, stop, time, [] { return false; });
}

}  // namespace

Poller::Poller(TopOptions options, Routine routine)
    : options_(std::move(options)), routine_(std::move(routine)) {
  // The thread inherits a full mask, since ncurses's signal handlers must run on the thread that draws.
  sigset_t all;
  sigset_t former;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &former);
  const ScopeGuard unblock([&former] { pthread_sigmask(SIG_SETMASK, &former, nullptr); });
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void Poller::run(const std::stop_token& stop) {
  std::optional<Connection> connection;
  while (!stop.stop_requested()) {
    // Rates over a very short time would be noise.
    TimePoint earliest = steady_clock::now() + options_.interval / 4;
    try {
      if (routine_.has_work()) {
        if (wants_new_connection_.exchange(false) || !connection)
          connection.emplace(options_, abort_.get_token());
        routine_.work(connection->server);
      }
    } catch (const std::exception& error) {
      connection.reset();
      routine_.on_failure(error.what());
      earliest = steady_clock::now() + pause_after_failure;
    }
    sleep_until(next_multiple(std::max(earliest, steady_clock::now()), options_.interval), stop);
  }
  try {
    if (connection) routine_.finish(connection->server);
  } catch (const std::exception& error) {
    routine_.on_failure(error.what());
  }
  has_stopped_ = true;
}

}  // namespace aerie::admin::top
