#include "tests/integration/replication/rig.h"

#include <gtest/gtest.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "tests/support/contents.h"

namespace aerie::test {
namespace {

using namespace std::chrono_literals;

// `#` stands for a small number, and `%` for a large one.
const std::vector<std::vector<std::string>> load_forms = {
    {"SELECT 0"},
    {"SELECT 3"},
    {"SET text:# %"},
    {"SET text:# % EX 9000"},
    {"SET brief:# % PX 1#"},
    {"APPEND brief:# x", "PEXPIRE brief:# 1#"},
    {"APPEND text:# %"},
    {"GETDEL text:#"},
    {"INCR count:#"},
    {"INCRBYFLOAT float:# 0.#"},
    {"SETBIT bits:# #% 1"},
    {"PFADD distinct:# %"},
    {"RPUSH list:# % %"},
    {"LPOP list:#"},
    {"LMOVE list:# list:# LEFT RIGHT"},
    {"SORT list:# LIMIT 0 5 STORE list:#"},
    {"SADD set:# % m% m%"},
    {"SPOP set:#"},
    {"HSET hash:# f# % g# %"},
    {"HINCRBYFLOAT hash:# f# 1.5"},
    {"HEXPIRE hash:# 9000 FIELDS 1 f#"},
    {"HSET hash:# brief x", "HPEXPIRE hash:# 1# FIELDS 1 brief"},
    {"ZADD zset:# #.5 m% % m#"},
    {"ZPOPMIN zset:#"},
    {"GEOADD places:# #.# #.# p#"},
    {"XADD stream:# MAXLEN 20 * f %"},
    // Valkey does not tell its replicas of a consumer that is made by a read that gets nothing.
    {"XGROUP CREATE stream:# readers 0 MKSTREAM", "XGROUP CREATECONSUMER stream:# readers ann",
     "XREADGROUP GROUP readers ann COUNT 2 STREAMS stream:# >"},
    {"EXPIRE set:# 9000"},
    {"RENAME zset:# zset:#"},
    {"MULTI", "INCR count:#", "SELECT 1", "RPUSH list:# %", "INCR count:#", "EXEC"},
    {R"lua(EVAL "redis.call('RPUSH', KEYS[1], redis.call('TIME')[2]) redis.call('INCR', KEYS[2])" 2 list:# count:#)lua"},
};

std::string fill_in(const std::string& form, Random& random) {
  std::string line;
  for (const char c : form) {
    if (c == '#' || c == '%') {
      line += std::to_string(1 + random.below(c == '#' ? 4 : 999));
    } else {
      line += c;
    }
  }
  return line;
}

bool pass_on(const Socket& to, const char* bytes, std::size_t count) {
  return send(to.descriptor(), bytes, count, MSG_NOSIGNAL) == static_cast<ssize_t>(count);
}

}  // namespace

bool Node::shows(std::string_view field, std::string_view value) {
  return eventually([&] { return info(field) == value; });
}

void Node::follow(Node& primary, int by_port) {
  ASSERT_EQ(run(replicaof(by_port)), "OK");
  ASSERT_TRUE(link_comes_up(client)) << server.log();
  const std::string line = "port=" + std::to_string(server.port()) + ",state=online";
  ASSERT_TRUE(eventually([&] { return primary.run("INFO replication").contains(line); }));
}

void Node::restart(int signal) {
  server.restart(signal);
  client = server.connect();
}

std::string difference_between(Node& replica, Node& primary) {
  // The brief keys and fields are to go first.
  sleep_for(30ms);
  std::string found;
  for (int left = 20; left > 0; --left) {
    if (!catches_up(replica.client, primary.client)) return "it does not catch up:\n" + replica.server.log();
    found = difference(contents(replica.client), contents(primary.client));
    if (found.empty()) break;
    sleep_for(50ms);
  }
  return replica.info("unexpected_error_replies") == "0" ? found : replica.server.log();
}

void write_load(Node& primary, Random& random, int commands) {
  constexpr int pipeline = 25;
  RawClient client = primary.server.connect();
  for (int sent = 0; sent < commands;) {
    int unread = 0;
    while (unread < pipeline) {
      const std::vector<std::string>& forms = random.pick(load_forms);
      // The lines of one form name the same key.
      const std::uint64_t seed = random.next();
      for (const std::string& form : forms) {
        Random numbers(seed);
        client.send(fill_in(form, numbers));
        ++unread;
      }
    }
    for (sent += unread; unread > 0; --unread) {
      const Reply reply = client.read();
      ASSERT_TRUE(!reply.is_error() || reply.is_error("BUSYGROUP") || reply.is_error("ERR no such key"))
          << reply;
    }
  }
}

Acceptor::Acceptor() {
  if (listen(socket_.descriptor(), 16) != 0) throw std::runtime_error("cannot listen");
}

bool Acceptor::has_visitor(std::chrono::milliseconds timeout) const {
  pollfd wanted{socket_.descriptor(), POLLIN, 0};
  return poll(&wanted, 1, static_cast<int>(timeout.count())) > 0;
}

Socket Acceptor::accept() const {
  if (!has_visitor(patience)) throw std::runtime_error("nobody connects");
  return Socket(accept4(socket_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC));
}

CuttingProxy::CuttingProxy(int primary_port, std::uint64_t seed, std::size_t longest_run)
    : thread_([this, primary_port, seed, longest_run] {
        for (Random random(seed); !is_stopping_;) {
          if (!acceptor_.has_visitor(20ms)) continue;
          relay(acceptor_.accept(), Socket::connect_tcp(primary_port), 1 + random.below(longest_run));
        }
      }) {}

CuttingProxy::~CuttingProxy() {
  is_stopping_ = true;
  thread_.join();
}

void CuttingProxy::relay(const Socket& replica, const Socket& primary, std::size_t allowance) {
  std::array<pollfd, 2> ends{{{replica.descriptor(), POLLIN, 0}, {primary.descriptor(), POLLIN, 0}}};
  std::array<char, 4096> bytes{};
  while (!is_stopping_) {
    if (poll(ends.data(), ends.size(), 20) <= 0) continue;
    const bool is_from_replica = ends[0].revents != 0;
    const bool counts = !is_from_replica && is_cutting;
    const std::size_t maximum = counts ? std::min(allowance, bytes.size()) : bytes.size();
    const ssize_t count = recv(ends[is_from_replica ? 0 : 1].fd, bytes.data(), maximum, 0);
    if (count <= 0 || !pass_on(is_from_replica ? primary : replica, bytes.data(), count)) return;
    if (counts) allowance -= static_cast<std::size_t>(count);
    if (allowance > 0) continue;
    ++cuts_;
    return;
  }
}

}  // namespace aerie::test
