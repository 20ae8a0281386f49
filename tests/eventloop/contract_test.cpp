// What the loop promises on every backend.

#include <fcntl.h>
#include <gtest/gtest.h>

#include <map>
#include <memory>
#include <thread>
#include <vector>

#include "eventloop/backends/backends.h"
#include "tests/eventloop/fixture.h"
#include "tests/support/backends.h"
#include "tests/support/random.h"
#include "tests/support/waiting.h"

namespace aerie::eventloop {
namespace {

using namespace std::chrono_literals;

const std::map<std::string, std::unique_ptr<Backend> (*)()> backends = {
    {"epoll", make_epoll_backend}, {"evport", make_evport_backend}, {"kqueue", make_kqueue_backend},
    {"poll", make_poll_backend},   {"select", make_select_backend}, {"io_uring", make_io_uring_backend},
};

class Contract : public LoopTest, public testing::WithParamInterface<std::string> {
 protected:
  std::string pass(Pass flags = Pass::full) { return pass_of(loop, flags); }

  void watch_with_two_handlers(Events barrier = Events::none) {
    loop.add_file(fd, Events::readable, a);
    loop.add_file(fd, Events::writable | barrier, b);
    channel.make_readable();
  }

  // With a backend that the system refuses, the test's body does not run.
  EventLoop loop{1000, test::require_backend(GetParam()) ? test::on_another_thread(backends.at(GetParam()))
                                                         : make_backend()};
  const int fd = channel.fd();
};

std::vector<std::string> names() {
  std::vector<std::string> all;
  for (const auto& [name, make] : backends) all.push_back(name);
  return all;
}

INSTANTIATE_TEST_SUITE_P(Backends, Contract, testing::ValuesIn(names()),
                         [](const auto& test) { return test.param; });

TEST_P(Contract, KnowsItsName) { EXPECT_EQ(loop.backend_name(), GetParam()); }

TEST_P(Contract, ReadableFiresForAsLongAsThereIsData) {
  loop.add_file(fd, Events::readable, a);
  EXPECT_EQ(pass(), "");
  channel.make_readable();
  EXPECT_EQ(pass(), "a:r ");
  EXPECT_EQ(pass(), "a:r ");
  channel.make_unreadable();
  EXPECT_EQ(pass(), "");
  channel.make_readable();
  EXPECT_EQ(pass(), "a:r ");
}

TEST_P(Contract, WritableFiresForAsLongAsThereIsRoom) {
  loop.add_file(fd, Events::writable, a);
  EXPECT_EQ(pass(), "a:w ");
  channel.make_unwritable();
  EXPECT_EQ(pass(), "");
  channel.make_writable();
  EXPECT_EQ(pass(), "a:w ");
}

TEST_P(Contract, DirectionsAreAddedAndRemovedSeparately) {
  watch_with_two_handlers();
  EXPECT_EQ(loop.file_events(fd), Events::both);
  EXPECT_EQ(loop.file_handler(fd, Events::readable), &a);
  EXPECT_EQ(loop.file_handler(fd, Events::writable), &b);
  loop.remove_file(fd, Events::readable);
  EXPECT_EQ(loop.file_events(fd), Events::writable);
  EXPECT_EQ(loop.file_handler(fd, Events::readable), nullptr);
  EXPECT_EQ(pass(), "b:w ");
  loop.add_file(fd, Events::readable, a);
  loop.remove_file(fd, Events::writable);
  EXPECT_EQ(pass(), "a:r ");
  loop.remove_file(fd, Events::readable);
  EXPECT_EQ(loop.file_events(fd), Events::none);
  EXPECT_EQ(pass(), "");
}

TEST_P(Contract, AddingAgainReplacesTheHandler) {
  loop.add_file(fd, Events::writable, a);
  loop.add_file(fd, Events::writable, b);
  EXPECT_EQ(pass(), "b:w ");
}

TEST_P(Contract, RemovingWhatIsNotWatchedDoesNothing) {
  loop.add_file(fd, Events::writable, a);
  loop.remove_file(fd, Events::readable);
  for (const int other : {-1, 0, 999, 1 << 30}) {
    loop.remove_file(other);
    EXPECT_EQ(loop.file_events(other), Events::none);
  }
  EXPECT_EQ(pass(), "a:w ");
}

TEST_P(Contract, ReadableComesBeforeWritable) {
  watch_with_two_handlers();
  EXPECT_EQ(pass(), "a:r b:w ");
  EXPECT_EQ(served, 1);
}

TEST_P(Contract, ABarrierReversesTheOrderUntilWritableIsRemoved) {
  watch_with_two_handlers(Events::barrier);
  EXPECT_EQ(loop.file_events(fd), Events::both | Events::barrier);
  EXPECT_EQ(pass(), "b:w a:r ");
  loop.remove_file(fd, Events::writable);
  loop.add_file(fd, Events::writable, b);
  EXPECT_EQ(pass(), "a:r b:w ");
}

TEST_P(Contract, OneHandlerForBothFiresOnce) {
  loop.add_file(fd, Events::both, a);
  EXPECT_EQ(pass(), "a:w ");
  channel.make_readable();
  EXPECT_EQ(pass(), "a:rw ");
  loop.add_file(fd, Events::writable | Events::barrier, a);
  EXPECT_EQ(pass(), "a:rw ");
}

TEST_P(Contract, AWriteHandlerThatTheReadHandlerRemovesIsNotCalled) {
  watch_with_two_handlers();
  a.then = [&](int) { loop.remove_file(fd, Events::writable); };
  EXPECT_EQ(pass(), "a:r ");
  EXPECT_EQ(pass(), "a:r ");
}

TEST_P(Contract, AHandlerRemovedEarlierInThePassIsNotCalled) {
  const Channel other;
  loop.add_file(fd, Events::writable, a);
  loop.add_file(other.fd(), Events::writable, a);
  a.then = [&](int own) { loop.remove_file(own == fd ? other.fd() : fd); };
  EXPECT_EQ(pass(), "a:w ");
  EXPECT_EQ(served, 1);
}

TEST_P(Contract, TheNewOwnerOfAReusedDescriptorGetsNoneOfTheOldEvents) {
  const Channel other;
  const Channel newcomer;
  for (const Channel* each : {&std::as_const(channel), &other}) {
    loop.add_file(each->fd(), Events::readable, a);
    each->make_readable();
  }
  a.then = [&](int own) {
    const int reused = own == fd ? other.fd() : fd;
    loop.remove_file(own);
    loop.remove_file(reused);
    dup2(newcomer.fd(), reused);
    loop.add_file(reused, Events::readable, b);
  };
  EXPECT_EQ(pass(), "a:r ");
  EXPECT_EQ(pass(), "");
  newcomer.make_readable();
  EXPECT_EQ(pass(), "b:r ");
}

TEST_P(Contract, InterestAddedByAHandlerCountsFromTheNextPass) {
  loop.add_file(fd, Events::readable, a);
  channel.make_readable();
  a.then = [&](int) { loop.add_file(fd, Events::writable, b); };
  EXPECT_EQ(pass(), "a:r ");
  EXPECT_EQ(pass(), "a:r b:w ");
}

TEST_P(Contract, AHandlerMayDestroyItself) {
  struct Transient final : FileHandler {
    std::function<void()> end;
    void on_ready(int /*fd*/, Events /*ready*/) override { std::exchange(end, nullptr)(); }
  };
  auto handler = std::make_unique<Transient>();
  handler->end = [&] {
    loop.remove_file(fd);
    channel.near.reset();
    handler.reset();
  };
  loop.add_file(fd, Events::both, *handler);
  channel.make_readable();
  pass();
  EXPECT_EQ(handler, nullptr);
  pass();
  EXPECT_EQ(served, 0);
}

TEST_P(Contract, AHandlerMayGrowTheLoop) {
  const FileDescriptor high(fcntl(Channel().fd(), F_DUPFD, 900));
  loop.resize(fd + 1);
  watch_with_two_handlers();
  a.then = [&](int) {
    loop.resize(1000);
    loop.add_file(high.get(), Events::readable, a);
  };
  EXPECT_EQ(pass(), "a:r b:w ");
  loop.remove_file(fd);
  EXPECT_EQ(pass(), "a:r ");
}

TEST_P(Contract, AHangUpWakesBothHandlers) {
  channel.make_unwritable();
  loop.add_file(fd, Events::readable, a);
  loop.add_file(fd, Events::writable, b);
  EXPECT_EQ(pass(), "");
  channel.far.reset();
  EXPECT_EQ(pass(), "a:r b:w ");
}

// Here the system reports a hang-up or an error alone, without readable or writable.
TEST_P(Contract, ABrokenPipeWakesItsOtherEnd) {
  for (const bool reads : {true, false}) {
    int ends[2];
    checked(pipe2(ends, O_NONBLOCK), "pipe2");
    const FileDescriptor watched(ends[reads ? 0 : 1]);
    FileDescriptor other(ends[reads ? 1 : 0]);
    if (!reads) Channel::fill(watched.get());
    loop.add_file(watched.get(), reads ? Events::readable : Events::writable, a);
    EXPECT_EQ(pass(), "");
    other.reset();
    EXPECT_EQ(pass(), reads ? "a:r " : "a:w ");
    loop.remove_file(watched.get());
  }
}

TEST_P(Contract, ABadRegistrationIsRefusedAndChangesNothing) {
  const int closed = Channel().fd();
  EXPECT_NE(error_of([&] { loop.add_file(closed, Events::both, a); }), 0);
  EXPECT_EQ(error_of([&] { loop.add_file(-1, Events::both, a); }), EBADF);
  EXPECT_EQ(error_of([&] { loop.add_file(fd, Events::barrier, a); }), EINVAL);
  EXPECT_EQ(loop.file_events(closed), Events::none);
  loop.add_file(fd, Events::writable, b);
  EXPECT_EQ(pass(), "b:w ");
}

TEST_P(Contract, TheCapacityBoundsDescriptors) {
  const std::size_t enough = fd + 1;
  loop.resize(enough - 1);
  EXPECT_EQ(error_of([&] { loop.add_file(fd, Events::writable, a); }), ERANGE);
  loop.resize(enough);
  loop.add_file(fd, Events::writable, a);
  EXPECT_EQ(error_of([&] { loop.resize(enough - 1); }), ERANGE);
  EXPECT_EQ(loop.capacity(), enough);
  EXPECT_EQ(pass(), "a:w ");
  loop.remove_file(fd);
  loop.resize(0);
  EXPECT_EQ(loop.capacity(), 0U);
}

TEST_P(Contract, OnePassServesEveryReadyDescriptor) {
  const std::vector<Channel> channels(300);
  for (const Channel& each : channels) {
    each.make_readable();
    loop.add_file(each.fd(), Events::both, a);
  }
  pass();
  EXPECT_EQ(served, 300);
  pass();
  EXPECT_EQ(served, 300);
}

TEST_P(Contract, FlagsChooseWhatAPassServes) {
  loop.add_file(fd, Events::writable, a);
  loop.add_timer(0s, [&] {
    journal += "timer ";
    return 0s;
  });
  EXPECT_EQ(pass(Pass::none), "");
  EXPECT_EQ(pass(Pass::file_events), "a:w ");
  EXPECT_EQ(pass(Pass::time_events), "timer ");
  EXPECT_EQ(pass(Pass::all_events), "a:w timer ");
  EXPECT_EQ(served, 2);
}

TEST_P(Contract, ANestedPassLeavesTheOuterOneIntact) {
  const Channel other;
  loop.add_file(fd, Events::writable, a);
  loop.add_file(other.fd(), Events::writable, a);
  std::map<int, int> calls;
  a.then = [&](int own) {
    const bool is_first = calls.empty();
    ++calls[own];
    if (is_first) loop.process_events(Pass::file_events | Pass::dont_wait);
  };
  pass();
  EXPECT_EQ(calls, (std::map<int, int>{{fd, 2}, {other.fd(), 2}}));
}

TEST_P(Contract, AnExceptionEndsThePassAndLosesNoEvents) {
  const Channel other;
  loop.add_file(fd, Events::writable, a);
  loop.add_file(other.fd(), Events::writable, a);
  a.then = [](int) { throw std::runtime_error("failed"); };
  EXPECT_THROW(pass(), std::runtime_error);
  a.then = nullptr;
  pass();
  EXPECT_EQ(served, 2);
}

TEST_P(Contract, APassSleepsUntilADescriptorIsReady) {
  loop.add_file(fd, Events::readable, a);
  const std::jthread sender([&] {
    test::sleep_for(10ms);
    channel.make_readable();
  });
  EXPECT_EQ(loop.process_events(Pass::full), 1);
}

// A pass that woke early would have served nothing. The odd delay catches rounding down.
TEST_P(Contract, APassSleepsUntilTheNearestTimer) {
  loop.add_timer(Duration::max(), [] { return timer_done; });
  loop.add_timer(2900us, [] { return 2900us; });
  EXPECT_EQ(loop.process_events(Pass::full), 1);
  loop.add_file(fd, Events::both, a);
  loop.remove_file(fd, Events::writable);
  EXPECT_EQ(loop.process_events(Pass::full), 1);
  channel.make_readable();
  EXPECT_EQ(loop.process_events(Pass::time_events), 1);
  loop.remove_file(fd);
  EXPECT_EQ(loop.process_events(Pass::full), 1);
  EXPECT_EQ(journal, "");
}

TEST_P(Contract, ASignalEndsTheSleepAndRepeatsNoOldEvent) {
  loop.add_file(fd, Events::readable, a);
  channel.make_readable();
  EXPECT_EQ(pass(), "a:r ");
  channel.make_unreadable();
  loop.add_timer(Duration::max(), [] { return timer_done; });
  const Interruptions interruptions;
  EXPECT_EQ(loop.process_events(Pass::full), 0);
}

TEST_P(Contract, RandomChangesMatchAModel) {
  struct Model {
    Channel channel;
    Events interest = Events::none;
    Events ready = Events::writable;
  };
  struct Collector final : FileHandler {
    std::multimap<int, Events> calls;
    void on_ready(int own, Events ready) override { calls.emplace(own, ready); }
  } collector;
  constexpr Events masks[] = {Events::readable, Events::writable, Events::both};

  std::vector<Model> models(12);
  test::Random random(1);
  for (int step = 0; step < 3000; ++step) {
    Model& model = models[random.below(models.size())];
    const Events mask = random.pick(masks);
    switch (random.below(5)) {
      case 0:
        loop.add_file(model.channel.fd(), mask, collector);
        model.interest = model.interest | mask;
        break;
      case 1:
        loop.remove_file(model.channel.fd(), mask);
        model.interest = without(model.interest, mask);
        break;
      case 2:
        has(mask, Events::readable) ? model.channel.make_readable() : model.channel.make_unreadable();
        if (has(mask, Events::writable)) {
          model.channel.make_writable();
        } else {
          model.channel.make_unwritable();
        }
        model.ready = mask;
        break;
      case 3:
        loop.remove_file(model.channel.fd());
        model = {};
        break;
      default:
        std::multimap<int, Events> expected;
        for (const Model& each : models) {
          if (has(each.interest, each.ready)) expected.emplace(each.channel.fd(), each.interest & each.ready);
        }
        pass();
        ASSERT_EQ(std::exchange(collector.calls, {}), expected) << "step " << step;
    }
  }
}

}  // namespace
}  // namespace aerie::eventloop
