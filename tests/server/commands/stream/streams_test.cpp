#include <string>
#include <string_view>

#include "server/core.h"
#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

Reply entry(int ms) { return array(std::to_string(ms) + "-0", array("n", std::to_string(ms))); }

class Streams : public ServerTest {
 protected:
  // Entries 1-0, 2-0 and so on in "s".
  void fill(int count) {
    for (int i = 1; i <= count; ++i) call({"XADD", "s", std::to_string(i), "n", std::to_string(i)});
  }
  // The same, all pending for "ann" in group "g".
  void deliver(int count) {
    fill(count);
    run("XGROUP CREATE s g 0");
    run("XREADGROUP GROUP g ann STREAMS s >");
  }
  std::string id_now(int sequence) const { return std::to_string(now_ms()) + "-" + std::to_string(sequence); }
  TestClient waiting(std::string_view line) {
    TestClient waiter = connect();
    waiter.send(line);
    EXPECT_FALSE(waiter.has_reply());
    return waiter;
  }
};

TEST_F(Streams, IdsRiseWithTheClockAndNeverWrap) {
  EXPECT_EQ(run("XADD s * a 1"), id_now(0));
  EXPECT_EQ(run("XADD s * a 1"), id_now(1));
  advance(1ms);
  EXPECT_EQ(run("XADD s * a 1"), id_now(0));
  EXPECT_TRUE(run("XADD s 5 a 1").contains("equal or smaller"));
  run("XADD s 9999999999999-18446744073709551615 a 1");
  EXPECT_TRUE(run("XADD s 9999999999999-* a 1").is_error());
  EXPECT_EQ(run("XADD s * a 1"), "10000000000000-0");
  run("XSETID s 18446744073709551615-18446744073709551615");
  EXPECT_TRUE(run("XADD s * a 1").contains("exhausted"));
  EXPECT_EQ(run("XLEN s"), 5);
}

TEST_F(Streams, ARefusedAdditionMakesNoKeyAndAnEmptiedStreamStays) {
  for (const char* line :
       {"XADD s 0-0 a 1", "XADD s * a 1 b", "XADD s MAXLEN -1 * a 1", "XGROUP CREATE s g x MKSTREAM"}) {
    EXPECT_TRUE(run(line).is_error("ERR")) << line;
  }
  EXPECT_EQ(run("XADD s NOMKSTREAM * a 1"), nil);
  EXPECT_EQ(run("EXISTS s"), 0);
  run("XADD s MAXLEN 0 * a 1");
  EXPECT_EQ(run("XLEN s"), 0);
  EXPECT_EQ(run("TYPE s"), "stream");
}

TEST_F(Streams, RangesHaveInclusiveOrExclusiveEnds) {
  fill(4);
  EXPECT_EQ(run("XRANGE s (1-0 3"), array(entry(2), entry(3)));
  EXPECT_EQ(run("XREVRANGE s (4-0 - COUNT 2"), array(entry(3), entry(2)));
  EXPECT_EQ(run("XRANGE s 3 2"), array());
  EXPECT_EQ(run("XREAD STREAMS none s 0 +"), array(array("s", array(entry(4)))));
  use_resp3();
  EXPECT_EQ(run("XREAD STREAMS s 0").type(), ReplyType::map);
}

TEST_F(Streams, AMessageSentAgainIsAddedOnceUntilItsRecordExpires) {
  const Reply first = run("XADD s IDMP p one * a 1");
  const Reply automatic = run("XADD s IDMPAUTO p * a 1 b 2");
  advance(99s);
  EXPECT_EQ(run("XADD s IDMP p one * a 2"), first);
  EXPECT_EQ(run("XADD s IDMPAUTO p * b 2 a 1"), automatic);
  EXPECT_EQ(run("XADD s IDMP q one * a 1"), id_now(0));
  EXPECT_EQ(run("XINFO STREAM s").field("iids-duplicates"), 2);
  advance(2s);
  EXPECT_EQ(run("XINFO STREAM s").field("pids-tracked"), 1);
  EXPECT_EQ(run("XADD s IDMP p one * a 1"), id_now(0));
}

