#include <deque>
#include <string>

#include "server/core.h"
#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

class BlockingLists : public ServerTest {
 protected:
  TestClient waiting(std::string_view line) {
    TestClient waiter = connect();
    waiter.send(line);
    EXPECT_FALSE(waiter.has_reply());
    return waiter;
  }
};

TEST_F(BlockingLists, WaitersAreServedInTheOrderTheyCameWithTheirOptions) {
  auto first = waiting("BRPOP other q 0");
  auto second = waiting("BLMPOP 0 1 q LEFT COUNT 2");
  auto third = waiting("BLMOVE q done RIGHT LEFT 0");
  auto fourth = waiting("BLPOP q 0");
  propagated();
  EXPECT_EQ(run("RPUSH q a b c d"), 4);
  EXPECT_EQ(first.read(), array("q", "d"));
  EXPECT_EQ(second.read(), array("q", array("a", "b")));
  EXPECT_EQ(third.read(), "c");
  EXPECT_FALSE(fourth.has_reply());
  EXPECT_EQ(propagated(), (Lines{"RPUSH q a b c d", "RPOP q", "LPOP q 2", "LMOVE q done RIGHT LEFT"}));
}

TEST_F(BlockingLists, AWaiterIsServedOnceHoweverManyKeysItNames) {
  auto waiter = waiting("BLPOP q r q 0");
  run("RPUSH q a b");
  run("RPUSH r c");
  EXPECT_EQ(waiter.read(), array("q", "a"));
  EXPECT_FALSE(waiter.has_reply());
  EXPECT_EQ(run("LLEN q"), 1);
  EXPECT_EQ(run("LLEN r"), 1);
}

TEST_F(BlockingLists, TimeoutsAreExact) {
  for (const int milliseconds : {1, 7, 100, 550, 999}) {
    auto waiter = waiting("BLMOVE q r LEFT LEFT " + std::to_string(milliseconds / 1000.0));
    advance(std::chrono::milliseconds(milliseconds - 1));
    EXPECT_FALSE(waiter.has_reply()) << milliseconds;
    advance(1ms);
    EXPECT_EQ(waiter.read().bytes(), "*-1\r\n");
  }
  run("RPUSH q a");
  EXPECT_EQ(run("LLEN q"), 1);
}

TEST_F(BlockingLists, ATinyTimeoutIsNotForEverAndAHugeOneIsNotNow) {
  auto brief = waiting("BLPOP q 0.00001");
  auto patient = waiting("BLPOP q 9000000000000000");
  advance(24h);
  EXPECT_EQ(brief.read(), nil);
  EXPECT_FALSE(patient.has_reply());
  EXPECT_EQ(run("BLPOP q -1"), error("ERR timeout is negative"));
  EXPECT_EQ(run("BLPOP q inf"), error("ERR timeout is out of range"));
}

TEST_F(BlockingLists, AServedWaitersTimeoutDoesNotEndItsNextWait) {
  auto waiter = waiting("BLPOP q 1");
  run("RPUSH q a");
  EXPECT_EQ(waiter.run("BLPOP q 0"), array("q", "a"));
  advance(2s);
  EXPECT_FALSE(waiter.has_reply());
}

TEST_F(BlockingLists, CommandsBehindABlockedOneWaitAndThenRun) {
  auto waiter = waiting("BLPOP q 0");
  waiter.send("RPUSH log one");
  waiter.send("BLPOP q 1");
  waiter.send("RPUSH log two");
  EXPECT_EQ(run("LLEN log"), 0);
  run("RPUSH q a");
  EXPECT_EQ(waiter.read(), array("q", "a"));
  EXPECT_EQ(waiter.read(), 1);
  EXPECT_FALSE(waiter.has_reply());
  advance(1s);
  EXPECT_EQ(waiter.read(), nil);
  EXPECT_EQ(waiter.read(), 2);
}

