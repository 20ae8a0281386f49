// What is particular to one backend, and waiting without any.

#include "eventloop/backends/backends.h"

#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/syscall.h>

#include <array>
#include <cstddef>
#include <stdexcept>
#include <vector>

#include "tests/eventloop/doubles/doubles.h"
#include "tests/eventloop/fixture.h"
#include "tests/support/backends.h"

namespace aerie::eventloop {
namespace {

using namespace std::chrono_literals;
using Backends = LoopTest;

TEST_F(Backends, TheBestIsTheDefaultAndAnyCanBeNamed) {
  EXPECT_EQ(backend_names(), (std::vector<std::string_view>{"epoll", "io_uring", "poll", "select"}));
  EXPECT_EQ(EventLoop(1).backend_name(), "epoll");
  for (const std::string_view name : backend_names()) {
    if (!test::require_backend(name)) continue;
    EXPECT_EQ(test::on_another_thread([&] { return make_backend(name); })->name(), name);
  }
  EXPECT_THROW(make_backend("kqueue"), std::invalid_argument);
}

TEST_F(Backends, SelectRefusesDescriptorsPastItsSet) {
  EventLoop loop(2 * std::size_t{FD_SETSIZE}, make_select_backend());
  EXPECT_EQ(error_of([&] { loop.add_file(FD_SETSIZE, Events::readable, a); }), ERANGE);
  EXPECT_EQ(loop.file_events(FD_SETSIZE), Events::none);
  EXPECT_EQ(loop.descriptor_limit(), std::size_t{FD_SETSIZE});
}

// Before Linux 5.6 the ring can be made, and the question of what it can do gets EINVAL.
void have_this_thread_meet_an_old_io_uring() {
  std::array<sock_filter, 4> steps{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_io_uring_register, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog filter{.len = steps.size(), .filter = steps.data()};
  ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L), 0);
  ASSERT_EQ(prctl(PR_SET_SECCOMP, long{SECCOMP_MODE_FILTER}, &filter), 0);
}

TEST_F(Backends, IoUringIsRefusedWhereItCannotTransfer) {
  if (!test::require_backend("io_uring")) return;
  test::on_another_thread([] {
    have_this_thread_meet_an_old_io_uring();
    EXPECT_EQ(error_of([] { make_io_uring_backend(); }), EOPNOTSUPP);
  });
}

TEST_F(Backends, KqueueTakesBackOneFilterWhenTheOtherIsRefused) {
  const auto backend = make_kqueue_backend();
  channel.make_readable();
  test::kernel_faults.registrations_until_failure = 1;
  EXPECT_EQ(error_of([&] { backend->watch(channel.fd(), Events::none, Events::both); }), ENOMEM);
  std::vector<ReadyFile> ready;
  backend->wait(0s, ready);
  EXPECT_TRUE(ready.empty());
}

TEST_F(Backends, EvportKeepsEventsThatComeWithATimeout) {
  EventLoop loop(1000, make_evport_backend());
  loop.add_file(channel.fd(), Events::writable, a);
  test::kernel_faults.time_out_with_events = true;
  EXPECT_EQ(pass_of(loop), "a:w ");
  EXPECT_EQ(pass_of(loop), "a:w ");
}

TEST_F(Backends, EvportTriesARefusedAssociationAgain) {
  EventLoop loop(1000, make_evport_backend());
  loop.add_file(channel.fd(), Events::writable, a);
  EXPECT_EQ(pass_of(loop), "a:w ");
  test::kernel_faults.registrations_until_failure = 0;
  EXPECT_EQ(error_of([&] { pass_of(loop); }), ENOMEM);
  EXPECT_EQ(pass_of(loop), "a:w ");
}

using WaitFor = LoopTest;

TEST_F(WaitFor, ReturnsWhichOfTheWantedDirectionsAreReady) {
  EXPECT_EQ(wait_for(channel.fd(), Events::readable, 0s), Events::none);
  EXPECT_EQ(wait_for(channel.fd(), Events::both, std::nullopt), Events::writable);
  channel.make_readable();
  EXPECT_EQ(wait_for(channel.fd(), Events::readable, Duration::max()), Events::readable);
  EXPECT_EQ(wait_for(channel.fd(), Events::both, 0s), Events::both);
}

TEST_F(WaitFor, AHangUpCountsAsReady) {
  channel.make_unwritable();
  channel.far.reset();
  EXPECT_EQ(wait_for(channel.fd(), Events::writable, std::nullopt), Events::writable);
}

TEST_F(WaitFor, SignalsDoNotCutTheWaitShort) {
  const Interruptions interruptions;
  const TimePoint start = std::chrono::steady_clock::now();
  EXPECT_EQ(wait_for(channel.fd(), Events::readable, 20ms), Events::none);
  EXPECT_GE(std::chrono::steady_clock::now() - start, 20ms);
}

}  // namespace
}  // namespace aerie::eventloop
