// An open-loop load: requests fall due at a fixed rate, whether or not earlier ones have been answered, and
// each one's latency counts from when it was due. It prints the percentiles as JSON, in milliseconds.
//
//   aerie-arrivals PORT REQUESTS_PER_SECOND MILLISECONDS TEMPLATE...
//
// The requests come from the templates in turn, and go to 50 connections in turn.
#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <deque>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "eventloop/event_loop.h"
#include "tests/bench/loopback.h"
#include "tests/bench/reply_counter.h"
#include "tests/bench/request_template.h"

namespace aerie::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

class Caller final : public eventloop::FileHandler {
 public:
  Caller(eventloop::EventLoop& loop, std::uint64_t port, std::vector<Milliseconds>& latencies)
      : socket_(connect_to_loopback(port)), latencies_(latencies) {
    loop.add_file(socket_.get(), eventloop::Events::readable, *this);
  }

  std::uint64_t errors() const { return counter_.errors(); }
  std::string& add_request(Clock::time_point due) {
    due_.push_back(due);
    return unsent_;
  }
  void send_some() {
    if (unsent_.empty()) return;
    const ssize_t count = send(socket_.get(), unsent_.data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN) eventloop::checked(-1, "send");
    unsent_.erase(0, static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }

 private:
  void on_ready(int fd, eventloop::Events /*ready*/) override {
    const ssize_t count = recv(fd, buffer_.data(), buffer_.size(), 0);
    if (count <= 0) throw std::runtime_error("the server has closed a connection");
    const Clock::time_point now = Clock::now();
    for (auto left = counter_.take({buffer_.data(), static_cast<std::size_t>(count)}); left > 0; --left) {
      latencies_.emplace_back(now - due_.front());
      due_.pop_front();
    }
  }

  eventloop::FileDescriptor socket_;
  std::vector<Milliseconds>& latencies_;
  std::vector<char> buffer_ = std::vector<char>(std::size_t{64} * 1024);
  std::string unsent_;
  std::deque<Clock::time_point> due_;
  ReplyCounter counter_;
};

void run(std::span<char*> arguments) {
  constexpr std::size_t connections = 50;
  if (arguments.size() < 4) throw std::invalid_argument("a port, a rate, a time and a template are needed");
  const std::uint64_t rate = std::stoull(arguments[1]);
  const std::uint64_t total = std::max<std::uint64_t>(rate * std::stoull(arguments[2]) / 1000, 1);
  const std::vector<RequestTemplate> templates(arguments.begin() + 3, arguments.end());
  // Touched now, so that no page fault delays a reply.
  std::vector<Milliseconds> latencies(total);
  latencies.clear();
  eventloop::EventLoop loop(connections + 64);
  loop.set_dont_wait(true);
  std::deque<Caller> callers;
  while (callers.size() < connections) callers.emplace_back(loop, std::stoull(arguments[0]), latencies);

  aerie::Random random(aerie::random_seed());
  const Clock::time_point start = Clock::now() + std::chrono::milliseconds(50);
  const auto due_time = [&](std::uint64_t number) {
    return start + std::chrono::nanoseconds(number * 1'000'000'000 / rate);
  };
  for (std::uint64_t sent = 0; latencies.size() < total;) {
    for (const Clock::time_point now = Clock::now(); sent < total && due_time(sent) <= now; ++sent)
      templates[sent % templates.size()].append_to(callers[sent % connections].add_request(due_time(sent)),
                                                   sent, random);
    for (Caller& caller : callers) caller.send_some();
    loop.process_events(eventloop::Pass::all_events);
  }

  std::uint64_t errors = 0;
  for (const Caller& caller : callers) errors += caller.errors();
  std::sort(latencies.begin(), latencies.end());
  const auto per_mille = [&](std::uint64_t share) { return latencies[total * share / 1000].count(); };
  std::printf(R"({"errors": %lu, "p50": %f, "p99": %f, "p99.9": %f})", errors, per_mille(500), per_mille(990),
              per_mille(999));
}

}  // namespace
}  // namespace aerie::bench

int main(int count, char** arguments) try {
  aerie::bench::run({arguments + 1, arguments + count});
} catch (const std::exception& error) {
  std::fprintf(stderr, "aerie-arrivals: %s\n", error.what());
  return 1;
}
