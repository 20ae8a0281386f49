#include "server/core.h"
#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

class Scripts : public ServerTest {
 protected:
  Reply eval(const std::string& script) { return call({"EVAL", script, "0"}); }
  void refuse(Gate gate, CommandFlag flag, const std::string& text) {
    core().engine.gates.install(gate, [flag, text](const Request& request) {
      return request.is(flag) ? Verdict::refuse(text) : Verdict{};
    });
    core().engine.gates.set_for_everyone(gate, true);
  }
};

TEST_F(Scripts, KeysAndArgumentsReachCommands) {
  EXPECT_EQ(
      call({"EVAL", "return {redis.call('APPEND', KEYS[1], ARGV[1]), #KEYS, #ARGV}", "1", "a", "xy", "z"}),
      array(2, 1, 2));
  EXPECT_EQ(eval("return {#KEYS, #ARGV, redis.call('GET', 'a'), redis.call('GET', 'b')}"),
            array(0, 0, "xy", nil));
  EXPECT_EQ(run("EVAL '' 1"), error("ERR Number of keys can't be greater than number of args"));
  EXPECT_EQ(run("EVAL '' -1"), error("ERR Number of keys can't be negative"));
}

TEST_F(Scripts, ALongReplyArrivesWhole) {
  const std::string text = std::string(100'000, 'x') + "end";
  call({"APPEND", "a", text});
  EXPECT_EQ(eval("return redis.call('GET', 'a')"), text);
}

TEST_F(Scripts, NumbersKeepTheirDigitsAsArguments) {
  EXPECT_EQ(eval("for _, n in ipairs{3 * 1e8, ' ', 5e15, ' ', 0.1 + 0.2} do redis.call('APPEND', 'a', n) end "
                 "return redis.call('GET', 'a')"),
            "300000000 5000000000000000 0.30000000000000004");
}

TEST_F(Scripts, AnErrorNamesTheScriptAndTheLine) {
  EXPECT_EQ(eval("return redis.call('nope')"),
            error("ERR Unknown Redis command called from script script: "
                  "f01f0776df71cc5b400c2268135aa7f30dce2e53, on @user_script:1."));
  EXPECT_EQ(eval("return redis.pcall('EXEC')"), error("ERR This Redis command is not allowed from script"));
  EXPECT_EQ(core().counters.total_error_replies, 2);
  EXPECT_EQ(core().commands.find("eval")->stats.failed_calls, 2);
}

TEST_F(Scripts, NestedBracketsLeaveTheDigestAndTheCodeAsWritten) {
  const std::string comment = "--[[ as in [[1,2], 3] ]] ";
  const std::string sha = "849fdd742ac4c360e2018657396319932e105d5a";
  EXPECT_EQ(call({"SCRIPT", "LOAD", comment + "return 1"}), sha);
  EXPECT_EQ(call({"EVALSHA", sha, "0"}), 1);

  const std::string code =
      "#!lua name=l\n" + comment + "redis.register_function('f', function() return 2 end)";
  EXPECT_EQ(call({"FUNCTION", "LOAD", code}), "l");
  EXPECT_EQ(run("FCALL f 0"), 2);
  EXPECT_EQ(run("FUNCTION LIST WITHCODE")[0][7], code);
}

TEST_F(Scripts, TheDatabaseAndProtocolThatAScriptChoosesEndWithIt) {
  run("APPEND a 1");
  EXPECT_EQ(eval("redis.setresp(3) redis.call('SELECT', 1) return type(redis.call('GET', 'a'))"), "nil");
  EXPECT_EQ(eval("return {redis.call('GET', 'a'), type(redis.call('GET', 'b'))}"), array("1", "boolean"));
  EXPECT_EQ(run("GET a"), "1");
}

TEST_F(Scripts, EffectsArePropagatedEvenIfTheScriptThenFails) {
  propagated();
  eval("redis.call('APPEND', 'a', 1) redis.call('GET', 'a') redis.call('APPEND', 'b', 2) error('late')");
  EXPECT_EQ(propagated(), (Lines{"MULTI", "APPEND a 1", "APPEND b 2", "EXEC"}));
  eval("redis.set_repl(redis.REPL_NONE) redis.call('APPEND', 'a', 1)");
  run("APPEND c 3");
  EXPECT_EQ(propagated(), Lines{"APPEND c 3"});
}

TEST_F(Scripts, NeverBlockAndWakeOthersOnlyAtTheirEnd) {
  for (const char* words : {"'BLPOP', 'q', 0", "'BLMOVE', 'q', 'r', 'LEFT', 'LEFT', 0", "'BZPOPMIN', 'q', 0",
                            "'XREAD', 'BLOCK', 0, 'STREAMS', 'q', '$'"})
    EXPECT_EQ(eval(std::string("return type(redis.call(") + words + "))"), "boolean") << words;
  TestClient waiter = connect();
  waiter.send("BLPOP q 0");
  EXPECT_EQ(eval("redis.call('LPUSH', 'q', 'a') return redis.call('LPUSH', 'q', 'b')"), 2);
  EXPECT_EQ(waiter.read(), array("q", "b"));
}

TEST_F(Scripts, ReadOnlyScriptsCannotWrite) {
  const std::string write = "return redis.pcall('APPEND', 'a', 1)";
  const Reply refusal = error("ERR Write commands are not allowed from read-only scripts.");
  EXPECT_EQ(call({"EVAL_RO", write, "0"}), refusal);
  EXPECT_EQ(eval("#!lua flags=no-writes\n" + write), refusal);
  EXPECT_EQ(call({"EVAL_RO", "#!lua\nreturn 1", "0"}),
            error("ERR Can not execute a script with write flag using *_ro command."));
  EXPECT_EQ(run("GET a"), nil);
}

TEST_F(Scripts, GatesJudgeByTheShebangOrElseByEachCommand) {
  refuse(Gate::memory, CommandFlag::denyoom, "OOM full");
  const std::string write = "return redis.pcall('APPEND', 'a', 1)";
  EXPECT_EQ(eval("return 1"), 1);
  EXPECT_EQ(eval(write), error("OOM full"));
  EXPECT_EQ(eval("#!lua\nreturn 1"), error("OOM full"));
  EXPECT_EQ(call({"EVALSHA", call({"SCRIPT", "LOAD", "#!lua\nreturn 1"}).text(), "0"}), error("OOM full"));
  EXPECT_EQ(eval("#!lua flags=no-writes\nreturn 1"), 1);
  EXPECT_EQ(eval("#!lua flags=allow-oom\n" + write), 1);
  EXPECT_EQ(eval("#!lua flags=odd\n"), error("ERR Unexpected flag in script shebang: odd"));
}

TEST_F(Scripts, EvenAnEmptyServerCanBeFullButAScriptThatHasWrittenGoesOn) {
  configure("maxmemory", "1");
  EXPECT_TRUE(eval("return redis.call('SET', 'a', 1)").is_error("OOM"));
  EXPECT_EQ(eval("redis.call('DEL', 'a') return redis.call('SET', 'a', 1)"), "OK");
}

TEST_F(Scripts, EachCommandNeedsTheCallersRights) {
  refuse(Gate::acl, CommandFlag::readonly, "ERR no");
  EXPECT_EQ(eval("return redis.pcall('GET', 'a')"), error("ERR no"));
}

TEST_F(Scripts, TheCacheDropsOnlyWhatEvalPutThere) {
  const std::string pinned = run("SCRIPT LOAD 'return 7'").text();
  const std::string first = eval("return redis.sha1hex('return 0')").text();
  eval("return 0");
  EXPECT_EQ(call({"SCRIPT", "EXISTS", pinned, first, "x"}), array(1, 1, 0));
  for (int number = 1; number <= 501; ++number) ASSERT_EQ(eval("return " + std::to_string(number)), number);
  EXPECT_EQ(call({"SCRIPT", "EXISTS", pinned, first}), array(1, 0));
  EXPECT_TRUE(run("INFO stats").contains("evicted_scripts:2\r"));
  EXPECT_EQ(call({"EVALSHA", uppercase(pinned), "0"}), 7);
  run("SCRIPT FLUSH");
  EXPECT_EQ(call({"EVALSHA", pinned, "0"}), error("NOSCRIPT No matching script. Please use EVAL."));
}

TEST_F(Scripts, MemoryComesBackAfterHugeArguments) {
  call({"EVAL", "return 1", "0", std::string(40 << 20, 'x')});
  const std::string info = run("INFO memory").text();
  const std::string field = "used_memory_lua:";
  EXPECT_LT(std::stoll(info.substr(info.find(field) + field.size())), 1 << 20);
}

class Functions : public Scripts {
 protected:
  static std::string library(const std::string& name, const std::string& function, const std::string& body) {
    return "#!lua name=" + name + "\nredis.register_function('" + function + "', function(keys, args) " +
           body + " end)";
  }
  Reply load(const std::string& code) { return call({"FUNCTION", "LOAD", code}); }
};

TEST_F(Functions, AreLoadedCalledAndDeleted) {
  propagated();
  const std::string code = library("shop", "add", "return redis.call('APPEND', keys[1], args[1])");
  EXPECT_EQ(load(code), "shop");
  EXPECT_EQ(run("FCALL ADD 1 a xyz"), 3);
  EXPECT_TRUE(run("FCALL_RO add 1 a xyz").is_error("ERR Can not execute a script with write flag"));
  EXPECT_EQ(run("FUNCTION DELETE shop"), "OK");
  EXPECT_EQ(run("FCALL add 0"), error("ERR Function not found"));
  EXPECT_EQ(propagated(), (Lines{"FUNCTION LOAD " + code, "APPEND a xyz", "FUNCTION DELETE shop"}));
}

TEST_F(Functions, AFailedLoadChangesNothing) {
  load(library("one", "f", "return 1"));
  EXPECT_EQ(load(library("one", "f", "return 2")), error("ERR Library 'one' already exists"));
  EXPECT_EQ(load(library("two", "f", "return 2")), error("ERR Function f already exists"));
  for (const char* end : {" (", " error('late')", " redis.call('PING')"})
    EXPECT_TRUE(
        call({"FUNCTION", "LOAD", "REPLACE", library("one", "f", "return 2") + end}).is_error("ERR Error"));
  EXPECT_EQ(run("FCALL f 0"), 1);
  EXPECT_EQ(call({"FUNCTION", "LOAD", "REPLACE", library("one", "f", "return 2")}), "one");
  EXPECT_EQ(run("FCALL f 0"), 2);
}

TEST_F(Functions, ALoadThatNeverEndsIsStopped) {
  EXPECT_TRUE(load("#!lua name=slow\nwhile true do end").contains("FUNCTION LOAD timeout"));
}

TEST_F(Functions, ManyFunctionsOrScriptsAreFreedInSlices) {
  for (int i = 0; i < 1000; ++i) {
    const std::string name = "f" + std::to_string(i);
    load(library(name, name, "return 1"));
    call({"SCRIPT", "LOAD", "return '" + name + "'"});
  }
  cron();
  for (const char* flush : {"FUNCTION FLUSH", "SCRIPT FLUSH", "FUNCTION FLUSH"}) EXPECT_EQ(run(flush), "OK");
  EXPECT_EQ(run("FCALL f999 0"), error("ERR Function not found"));
  EXPECT_TRUE(run("INFO memory").contains("lazyfree_pending_objects:2002\r\n"));
  load(library("f1", "f1", "return 2"));
  cron();
  EXPECT_TRUE(run("INFO memory").contains("lazyfree_pending_objects:0\r\n"));
  EXPECT_EQ(run("FCALL f1 0"), 2);
}

TEST_F(Functions, AreListedAndCounted) {
  load(
      "#!lua name=one\nredis.register_function{function_name='f', callback=function() end, "
      "flags={'no-writes'}, description='d'}");
  load(library("two", "g", ""));
  EXPECT_EQ(
      run("FUNCTION LIST LIBRARYNAME O*"),
      array(array("library_name", "one", "engine", "LUA", "functions",
                  Reply(std::vector{array("name", "f", "description", "d", "flags", array("no-writes"))}))));
  EXPECT_EQ(run("FUNCTION LIST WITHCODE")[1].field("library_code"), library("two", "g", ""));
  EXPECT_EQ(run("FUNCTION STATS").field("engines").field("LUA").field("functions_count"), 2);
  run("FUNCTION FLUSH");
  EXPECT_EQ(run("FUNCTION LIST"), array());
}

}  // namespace
}  // namespace aerie::test
