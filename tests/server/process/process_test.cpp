// Signals, limits and what init systems see. Whatever changes the process for good happens in a child.

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>

#include "base/random.h"
#include "server/process/daemon.h"
#include "server/process/resources.h"
#include "server/process/signals.h"
#include "tests/server/process/captured_log.h"
#include "tests/support/waiting.h"

namespace aerie::test {
namespace {

class ProcessDeathTest : public testing::Test {
 protected:
  [[noreturn]] static void exit_saying(const std::string& text) {
    std::fputs(text.c_str(), stderr);
    _exit(0);
  }

  CapturedLog captured;
  TemporaryFolder folder;
  const testing::ExitedWithCode succeeds{0};
};

TEST_F(ProcessDeathTest, StopSignalsArriveThroughTheLoopAndOthersAreIgnored) {
  const auto child = [] {
    eventloop::EventLoop loop(1024);
    std::string seen;
    const StopSignals signals(loop, [&](StopSignal signal) {
      seen += signal == StopSignal::interrupt ? "interrupt " : "terminate ";
    });
    for (const int signal : {SIGHUP, SIGPIPE, SIGXFSZ, SIGTERM, SIGINT}) {
      raise(signal);
      loop.process_events(eventloop::Pass::full | eventloop::Pass::dont_wait);
    }
    exit_saying(seen);
  };
  EXPECT_EXIT(child(), succeeds, "^terminate interrupt $");
}

TEST_F(ProcessDeathTest, ADaemonHasItsOwnSessionAndKeepsItsFolder) {
  const auto child = [&] {
    eventloop::checked(chdir(folder.path().c_str()), "chdir");
    daemonize();
    write_file("session", getsid(0) == getpid() ? "own" : "shared");
    _exit(0);
  };
  EXPECT_EXIT(child(), succeeds, "");
  EXPECT_TRUE(eventually([&] { return read_file(folder.path("session")) == "own"; }));
}

TEST_F(ProcessDeathTest, TheLimitOnFilesIsRaisedAsFarAsItMayBe) {
  const auto child = [] {
    const rlimit limit{.rlim_cur = 100, .rlim_max = 300};
    eventloop::checked(setrlimit(RLIMIT_NOFILE, &limit), "setrlimit");
    constexpr uid_t nobody = 65534;
    if (geteuid() == 0) eventloop::checked(setuid(nobody), "setuid");
    std::string seen;
    for (const std::uint32_t clients : {10U, 200U, 10U, UINT32_MAX}) {
      seen += std::to_string(raise_descriptor_limit(clients)) + ' ';
      seen += "in " + std::to_string(sysconf(_SC_OPEN_MAX)) + ", ";
    }
    exit_saying(seen);
  };
  EXPECT_EXIT(child(), succeeds, "^10 in 100, 200 in 232, 10 in 232, 268 in 300, $");
}

using Daemon = ProcessDeathTest;

TEST_F(Daemon, ThePidFileLastsAsLongAsItsOwner) {
  write_file(folder.path("pid"), "a stale and rather long process id\n");
  std::optional<PidFile> file(folder.path("pid"));
  EXPECT_EQ(read_file(folder.path("pid")), std::to_string(getpid()) + '\n');
  file.reset();
  EXPECT_FALSE(file_exists(folder.path("pid")));
}

TEST_F(Daemon, APidFileThatCannotBeWrittenIsOnlyAWarning) {
  const PidFile file(folder.path("missing/pid"));
  EXPECT_EQ(captured.count("Failed to write PID file"), 1);
}

TEST_F(Daemon, ADeviceGivenAsThePidFileIsNotRemoved) {
  ASSERT_EQ(symlink("/dev/null", folder.path("pid").c_str()), 0);
  std::optional<PidFile>(folder.path("pid")).reset();
  EXPECT_TRUE(file_exists(folder.path("pid")));
}

TEST_F(Daemon, SystemdHearsOfReadinessAndStoppingIfEnabled) {
  const eventloop::FileDescriptor systemd(socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  folder.path("notify").copy(address.sun_path, sizeof address.sun_path - 1);
  ASSERT_EQ(bind(systemd.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  setenv("NOTIFY_SOCKET", address.sun_path, 1);
  EXPECT_TRUE(SystemdNotifier::is_expected());
  SystemdNotifier(false).status("unheard");
  SystemdNotifier(true).ready();
  SystemdNotifier(true).stopping();
  unsetenv("NOTIFY_SOCKET");
  EXPECT_FALSE(SystemdNotifier::is_expected());

  std::string heard;
  char message[100];
  for (ssize_t size = 0; (size = read(systemd.get(), message, sizeof message)) > 0;) {
    heard.append(message, size) += '|';
  }
  EXPECT_EQ(heard, "STATUS=Ready to accept connections\nREADY=1|STOPPING=1|");
}

TEST(Resources, TheProcessIsSmallerThanTheMachine) {
  EXPECT_GT(resident_bytes(), std::size_t{1} << 20);
  EXPECT_LT(resident_bytes(), system_memory_bytes());
}

TEST(RandomValues, AreWellFormedAndDoNotRepeat) {
  const std::string id = random_hex(40);
  EXPECT_EQ(id.size(), 40U);
  EXPECT_EQ(id.find_first_not_of("0123456789abcdef"), std::string::npos);
  EXPECT_NE(random_hex(40), id);
}

}  // namespace
}  // namespace aerie::test