TEST_F(Streams, RecordsCanBeGivenAndNewLimitsDropThem) {
  const std::string id = run("XADD s * a 1").text();
  EXPECT_EQ(call({"XIDMPRECORD", "s", "p", "one", id}), "OK");
  EXPECT_EQ(run("XADD s IDMP p one * a 1"), id);
  EXPECT_EQ(run("XCFGSET s IDMP-MAXSIZE 1"), "OK");
  EXPECT_EQ(run("XADD s IDMP p one * a 1"), id_now(1));
  run("XADD s IDMP p two * a 1");
  EXPECT_EQ(run("XADD s IDMP p one * a 1"), id_now(3));
}

TEST_F(Streams, ADeletedEntryStaysPendingUntilItIsClaimed) {
  deliver(2);
  run("XTRIM s MAXLEN 1");
  EXPECT_EQ(run("XREADGROUP GROUP g ann STREAMS s 0"), array(array("s", array(array("1-0", nil), entry(2)))));
  advance(50ms);
  EXPECT_EQ(run("XCLAIM s g bob 51 2-0"), array());
  EXPECT_EQ(run("XAUTOCLAIM s g bob 50 -"), array("0-0", array(entry(2)), array("1-0")));
  advance(7ms);
  EXPECT_EQ(run("XPENDING s g - + 10"), array(array("2-0", "bob", 7, 3)));
}

TEST_F(Streams, DeletionKeepsRemovesOrRespectsReferences) {
  deliver(4);
  EXPECT_EQ(run("XDELEX s KEEPREF IDS 2 1-0 9-0"), array(1, -1));
  EXPECT_EQ(run("XDELEX s DELREF IDS 1 2-0"), array(1));
  EXPECT_EQ(run("XDELEX s ACKED IDS 1 3-0"), array(2));
  EXPECT_EQ(run("XACKDEL s g ACKED IDS 1 3-0"), array(1));
  EXPECT_EQ(run("XPENDING s g"), array(2, "1-0", "4-0", array(array("ann", "2"))));
  run("XADD s 5 n 5");
  run("XACK s g 4-0");
  EXPECT_EQ(run("XTRIM s MAXLEN 0 ACKED"), 1);
  EXPECT_EQ(run("XRANGE s - +"), array(entry(5)));
}

TEST_F(Streams, DeletionFindsReferencesThatWereMadeAfterTheLastOne) {
  for (const char* making : {"XREADGROUP GROUP g bob STREAMS s >", "XCLAIM s g bob 0 5-0 FORCE",
                             "XNACK s g FAIL IDS 1 5-0 FORCE"}) {
    run("DEL s");
    deliver(2);
    EXPECT_EQ(run("XDELEX s DELREF IDS 1 2-0"), array(1));
    run("XADD s 5 n 5");
    run(making);
    EXPECT_EQ(run("XPENDING s g")[0], 2) << making;
    run("XDELEX s DELREF IDS 1 5-0");
    EXPECT_EQ(run("XPENDING s g")[0], 1) << making;
    run("XDELEX s DELREF IDS 1 1-0");
    EXPECT_EQ(run("XPENDING s g")[0], 0) << making;
  }
}

TEST_F(Streams, AReleasedEntryCanBeClaimedAtOnce) {
  deliver(2);
  EXPECT_EQ(run("XNACK s g SILENT IDS 2 2-0 9-0"), 1);
  EXPECT_EQ(run("XPENDING s g 2 + 1"), array(array("2-0", "", -1, 0)));
  EXPECT_EQ(run("XCLAIM s g bob 60000 1-0 2-0"), array(entry(2)));
}

