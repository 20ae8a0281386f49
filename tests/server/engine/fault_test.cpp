#include <stdexcept>
#include <string>

#include "server/engine/call.h"
#include "store/types/string/string.h"
#include "tests/server/persistence/persistence_fixture.h"

namespace aerie::test {
namespace {

// Commands with a bug.
class Faults : public PersistenceTest {
 protected:
  void replace_handler(std::string_view name, void (*handler)(Call&)) {
    const_cast<Command*>(core().commands.find(name))->run = handler;
  }
};

TEST_F(Faults, AnUnexpectedExceptionIsAnErrorReplyAndALineInTheLog) {
  replace_handler("strlen", [](Call& call) {
    call.reply.array(2);
    throw std::out_of_range("no such index");
  });
  replace_handler("ttl", [](Call&) { throw 7; });
  run("SET a 1");
  EXPECT_EQ(run("STRLEN a"), error("ERR internal error in 'strlen': see the server's log"));
  EXPECT_NE(log.text().find("no such index"), std::string::npos);
  EXPECT_TRUE(run("TTL a").is_error("ERR internal error"));
  EXPECT_TRUE(run("EVAL \"return redis.call('TTL', 'a')\" 0").is_error("ERR internal error"));
  EXPECT_EQ(run("GET a"), "1");
  EXPECT_EQ(run("SAVE"), "OK");
}

TEST_F(Faults, WhatAFailedWriteHasChangedReachesTheAof) {
  restart("appendonly yes");
  replace_handler("append", [](Call& call) {
    call.write("a").put_string("half");
    throw std::logic_error("halfway");
  });
  run("SET a old");
  EXPECT_TRUE(run("APPEND a more").is_error());
  advance(10s);
  cron();
  EXPECT_EQ(run("SET b 1"), "OK");
  start_on(disk(), "appendonly yes");
  EXPECT_EQ(run("MGET a b"), array("half", "1"));
}

}  // namespace
}  // namespace aerie::test
