#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "eventloop/file_descriptor.h"
#include "tests/admin/run_admin.h"

namespace aerie::test {
namespace {

Words top_command(const ServerProcess& server, const std::string& login = "") {
  return {admin_binary(), "top", "redis://" + login + "127.0.0.1:" + std::to_string(server.port()),
          "--interval", "100"};
}

testing::AssertionResult has(const std::string& output, const std::string& part) {
  return testing::AssertionResult(output.find(part) != std::string::npos) << part << " in\n" << output;
}

// aerie-admin top, with a pseudo-terminal as its controlling terminal.
class TopOnTerminal {
 public:
  explicit TopOnTerminal(const ServerProcess& server, const Words& environment = {}) {
    unlockpt(terminal_.get());
    resize(80, 24);
    Launch launch{
        {"setsid", "sh", "-c", R"(exec "$@" <>"$0" >&0 2>&0)", ptsname(terminal_.get())},
        {"TERM=xterm", "LC_ALL=C.UTF-8", "LINES=", "COLUMNS=", "AERIE_ADMIN_PASSWORD=", "REDISCLI_AUTH="}};
    launch.environment.insert(launch.environment.end(), environment.begin(), environment.end());
    for (const std::string& word : top_command(server)) launch.command.push_back(word);
    process_.emplace(launch, folder_.path(), folder_.path("output"));
  }

  void type(std::string_view keys) {
    EXPECT_EQ(write(terminal_.get(), keys.data(), keys.size()), std::ssize(keys));
  }
  void resize(unsigned short columns, unsigned short lines) {
    const winsize size{lines, columns};
    ioctl(terminal_.get(), TIOCSWINSZ, &size);
  }
  void hang_up() { terminal_ = {}; }
  // Whether it comes to show this. Ctrl-L has it written whole, and not only where it differs from before.
  testing::AssertionResult shows(const std::string& part) {
    output_.clear();
    eventually([&] {
      if (read_output() && !is_restored()) type("\f");
      sleep_for(std::chrono::milliseconds(20));
      return static_cast<bool>(has(output_, part));
    });
    return has(output_, part);
  }
  int wait() {
    eventually([&] { return !read_output() && process_->status(); });
    read_output();
    return process_->wait();
  }
  bool is_restored() const {
    termios modes{};
    return tcgetattr(terminal_.get(), &modes) == 0 && (modes.c_lflag & ICANON) != 0 &&
           (modes.c_lflag & ECHO) != 0;
  }
  const std::string& output() const { return output_; }
  Process& process() { return *process_; }

 private:
  bool read_output() {
    const std::size_t size = output_.size();
    std::array<char, 4096> block{};
    for (ssize_t count = 0; (count = read(terminal_.get(), block.data(), block.size())) > 0;)
      output_.append(block.data(), static_cast<std::size_t>(count));
    return output_.size() > size;
  }