TEST_F(Streams, EveryWaitingReaderGetsWhatCameAfterItsCall) {
  fill(1);
  auto first = waiting("XREAD BLOCK 0 STREAMS other s $ $");
  auto second = waiting("XREAD BLOCK 0 STREAMS s $");
  auto ahead = waiting("XREAD BLOCK 100 STREAMS s 5");
  run("DEL s");
  run("XADD s 2 n 2");
  EXPECT_EQ(first.read(), array(array("s", array(entry(2)))));
  EXPECT_EQ(second.read(), array(array("s", array(entry(2)))));
  advance(99ms);
  EXPECT_FALSE(ahead.has_reply());
  advance(1ms);
  EXPECT_EQ(ahead.read(), nil);
}

TEST_F(Streams, AReaderWaitingForTheLastEntryGetsOnlyTheLastOfABatch) {
  auto reader = waiting("XREAD COUNT 2 BLOCK 0 STREAMS s +");
  run("MULTI");
  fill(3);
  run("EXEC");
  EXPECT_EQ(reader.read(), array(array("s", array(entry(3)))));
}

TEST_F(Streams, WaitingConsumersShareABatchByTheirCounts) {
  run("XGROUP CREATE s g 0 MKSTREAM");
  auto first = waiting("XREADGROUP GROUP g ann COUNT 1 BLOCK 0 STREAMS s >");
  auto second = waiting("XREADGROUP GROUP g bob NOACK BLOCK 0 STREAMS s >");
  auto third = waiting("XREADGROUP GROUP g cy BLOCK 0 STREAMS s >");
  run("MULTI");
  run("XREADGROUP GROUP g dee BLOCK 0 STREAMS s >");
  fill(3);
  EXPECT_EQ(run("EXEC")[0], nil);
  EXPECT_EQ(first.read(), array(array("s", array(entry(1)))));
  EXPECT_EQ(second.read(), array(array("s", array(entry(2), entry(3)))));
  EXPECT_FALSE(third.has_reply());
  EXPECT_EQ(run("XPENDING s g")[0], 1);
}

TEST_F(Streams, WhatBringsNothingNewDoesNotRunAWaiterAgain) {
  deliver(3);
  TestClient waiter = waiting("XREAD BLOCK 0 STREAMS s $");
  const std::uint64_t hits = core().counters.keyspace_hits;
  for (const char* line : {"XCLAIM s g bob 0 1-0", "XGROUP CREATECONSUMER s g cy", "XDEL s 1-0",
                           "XTRIM s MAXLEN 0", "EXPIRE s 100", "PERSIST s"})
    EXPECT_FALSE(run(line).is_error()) << line;
  EXPECT_EQ(core().counters.keyspace_hits, hits + 1) << "XCLAIM alone counts as a read";
  run("XADD s * a b");
  EXPECT_TRUE(waiter.has_reply());
}

TEST_F(Streams, AWaitingConsumerIsToldWhenItsGroupGoes) {
  for (const std::string line :
       {"DEL s", "XGROUP DESTROY s g", "FLUSHALL", "RENAME s t", "SWAPDB 0 1", "SET s text"}) {
    run("XGROUP CREATE s g 0 MKSTREAM");
    auto waiter = waiting("XREADGROUP GROUP g ann BLOCK 0 STREAMS s >");
    run(line);
    EXPECT_TRUE(waiter.read().is_error(line == "SET s text" ? "WRONGTYPE" : "NOGROUP")) << line;
  }
}

TEST_F(Streams, AWaitingClaimWakesWhenAnEntryIsIdleEnoughOrReleased) {
  deliver(1);
  auto first = waiting("XREADGROUP GROUP g bob BLOCK 0 CLAIM 100 STREAMS s >");
  auto second = waiting("XREADGROUP GROUP g cy BLOCK 0 CLAIM 5000 STREAMS s >");
  advance(99ms);
  EXPECT_FALSE(first.has_reply());
  advance(1ms);
  EXPECT_EQ(first.read(), array(array("s", array(array("1-0", array("n", "1"), 100, 1)))));
  EXPECT_FALSE(second.has_reply());
  run("XNACK s g FAIL IDS 1 1-0");
  EXPECT_EQ(second.read()[0][1][0][0], "1-0");
}

