// Sends requests to a server on loopback, and prints as JSON what came of it. The server's CPU time is that
// of all its threads, in the kernel too, and leaves out connecting.
//
//   aerie-load port=N pid=N [connections=50] [pipeline=1] [milliseconds=1000] [requests=N]
//   [rest=MILLISECONDS]
//              [subscribers=N] [tls=1] TEMPLATE...
//
// Each connection sends `pipeline` requests, from the templates in turn, waits for the replies, and rests.
// The load ends with its time or its requests, or when standard input is closed. Subscribers listen to the
// channel `news`.
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <deque>
#include <limits>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "eventloop/event_loop.h"
#include "eventloop/file_descriptor.h"
#include "tests/bench/loopback.h"
#include "tests/bench/reply_counter.h"
#include "tests/bench/request_template.h"

namespace aerie::bench {
namespace {

using eventloop::checked;
using eventloop::Events;
using eventloop::TimePoint;
using std::chrono::milliseconds;

struct Plan {
  explicit Plan(std::span<char*> arguments) {
    const std::map<std::string, std::uint64_t*> options{{"port", &port},
                                                        {"pid", &pid},
                                                        {"tls", &tls},
                                                        {"connections", &connections},
                                                        {"pipeline", &pipeline},
                                                        {"rest", &rest},
                                                        {"requests", &requests},
                                                        {"subscribers", &subscribers},
                                                        {"milliseconds", &duration}};
    for (const std::string argument : arguments) {
      const auto option = options.find(argument.substr(0, argument.find('=')));
      if (option == options.end()) {
        templates.emplace_back(argument);
      } else {
        *option->second = std::stoull(argument.substr(option->first.size() + 1));
      }
    }
    if (port == 0 || pid == 0 || templates.empty())
      throw std::invalid_argument("a port, a pid and a template are needed");
  }

  std::uint64_t port = 0;
  std::uint64_t pid = 0;
  // Its writes wait, so it is for short batches.
  std::uint64_t tls = 0;
  std::uint64_t connections = 50;
  std::uint64_t pipeline = 1;
  std::uint64_t duration = 1000;
  std::uint64_t requests = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t rest = 0;
  std::uint64_t subscribers = 0;
  std::vector<RequestTemplate> templates;
};

// What all connections share.
struct Load final : eventloop::FileHandler {
  explicit Load(const Plan& given) : plan(given) {}
  void on_ready(int fd, Events /*ready*/) override {
    loop.remove_file(fd);
    end = {};
  }

  const Plan& plan;
  eventloop::EventLoop loop{plan.connections + plan.subscribers + 64};
  std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> tls{SSL_CTX_new(TLS_client_method()), SSL_CTX_free};
  aerie::Random random{aerie::random_seed()};
  std::vector<char> buffer = std::vector<char>(std::size_t{1} << 20);
  TimePoint end = TimePoint::max();
  std::uint64_t sent = 0;
  std::uint64_t messages = 0;
  std::uint64_t senders = 0;
  std::chrono::duration<double, std::milli> longest_wait{0};
};

class Client final : public eventloop::FileHandler {
 public:
  explicit Client(Load& load) : load_(load) {
    if (load.plan.tls != 0) start_tls();
    load.loop.add_file(socket_.get(), Events::readable, *this);
  }

  std::uint64_t errors() const { return counter_.errors(); }

  // Whatever comes outside a batch counts as a message.
  void greet(std::string_view request) {
    unsent_ = request;
    send_some();
  }

  void send_batch() {
    const Plan& plan = load_.plan;
    sent_at_ = load_.loop.now();
    awaited_ = sent_at_ < load_.end ? std::min(plan.pipeline, plan.requests - load_.sent) : 0;
    if (awaited_ == 0) {
      --load_.senders;
      return;
    }
    batch_.clear();
    for (std::uint64_t left = awaited_; left > 0; --left, ++load_.sent)
      plan.templates[load_.sent % plan.templates.size()].append_to(batch_, load_.sent, load_.random);
    unsent_ = batch_;
    send_some();
  }

