#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/reply.h"

namespace aerie {
class Config;
class Core;
class Session;
}  // namespace aerie

namespace aerie::test {

using namespace std::chrono_literals;
class MemoryDisk;

// A client of the whole server, with no socket between them.
class TestClient {
 public:
  enum class Kind : bool { client, replay };

  explicit TestClient(Core& core, Kind kind = Kind::client);
  TestClient(TestClient&&) noexcept;
  ~TestClient();

  // A command as typed in redis-cli, or as its words, and the next reply.
  Reply run(std::string_view line);
  Reply call(const std::vector<std::string>& words);
  // The same, giving all the bytes that have come.
  std::string run_raw(std::string_view line);

  // Sends without reading. Behind a command that waits, it waits too.
  void send(std::string_view line);
  void send_words(const std::vector<std::string>& words);
  bool has_reply();
  // Drops the replies so far, and says whether a request has yet to get its own.
  bool is_waiting();
  // Throws, which fails the test, if there is none.
  Reply read();

  // Whether the server has ended the connection.
  bool is_closed() const;
  void disconnect();
  Session& session();

 private:
  class State;
  std::unique_ptr<State> state_;
};

// The server without its sockets, on a clock that moves only when told to. A suite is `using Lists =
// ServerTest;`.
class ServerTest : public testing::Test {
 protected:
  // 2030-01-01 00:00:00 UTC.
  static constexpr std::int64_t start_ms = 1'893'456'000'000;

  ServerTest();
  ~ServerTest() override;
  // Begins anew, with no keys and these lines of redis.conf. Clients from connect() must have gone.
  void restart(std::string_view settings);
  // The same with these files, at the time that it is now. It returns before they are loaded: see cron().
  void boot(std::string_view settings, const MemoryDisk& files) { boot_at(now_ms(), settings, files); }
  void boot_at(std::int64_t unix_ms, std::string_view settings, const MemoryDisk& files);

  // On the test's own client.
  Reply run(std::string_view line) { return client().run(line); }
  Reply call(const std::vector<std::string>& words) { return client().call(words); }
  std::string run_raw(std::string_view line) { return client().run_raw(line); }
  TestClient& client();
  TestClient connect();
  void use_resp3();
  // As CONFIG SET.
  void configure(std::string_view name, std::string_view value);

  std::int64_t now_ms() const;
  // Moves the clock and runs the timers that are due, but not serverCron.
  void advance(std::chrono::milliseconds time);
  // serverCron, and the jobs and the disk's work that it starts, to their end.
  void cron();

  // The first call starts recording. Each gives, as lines of words, what has come since the last.
  // What replicas and the AOF would get, without SELECT:
  std::vector<std::string> propagated();
  // What the observers of changes were told, as "event key", but for misses, `new`, `overwritten` and
  // `type_changed`:
  std::vector<std::string> events();

  Core& core();
  Config& config();
  MemoryDisk& disk();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

using Lines = std::vector<std::string>;

}  // namespace aerie::test