TEST_F(Streams, AWaitingClaimSeesWhatALaterWaiterIsGiven) {
  run("XGROUP CREATE s g 0 MKSTREAM");
  auto first = waiting("XREADGROUP GROUP g ann BLOCK 0 STREAMS s >");
  auto second = waiting("XREADGROUP GROUP g bob BLOCK 0 CLAIM 100 STREAMS s >");
  fill(1);
  EXPECT_TRUE(first.has_reply());
  advance(100ms);
  EXPECT_EQ(second.read()[0][1][0][0], "1-0");
}

TEST_F(Streams, ChangesAreAnnouncedAsInRedis) {
  events();
  deliver(1);
  for (const char* line :
       {"XADD s MAXLEN 1 2 n 2", "XACK s g 1-0", "XTRIM s MAXLEN 5", "XDELEX s IDS 1 2-0", "XSETID s 9",
        "XGROUP SETID s g $", "XGROUP DELCONSUMER s g ann", "XGROUP DESTROY s g"}) {
    run(line);
  }
  EXPECT_EQ(events(),
            (Lines{"xadd s", "xgroup-create s", "xgroup-createconsumer s", "xadd s", "xtrim s", "xdel s",
                   "xsetid s", "xgroup-setid s", "xgroup-delconsumer s", "xgroup-destroy s"}));
}

TEST_F(Streams, WatchSeesEntriesAndNewKeysButNoBookkeeping) {
  const auto is_seen = [&](std::string_view line) {
    run("WATCH s t");
    EXPECT_FALSE(run(line).is_error()) << line;
    run("MULTI");
    return run("EXEC").is_nil();
  };
  deliver(2);
  for (const char* line : {"XSETID s 9", "XCFGSET s IDMP-MAXSIZE 5", "XIDMPRECORD s p i 1",
                           "XGROUP CREATE s h 0", "XACK s g 1"}) {
    EXPECT_FALSE(is_seen(line)) << line;
  }
  EXPECT_TRUE(is_seen("XDEL s 1"));
  EXPECT_TRUE(is_seen("XGROUP CREATE t g 0 MKSTREAM"));
}

TEST_F(Streams, ADeliveryCountsAsOneChangeAndARereadAsNone) {
  fill(3);
  run("XGROUP CREATE s g 0");
  run("XGROUP CREATECONSUMER s g ann");
  run("XREADGROUP GROUP g ann STREAMS s >");
  run("XREADGROUP GROUP g ann STREAMS s 0");
  EXPECT_TRUE(run("INFO persistence").contains("rdb_changes_since_last_save:6\r\n"));
}

TEST_F(Streams, AdditionsAndTrimsArePropagatedExactly) {
  configure("stream-node-max-entries", "2");
  fill(4);
  propagated();
  run("XADD s MAXLEN ~ 2 * n 5");
  run("XTRIM s MINID ~ 4");
  run("XTRIM s MINID ~ 5");
  EXPECT_EQ(propagated(), (Lines{"XADD s MAXLEN 3 " + id_now(0) + " n 5", "XTRIM s MAXLEN 1"}));
}

TEST_F(Streams, DeliveriesAndNewerDeletionsArePropagatedAsOldCommands) {
  fill(2);
  run("XGROUP CREATE s g 0");
  propagated();
  run("XREADGROUP GROUP g ann STREAMS s >");
  EXPECT_EQ(propagated(),
            (Lines{"MULTI", "XGROUP CREATECONSUMER s g ann",
                   "XCLAIM s g ann 0 1-0 2-0 TIME " + std::to_string(now_ms()) + " RETRYCOUNT 1 FORCE JUSTID",
                   "XGROUP SETID s g 2-0 ENTRIESREAD 2", "EXEC"}));
  run("XACKDEL s g IDS 1 1-0");
  run("XTRIM s MAXLEN 0 DELREF");
  EXPECT_EQ(propagated(), (Lines{"MULTI", "XACK s g 1-0", "XDEL s 1-0", "EXEC", "MULTI", "XTRIM s MAXLEN 0",
                                 "XACK s g 2-0", "EXEC"}));
}

}  // namespace
}  // namespace aerie::test
