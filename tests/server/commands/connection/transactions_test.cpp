#include <optional>

#include "server/core.h"
#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

class Multi : public ServerTest {
 protected:
  Reply transact(const Lines& commands) {
    EXPECT_EQ(run("MULTI"), "OK");
    for (const std::string& command : commands) EXPECT_EQ(run(command), "QUEUED");
    return run("EXEC");
  }
  bool goes_ahead() { return !transact({}).is_nil(); }

  void put(int db, std::string_view key, std::optional<std::chrono::milliseconds> life = {}) {
    // Behind the back of WATCH.
    store::KeyHandle(const_cast<store::Database&>(core().dataset.database(db)), key)
        .put_string("v", life ? Expiry(core().dataset.now() + *life) : std::nullopt);
  }
  void refuse(Gate gate, CommandFlag flag, const std::string& text) {
    core().engine.gates.install(gate, [flag, text](const Request& request) {
      return request.is(flag) ? Verdict::refuse(text) : Verdict{};
    });
    core().engine.gates.set_for_everyone(gate, true);
  }
};

TEST_F(Multi, NothingRunsBeforeExecAndAllIsPropagatedAsOne) {
  propagated();
  run("MULTI");
  run("APPEND a 1");
  run("GET a");
  run("APPEND b 22");
  EXPECT_EQ(connect().run("GET a"), nil);
  EXPECT_EQ(client().session().transaction->length, 3);
  EXPECT_EQ(run("EXEC"), array(1, "1", 2));
  EXPECT_EQ(propagated(), (Lines{"MULTI", "APPEND a 1", "APPEND b 22", "EXEC"}));
  EXPECT_EQ(client().session().transaction->memory, 0);
  EXPECT_EQ(run("EXEC"), error("ERR EXEC without MULTI"));
}

TEST_F(Multi, ARefusedCommandSpoilsTheTransaction) {
  for (const char* wrong : {"GET", "NOSUCH", "DISCARD now"}) {
    run("MULTI");
    run("APPEND a 1");
    EXPECT_TRUE(run(wrong).is_error());
    EXPECT_EQ(run("APPEND a 2"), "QUEUED");
    EXPECT_EQ(run("EXEC"), error("EXECABORT Transaction discarded because of previous errors."));
    EXPECT_EQ(run("GET a"), nil);
  }
}

TEST_F(Multi, MultiAndWatchInsideAreErrorsThatSpoilNothing) {
  run("MULTI");
  EXPECT_EQ(run("MULTI"), error("ERR MULTI calls can not be nested"));
  EXPECT_EQ(run("WATCH a"), error("ERR WATCH inside MULTI is not allowed"));
  EXPECT_EQ(run("EXEC"), array());
}

TEST_F(Multi, RepliesKeepTheirResp3Shapes) {
  use_resp3();
  run("ZADD board 1.5 ann");
  run("HSET job state new");
  for (const char* line : {"MULTI", "ZRANGE board 0 0 WITHSCORES", "HGETALL job", "GET absent"}) run(line);
  EXPECT_EQ(run_raw("EXEC"),
            "*3\r\n*1\r\n*2\r\n$3\r\nann\r\n,1.5\r\n%1\r\n$5\r\nstate\r\n$3\r\nnew\r\n_\r\n");
}

TEST_F(Multi, EveryBlockingCommandAnswersAtOnceWithItsOwnNull) {
  run("XGROUP CREATE s g $ MKSTREAM");
  const auto inside = [&](std::string_view line) {
    run("MULTI");
    run(line);
    return run_raw("EXEC");
  };
  for (const char* line :
       {"BLPOP q 0", "BRPOP q 0", "BLMPOP 0 1 q LEFT", "BZPOPMIN z 0", "BZPOPMAX z 0", "BZMPOP 0 1 z MIN",
        "XREAD BLOCK 0 STREAMS s $", "XREADGROUP GROUP g c BLOCK 0 STREAMS s >"})
    EXPECT_EQ(inside(line), "*1\r\n*-1\r\n") << line;
  for (const char* line : {"BLMOVE q r LEFT RIGHT 0", "BRPOPLPUSH q r 0"})
    EXPECT_EQ(inside(line), "*1\r\n$-1\r\n") << line;
}