  eventloop::FileDescriptor terminal_{posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)};
  TemporaryFolder folder_;
  std::optional<Process> process_;
  std::string output_;
};

TEST(Top, RestoresTheTerminalAndLeavesNoTrackingHoweverItIsEnded) {
  const ServerProcess server;
  RawClient client = server.connect();
  const std::string leave_alternate_screen = "\x1b[?1049l";
  for (const std::string_view keys : {"q", "\3", ""}) {
    TopOnTerminal top(server);
    ASSERT_TRUE(top.shows("Aerie"));
    EXPECT_FALSE(top.is_restored());
    EXPECT_TRUE(eventually([&] { return client.run("HOTKEYS GET") != nil; }));
    if (keys.empty()) top.process().signal(SIGTERM);
    top.type(keys);
    EXPECT_EQ(top.wait(), 0);
    EXPECT_TRUE(top.is_restored());
    EXPECT_TRUE(has(top.output(), leave_alternate_screen));
    EXPECT_EQ(client.run("HOTKEYS GET"), nil);
  }
}

TEST(Top, FollowsTheTerminalsSizeAndEndsWithIt) {
  const ServerProcess server;
  TopOnTerminal top(server);
  ASSERT_TRUE(top.shows("COMMANDS"));
  top.resize(30, 5);
  EXPECT_TRUE(top.shows("60x20"));
  top.resize(100, 30);
  EXPECT_TRUE(top.shows("REPLICATION"));
  top.hang_up();
  EXPECT_EQ(top.wait(), 0);
}

TEST(Top, RefusesATerminalThatCannotShowIt) {
  const ServerProcess server;
  for (const char* term : {"TERM=dumb", "TERM=no-such-terminal"}) {
    // ncurses leaks a block when it does not know the terminal.
    TopOnTerminal top(server, {term, "LSAN_OPTIONS=detect_leaks=0"});
    EXPECT_EQ(top.wait(), 2);
    EXPECT_TRUE(has(top.output(), "TERM names no known terminal"));
    EXPECT_TRUE(top.is_restored());
  }
}

TEST(Top, ReconnectsAfterARestart) {
  ServerProcess server;
  TopOnTerminal top(server);
  ASSERT_TRUE(top.shows("Aerie"));
  server.stop();
  EXPECT_TRUE(top.shows("silent"));
  server.start();
  EXPECT_TRUE(top.shows("Aerie"));
}

TEST(Top, FindsAClustersNodesAndGoesOnWhileOneHangs) {
  const Socket first_bus = Socket::reserve_port();
  const Socket second_bus = Socket::reserve_port();
  const std::string config = "cluster-enabled yes\ncluster-port ";
  const ServerProcess first({.config = config + std::to_string(first_bus.local_port())});
  ServerProcess second({.config = config + std::to_string(second_bus.local_port())});
  RawClient client = first.connect();
  // This puts it first among the nodes.
  client.run("CLUSTER ADDSLOTS 0");
  client.call({"CLUSTER", "MEET", "127.0.0.1", std::to_string(second.port()),
               std::to_string(second_bus.local_port())});
  ASSERT_TRUE(
      eventually([&] { return client.run("CLUSTER NODES").text().find("handshake") == std::string::npos; }));
  TopOnTerminal top(first);
  EXPECT_TRUE(top.shows("127.0.0.1:" + std::to_string(second.port())));
  second.process().signal(SIGSTOP);
  EXPECT_TRUE(top.shows("silent"));
  top.type("\t");
  EXPECT_TRUE(top.shows("Aerie"));
  top.type("q");
  EXPECT_EQ(top.wait(), 0);
  second.process().signal(SIGCONT);
}

TEST(Top, WithoutATerminalItPrintsOnePictureWithNamesEscaped) {
  const ServerProcess server;
  server.connect().call({"SET", "big\x1b[2J\xff:1", std::string(1'000'000, 'x')});
  server.connect().run("SET user:17:cart apples");
  const Outcome top = run_program(top_command(server));
  EXPECT_EQ(top.status, 0);
  for (const char* part : {"keys 2 ", "\ninfo ", "aerie-admin-top", R"(big\x1b[2J\xff:1 )", "user:*:cart "})
    EXPECT_TRUE(has(top.output, part));
  EXPECT_FALSE(has(top.output, "\x1b"));
}

TEST(Top, SaysWhatAUserMayNotSee) {
  const ServerProcess server({.config = "user limited on >secret +info"});
  const Outcome top = run_program(top_command(server, "limited:secret@"));
  for (const std::string command : {"CLIENT LIST", "HOTKEYS GET", "MEMORY TOPKEYS", "MEMORY PREFIXES"})
    EXPECT_TRUE(has(top.output, "This user may not run " + command));
  const Outcome refused = run_program(top_command(server, "limited:hunter2@"));
  EXPECT_EQ(refused.status, 2);
  EXPECT_TRUE(has(refused.output, "the user or the password is wrong"));
}

void expect_an_operators_tracking_to_be_shown_and_kept(const std::string& binary) {
  if (binary.empty()) return;
  const ServerProcess server({.binary = binary});
  RawClient client = server.connect();
  client.run("HOTKEYS START METRICS 1 NET");
  client.run("GET much-wanted");
  EXPECT_TRUE(has(run_program(top_command(server)).output, "much-wanted"));
  EXPECT_EQ(client.info("hotkeys-tracking-active"), "1");
  client.run("HOTKEYS STOP");
  EXPECT_TRUE(has(run_program(top_command(server)).output, "much-wanted"));
  EXPECT_TRUE(has(client.run("HOTKEYS GET").to_string(), "much-wanted"));
}

TEST(Top, ShowsAndKeepsAnOperatorsTracking) {
  expect_an_operators_tracking_to_be_shown_and_kept(aerie_binary());
}
TEST(Top, ShowsAndKeepsAnOperatorsTrackingOnRedis) {
  expect_an_operators_tracking_to_be_shown_and_kept(redis_binary());
}

}  // namespace
}  // namespace aerie::test