TEST_F(BlockingLists, OfAThousandWaitersThoseWhoStayAreServedInOrder) {
  std::deque<TestClient> waiters;
  for (int i = 0; i < 1000; ++i) waiters.push_back(waiting(i % 7 == 0 ? "BLPOP q 1" : "BLPOP other q 0"));
  for (std::size_t i = 0; i < 1000; i += 3) waiters[i].disconnect();
  advance(1s);
  std::vector<std::string> push{"RPUSH", "q"};
  for (int i = 0; i < 1000; ++i) push.push_back(std::to_string(i));
  call(push);
  int served = 0;
  for (std::size_t i = 0; i < 1000; ++i) {
    if (i % 3 != 0) {
      ASSERT_EQ(waiters[i].read(), i % 7 == 0 ? nil : array("q", std::to_string(served++)));
    }
    ASSERT_FALSE(waiters[i].has_reply());
  }
  EXPECT_EQ(run("LLEN q"), 1000 - served);
  EXPECT_EQ(core().blocking.figures().sessions, 0U);
  EXPECT_EQ(core().blocking.figures().keys, 0U);
}

TEST_F(BlockingLists, AMovedItemWakesTheNextQueueEvenInACircle) {
  auto second = waiting("BRPOPLPUSH b a 0");
  auto first = waiting("BRPOPLPUSH a b 0");
  auto last = waiting("BLPOP a 0");
  auto beyond = waiting("BLPOP b 0");
  run("RPUSH a x");
  EXPECT_EQ(first.read(), "x");
  EXPECT_EQ(second.read(), "x");
  EXPECT_EQ(last.read(), array("a", "x"));
  EXPECT_FALSE(beyond.has_reply());
}

TEST_F(BlockingLists, AWaiterWhoseMoveFailsLeavesTheItemToTheNext) {
  auto mover = waiting("BRPOPLPUSH q text 0");
  auto popper = waiting("BLPOP q 0");
  run("APPEND text a");
  run("RPUSH q x");
  EXPECT_TRUE(mover.read().is_error("WRONGTYPE"));
  EXPECT_EQ(popper.read(), array("q", "x"));
}

TEST_F(BlockingLists, AKeyOfAnotherTypeWakesNobody) {
  auto waiter = waiting("BLPOP q 0");
  run("APPEND q text");
  EXPECT_FALSE(waiter.has_reply());
}

TEST_F(BlockingLists, AListThatArrivesWholeWakesItsWaiters) {
  for (const char* arrival : {"RENAME r q", "COPY r q", "SORT r STORE q"}) {
    auto waiter = waiting("BLPOP q 0");
    run("DEL r");
    run("RPUSH r 1");
    run(arrival);
    EXPECT_EQ(waiter.read(), array("q", "1")) << arrival;
  }
}

TEST_F(BlockingLists, AListFromAnotherDatabaseWakesOnlyOnceItHasCome) {
  for (const char* arrival : {"MOVE q 0", "SWAPDB 0 1", "SWAPDB 1 0"}) {
    auto waiter = waiting("BLPOP q 0");
    run("SELECT 1");
    run("FLUSHALL");
    run("RPUSH q a");
    EXPECT_FALSE(waiter.has_reply());
    run(arrival);
    EXPECT_EQ(waiter.read(), array("q", "a")) << arrival;
  }
}

TEST_F(BlockingLists, AnExpiredListThatIsSwappedInWakesNobody) {
  auto waiter = waiting("BLPOP q 0");
  run("SELECT 1");
  run("RPUSH q a");
  run("PEXPIRE q 5");
  advance(6ms);
  run("SWAPDB 0 1");
  EXPECT_FALSE(waiter.has_reply());
}

TEST_F(BlockingLists, ATransactionNeitherWaitsNorIsInterruptedByWaiters) {
  auto waiter = waiting("BLPOP q 0");
  for (const char* line : {"MULTI", "RPUSH q a", "BLPOP q 0", "BLPOP q 0", "BLMOVE q r LEFT LEFT 0"})
    run(line);
  EXPECT_EQ(run_raw("EXEC"), "*4\r\n:1\r\n*2\r\n$1\r\nq\r\n$1\r\na\r\n*-1\r\n$-1\r\n");
  EXPECT_FALSE(waiter.has_reply());
}

TEST_F(BlockingLists, SkippingTheReplyOfAWaitThatTimesOutSkipsNoOther) {
  auto waiter = connect();
  waiter.session().replies = Session::Replies::skip_next;
  waiter.send("BLPOP q 1");
  advance(1s);
  EXPECT_EQ(waiter.run("LLEN q"), 0);
}

}  // namespace
}  // namespace aerie::test
