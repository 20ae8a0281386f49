#include "tests/server/fixture.h"

#include <deque>
#include <optional>
#include <stdexcept>
#include <utility>

#include "protocol/words.h"
#include "server/subsystems.h"
#include "store/memory/reclaimer.h"
#include "tests/server/persistence/memory_disk.h"

namespace aerie::test {

class TestClient::State final : private Link {
 public:
  State(Core& core, Kind kind)
      : session(kind == Kind::replay ? Session::Origin::replay : Session::Origin::client, this), core_(core) {
    core.engine.attach(session);
    core.sessions.add(session);
  }
  ~State() { leave(); }

  void leave() {
    if (std::exchange(is_connected_, false)) core_.sessions.remove(session);
  }

  // Runs the requests that can run, and takes their replies.
  void pump() {
    while (is_connected_ && !is_held_ && !requests.empty() && session.takes_requests()) {
      const std::vector<std::string_view> words(requests.front().begin(), requests.front().end());
      is_held_ = core_.engine.submit(session, words) == Engine::Outcome::waiting;
      if (!is_held_) requests.pop_front();
    }
    core_.subsystems->persistence.before_replies();
    if (session.ending == Session::Ending::now) session.output.clear();
    received += session.output.take();
    if (session.ending != Session::Ending::no) leave();
  }

  Session session;
  std::deque<std::vector<std::string>> requests;
  std::string received;

 private:
  void flush_soon() override {}
  void resume() override { is_held_ = false; }
  void end() override {}
  bool is_connected() const override { return is_connected_; }
  LinkDetails details() const override {
    return {.address = "127.0.0.1:" + std::to_string(50000 + session.id), .local_address = "127.0.0.1:6379"};
  }

  Core& core_;
  bool is_connected_ = true;
  bool is_held_ = false;
};

TestClient::TestClient(Core& core, Kind kind) : state_(std::make_unique<State>(core, kind)) {}
TestClient::TestClient(TestClient&&) noexcept = default;
TestClient::~TestClient() = default;

Reply TestClient::run(std::string_view line) {
  send(line);
  return read();
}

Reply TestClient::call(const std::vector<std::string>& words) {
  send_words(words);
  return read();
}

std::string TestClient::run_raw(std::string_view line) {
  send(line);
  return std::exchange(state_->received, {});
}

void TestClient::send(std::string_view line) { send_words(protocol::split_words(line).value()); }

void TestClient::send_words(const std::vector<std::string>& words) {
  state_->requests.push_back(words);
  state_->pump();
}

bool TestClient::has_reply() {
  state_->pump();
  return !state_->received.empty();
}

bool TestClient::is_waiting() {
  state_->pump();
  state_->received.clear();
  return !state_->requests.empty() || state_->session.is_blocked;
}

Reply TestClient::read() {
  state_->pump();
  protocol::ReplyReader reader(state_->received);
  if (reader.skip() != protocol::ReadStatus::ok) throw std::runtime_error("no whole reply has come");
  Reply reply = Reply::parse(std::string_view(state_->received).substr(0, reader.consumed()));
  state_->received.erase(0, reader.consumed());
  return reply;
}

bool TestClient::is_closed() const { return state_->session.ending != Session::Ending::no; }
void TestClient::disconnect() { state_->leave(); }
Session& TestClient::session() { return state_->session; }

struct ServerTest::State final : PropagationSink, ChangeObserver {
  State(std::string_view settings, const MemoryDisk& files, Clock::Wall time) : clock(time), disk(files) {
    config.load("save \"\"\n" + std::string(settings), "the test's settings");
    core.emplace(config, loop, clock, disk.disk());
    core->start([] {});
    client.emplace(*core);
  }
  ~State() {
    client.reset();
    core.reset();
    while (store::reclaim_some()) continue;
  }

  PropagateTo targets() const override { return PropagateTo::all; }
  void feed(int /*db*/, std::string_view command) override {
    std::string line;
    for (const std::string& word : Reply::parse(command).strings()) line += (line.empty() ? "" : " ") + word;
    propagated.push_back(line);
  }
  void note_gap() override { ADD_FAILURE() << "A change was not propagated"; }
  void on_change(const Change& change) override {
    using enum NotifyClass;
    if (without(change.event.notify_class, key_miss | new_key | overwritten | type_changed) == none) return;
    events.push_back(std::string(change.event.name) + " " + std::string(change.key));
  }

  Config config;
  Clock clock;
  MemoryDisk disk;
  eventloop::EventLoop loop{1024, eventloop::make_backend(), [this] { return clock.steady(); }};
  std::optional<Core> core;
  std::optional<TestClient> client;
  Lines propagated;
  Lines events;
};

ServerTest::ServerTest() { restart(""); }
ServerTest::~ServerTest() = default;

void ServerTest::restart(std::string_view settings) {
  state_.reset();
  state_ = std::make_unique<State>(settings, MemoryDisk(), Clock::Wall(std::chrono::milliseconds(start_ms)));
}

void ServerTest::boot_at(std::int64_t unix_ms, std::string_view settings, const MemoryDisk& files) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): `files` may belong to the state that ends.
  const MemoryDisk kept(files);
  const Clock::Wall time{std::chrono::milliseconds(unix_ms)};
  state_.reset();
  try {
    state_ = std::make_unique<State>(settings, kept, time);
  } catch (...) {
    state_ = std::make_unique<State>("appendfilename none\ndbfilename none", kept, time);
    throw;
  }
}

TestClient& ServerTest::client() { return *state_->client; }
TestClient ServerTest::connect() { return TestClient(core()); }
void ServerTest::use_resp3() { client().session().reply.set_resp3(true); }
void ServerTest::configure(std::string_view name, std::string_view value) { config().set(name, value); }
std::int64_t ServerTest::now_ms() const { return state_->clock.now().time_since_epoch().count(); }

void ServerTest::advance(std::chrono::milliseconds time) {
  state_->clock.advance(time);
  state_->clock.tick();
  state_->loop.process_events(eventloop::Pass::time_events | eventloop::Pass::dont_wait);
}

void ServerTest::cron() {
  core().cron();
  ValueCompression& compression = core().subsystems->value_compression;
  while (core().jobs.any_running() || disk().has_jobs()) {
    core().jobs.run_slice();
    disk().run_jobs();
    if (!compression.is_training()) continue;
    compression.finish_training();
    core().jobs.start_those_with_work();
  }
}

Lines ServerTest::propagated() {
  core().propagator.sinks.add(*state_);
  return std::exchange(state_->propagated, {});
}

Lines ServerTest::events() {
  core().dataset.observers.add(*state_);
  return std::exchange(state_->events, {});
}

Core& ServerTest::core() { return *state_->core; }
MemoryDisk& ServerTest::disk() { return state_->disk; }
Config& ServerTest::config() { return state_->config; }

}  // namespace aerie::test
