// The log, and the crash reports that go to it.

#include "server/process/log.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <stdexcept>
#include <system_error>
#include <thread>

#include "server/process/crash_report.h"
#include "store/memory/heap.h"
#include "tests/server/process/captured_log.h"
#include "tests/server/process/descriptor_shortage.h"

namespace aerie::test {
namespace {

class Log : public testing::Test {
 protected:
  CapturedLog captured;
};

TEST_F(Log, TheOtherFormatsQuoteAnyMessage) {
  log::set_role(log::Role::primary);
  log::set_format(log::Format::json, log::Timestamps::iso8601);
  log::warning("a \"b\"\n\t\xff");
  log::set_format(log::Format::logfmt, log::Timestamps::milliseconds);
  log::notice("c\\d");
  log::set_format(log::Format::legacy, log::Timestamps::legacy);
  EXPECT_EQ(captured.count(R"({"pid":)" + std::to_string(getpid()) + R"(,"role":"primary","timestamp":"20)"),
            1);
  EXPECT_EQ(captured.count(R"(","level":"warning","message":"a \"b\"\\n\t\\xff"})"), 1) << captured.text();
  EXPECT_EQ(captured.count(R"(" level=notice message="c\\d")"), 1);
}

TEST_F(Log, LinesHaveTheShapeOfRedis) {
  log::set_role(log::Role::replica);
  log::warning("{} keys", "many");
  log::set_role(log::Role::primary);
  const std::string line = captured.text();
  const std::string start = std::to_string(getpid()) + ":S ";
  ASSERT_TRUE(line.starts_with(start)) << line;

  std::string rest = line.substr(start.size());
  std::ranges::replace_if(
      rest, [](char c) { return c >= '0' && c <= '9'; }, '0');
  EXPECT_EQ(rest.replace(3, 3, "Jan"), "00 Jan 0000 00:00:00.000 # many keys\n");
}

TEST_F(Log, TheLevelDecidesWhatIsWritten) {
  for (const log::Level level : {log::Level::debug, log::Level::verbose, log::Level::notice,
                                 log::Level::warning, log::Level::nothing}) {
    log::set_level(level);
    log::debug("debug");
    log::verbose("verbose");
    log::notice("notice");
    log::warning("warning");
  }
  EXPECT_EQ(captured.count(" . debug\n"), 1);
  EXPECT_EQ(captured.count(" - verbose\n"), 2);
  EXPECT_EQ(captured.count(" * notice\n"), 3);
  EXPECT_EQ(captured.count(" # warning\n"), 4);
}

TEST_F(Log, AMessageIsAlwaysOneLine) {
  log::notice("{}", "a\r\nb\x1b[2J{}");
  EXPECT_TRUE(captured.text().ends_with("* a\\r\\nb\\x1b[2J{}\n")) << captured.text();
}

TEST_F(Log, SurvivesRotation) {
  log::notice("old");
  ASSERT_EQ(std::rename(captured.path().c_str(), (captured.path() + ".1").c_str()), 0);
  log::notice("new");
  EXPECT_TRUE(read_file(captured.path() + ".1").ends_with("old\n"));
  EXPECT_TRUE(captured.text().ends_with("new\n"));
}

TEST_F(Log, AFileThatCannotBeOpenedChangesNothing) {
  EXPECT_THROW(log::set_file(captured.path() + "/below-a-file"), std::system_error);
  log::notice("still here");
  EXPECT_EQ(captured.count("still here"), 1);
}

TEST_F(Log, NeedsNoFreeDescriptorAndKeepsErrno) {
  {
    const DescriptorShortage shortage;
    errno = EPIPE;
    log::notice("in need");
    EXPECT_EQ(errno, EPIPE);
  }
  EXPECT_EQ(captured.count("in need"), 1);
}

TEST_F(Log, ThreadsDoNotMixTheirLines) {
  const auto write_lines = [] {
    for (int line = 0; line < 200; ++line) log::notice("whole");
  };
  {
    const std::jthread other(write_lines);
    write_lines();
  }
  EXPECT_EQ(captured.count(" * whole\n"), 400);
}

class CrashReportDeathTest : public Log {
 protected:
  static void crash_by(void (*fault)(), bool reported = true) {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    enable_crash_report(reported);
    fault();
  }

  static void touch_forbidden_page() {
    *static_cast<volatile char*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) = 1;
  }

  static void overflow_stack() {
    static volatile bool go_on = true;
    if (go_on) overflow_stack();
    go_on = false;
  }

  static void throw_uncaught() {
    std::thread([] { throw std::runtime_error("the cause"); }).join();
  }
};

TEST_F(CrashReportDeathTest, ABadAccessLogsAStackTraceAndStillKills) {
  EXPECT_EXIT(crash_by(touch_forbidden_page), testing::KilledBySignal(SIGSEGV), "");
  EXPECT_EQ(captured.count("crashed by signal 11 (SIGSEGV)\nAccessing address 0x"), 1);
  EXPECT_GE(captured.count("[0x"), 4);
  EXPECT_TRUE(captured.text().ends_with("BUG REPORT END ===\n"));
}

TEST_F(CrashReportDeathTest, AStackOverflowIsReportedToo) {
  EXPECT_EXIT(crash_by(overflow_stack), testing::KilledBySignal(SIGSEGV), "");
  EXPECT_EQ(captured.count("BUG REPORT END"), 1);
}

TEST_F(CrashReportDeathTest, ABlockThatIsFreedTwiceFailsAnInvariant) {
  const auto free_twice = [] {
    void* block = store::heap::allocate(24);
    store::heap::release(block, 24);
    store::heap::release(block, 24);
  };
  EXPECT_EXIT(crash_by(free_twice), testing::KilledBySignal(SIGABRT), "");
  EXPECT_EQ(captured.count("a block is freed once\n------ STACK TRACE"), 1);
}

TEST_F(CrashReportDeathTest, AnUncaughtExceptionIsNamed) {
  EXPECT_EXIT(crash_by(throw_uncaught), testing::KilledBySignal(SIGABRT), "");
  EXPECT_EQ(captured.count("Uncaught exception: the cause"), 1);
  EXPECT_EQ(captured.count("STACK TRACE"), 1);
}

TEST_F(CrashReportDeathTest, CanBeTurnedOff) {
  EXPECT_EXIT(crash_by(touch_forbidden_page, false), testing::KilledBySignal(SIGSEGV), "");
  EXPECT_EQ(captured.text(), "");
}

}  // namespace
}  // namespace aerie::test