 private:
  void start_tls() {
    ssl_.reset(SSL_new(load_.tls.get()));
    if (!ssl_ || SSL_set_fd(ssl_.get(), socket_.get()) != 1 || SSL_connect(ssl_.get()) != 1)
      throw std::runtime_error("the TLS handshake has failed");
  }

  void on_ready(int fd, Events ready) override {
    if (has(ready, Events::writable)) send_some();
    if (!has(ready, Events::readable)) return;
    std::vector<char>& room = load_.buffer;
    const ssize_t count = ssl_ ? SSL_read(ssl_.get(), room.data(), static_cast<int>(room.size()))
                               : recv(fd, room.data(), room.size(), 0);
    if (count <= 0) throw std::runtime_error("the server has closed a connection");
    const std::uint64_t replies = counter_.take({room.data(), static_cast<std::size_t>(count)});
    if (awaited_ == 0) {
      load_.messages += replies;
    } else if ((awaited_ -= replies) == 0) {
      finish_batch();
    }
  }

  void finish_batch() {
    load_.longest_wait =
        std::max<decltype(load_.longest_wait)>(load_.longest_wait, load_.loop.now() - sent_at_);
    if (load_.plan.rest == 0) return send_batch();
    load_.loop.add_timer(milliseconds(load_.plan.rest), [this] {
      send_batch();
      return eventloop::timer_done;
    });
  }

  void send_some() {
    const ssize_t count =
        ssl_ ? SSL_write(ssl_.get(), unsent_.data(), static_cast<int>(unsent_.size()))
             : send(socket_.get(), unsent_.data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN) checked(-1, "send");
    unsent_.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    if (unsent_.empty()) {
      load_.loop.remove_file(socket_.get(), Events::writable);
    } else {
      load_.loop.add_file(socket_.get(), Events::writable, *this);
    }
  }

  Load& load_;
  eventloop::FileDescriptor socket_ = connect_to_loopback(load_.plan.port);
  std::unique_ptr<SSL, void (*)(SSL*)> ssl_{nullptr, SSL_free};
  std::string batch_;
  std::string_view unsent_;
  std::uint64_t awaited_ = 0;
  TimePoint sent_at_;
  ReplyCounter counter_;
};

double cpu_seconds(std::uint64_t pid) {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(static_cast<pid_t>(pid), &clock) != 0) throw std::runtime_error("no such process");
  checked(clock_gettime(clock, &time), "clock_gettime");
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

void run(const Plan& plan) {
  Load load(plan);
  // With many connections it never sleeps, so that the server does not pay for waking it.
  load.loop.set_dont_wait(plan.connections > 1 && plan.rest == 0);
  load.loop.add_file(STDIN_FILENO, Events::readable, load);
  const auto wait_until = [&](auto is_done) {
    while (!is_done()) load.loop.process_events(eventloop::Pass::all_events);
  };
  std::deque<Client> subscribers;
  std::deque<Client> senders;
  while (subscribers.size() < plan.subscribers) subscribers.emplace_back(load).greet("SUBSCRIBE news\r\n");
  while (senders.size() < plan.connections) senders.emplace_back(load).greet("PING\r\n");
  wait_until([&] { return load.messages == plan.subscribers + plan.connections; });
  load.messages = 0;

  const double cpu_before = cpu_seconds(plan.pid);
  load.end = std::min(load.end, load.loop.now() + milliseconds(plan.duration));
  load.senders = senders.size();
  for (Client& client : senders) client.send_batch();
  wait_until([&] { return load.senders == 0 && load.messages >= load.sent * plan.subscribers; });

  std::uint64_t errors = 0;
  for (const Client& client : senders) errors += client.errors();
  std::printf(R"({"requests": %lu, "errors": %lu, "cpu_seconds": %f, "longest_wait": %f})", load.sent, errors,
              cpu_seconds(plan.pid) - cpu_before, load.longest_wait.count());
}

}  // namespace
}  // namespace aerie::bench

int main(int count, char** arguments) try {
  aerie::bench::run(aerie::bench::Plan({arguments + 1, arguments + count}));
} catch (const std::exception& error) {
  std::fprintf(stderr, "aerie-load: %s\n", error.what());
  return 1;
}