TEST_F(Multi, ExecIsJudgedByItsQueue) {
  run("MULTI");
  run("APPEND a 1");
  refuse(Gate::memory, CommandFlag::denyoom, "OOM full");
  EXPECT_EQ(run("EXEC"), error("EXECABORT Transaction discarded because of: OOM full"));
  EXPECT_EQ(run("DISCARD"), error("ERR DISCARD without MULTI"));
  EXPECT_EQ(transact({"GET a"}), array(nil));
}

TEST_F(Multi, ExecHasTheFlagsOfItsQueue) {
  run("MULTI");
  run("APPEND a 1");
  run("GET b");
  const Request exec{client().session(), *core().commands.find("exec"), {}};
  EXPECT_TRUE(exec.is(CommandFlag::write));
  EXPECT_FALSE(exec.is(CommandFlag::stale | CommandFlag::loading));
}

TEST_F(Multi, RightsAreCheckedAgainAndAnErrorStopsNothing) {
  run("MULTI");
  run("ECHO a");
  run("APPEND a 1");
  refuse(Gate::acl, CommandFlag::loading, "NOPERM no");
  EXPECT_EQ(run("EXEC"), array(error("NOPERM no"), 1));
}

TEST_F(Multi, AQueuePastTheQueryBufferLimitEndsTheSession) {
  configure("client-query-buffer-limit", "1mb");
  TestClient greedy = connect();
  greedy.run("MULTI");
  EXPECT_EQ(greedy.call({"APPEND", "a", std::string(600'000, 'x')}), "QUEUED");
  greedy.send_words({"APPEND", "a", std::string(600'000, 'x')});
  EXPECT_TRUE(greedy.is_closed());
  EXPECT_EQ(core().counters.client_query_buffer_limit_disconnections, 1);
  EXPECT_EQ(run("GET a"), nil);
}

TEST_F(Multi, AChangeToAWatchedKeyStopsOneExec) {
  run("WATCH a b a");
  EXPECT_EQ(client().session().watch->keys, 2);
  connect().run("APPEND b 1");
  EXPECT_EQ(transact({"APPEND a 1"}), nil);
  EXPECT_EQ(transact({"APPEND a 1"}), array(1));
}

TEST_F(Multi, ReadsOtherKeysAndUnwatchedKeysStopNothing) {
  run("WATCH a");
  run("GET a");
  run("APPEND b 1");
  EXPECT_TRUE(goes_ahead());
  run("WATCH a");
  run("APPEND a 1");
  run("UNWATCH");
  EXPECT_TRUE(goes_ahead());
  connect().run("WATCH a");
  EXPECT_TRUE(core().dataset.observers.empty());
}

TEST_F(Multi, ExpiryCountsUnlessItCameBeforeWatch) {
  put(0, "a", 10ms);
  run("WATCH a");
  advance(11ms);
  EXPECT_FALSE(goes_ahead());
  run("WATCH a");
  EXPECT_EQ(run("GET a"), nil);
  EXPECT_TRUE(goes_ahead());

  put(0, "a", -1ms);
  run("WATCH a");
  run("APPEND a 1");
  EXPECT_FALSE(goes_ahead());
}

TEST_F(Multi, EvictionCounts) {
  put(0, "a");
  run("WATCH a");
  core().dataset.evict(0, "a");
  EXPECT_FALSE(goes_ahead());
}

TEST_F(Multi, FlushingCountsForKeysThatWereThere) {
  put(0, "live");
  put(0, "expired", -1ms);
  TestClient other = connect();
  other.run("WATCH live");
  run("WATCH expired missing");
  core().dataset.flush(1);
  EXPECT_FALSE(other.session().watch->has_changed);
  core().dataset.flush(std::nullopt);
  EXPECT_TRUE(other.session().watch->has_changed);
  EXPECT_TRUE(goes_ahead());
}

TEST_F(Multi, SwappingCountsForKeysThatAreLiveOnEitherSide) {
  put(1, "live");
  put(1, "expired", -1ms);
  for (int round = 0; round < 2; ++round) {
    run("WATCH live");
    core().dataset.swap(0, 1);
    EXPECT_FALSE(goes_ahead());
  }
  for (int round = 0; round < 2; ++round) {
    run("WATCH expired missing");
    core().dataset.swap(0, 1);
    EXPECT_TRUE(goes_ahead());
  }
}

}  // namespace
}  // namespace aerie::test
