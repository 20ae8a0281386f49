#include <gtest/gtest.h>

#include <cstddef>
#include <string>
#include <string_view>

#include "server/session/session.h"
#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

const Reply no_key = error("NOPERM No permissions to access a key");
const Reply no_channel = error("NOPERM No permissions to access a channel");

class Acl : public ServerTest {
 protected:
  void give(const std::string& rules) { ASSERT_EQ(run("ACL SETUSER ann " + rules), "OK") << rules; }
  // A client of the user ann, who starts anew with these rules.
  TestClient ann_with(const std::string& rules) {
    give("reset on >secret " + rules);
    TestClient ann = connect();
    EXPECT_EQ(ann.run("AUTH ann secret"), "OK");
    return ann;
  }
  bool may(const std::string& request) { return run("ACL DRYRUN ann " + request) == "OK"; }
  std::string shown(std::string_view field) { return run("ACL GETUSER ann").field(field).text(); }
};

TEST_F(Acl, LoggingInNeedsAnEnabledUserAndOneOfItsPasswords) {
  give(">one >two +acl|whoami");
  TestClient ann = connect();
  EXPECT_TRUE(ann.run("AUTH ann one").is_error("WRONGPASS"));
  give("on");
  for (const std::string wrong : {"ann on", "ann ''", "Ann one", "bob one"})
    EXPECT_TRUE(ann.run("AUTH " + wrong).is_error("WRONGPASS"));
  EXPECT_EQ(ann.run("ACL WHOAMI"), "default");
  EXPECT_EQ(ann.run("AUTH ann two"), "OK");
  give("<two #2bb80d537b1da3e38bd30361aa855686bde0eacd7162fef6a25fe97bf527a25b");
  EXPECT_TRUE(ann.run("AUTH ann two").is_error("WRONGPASS"));
  EXPECT_EQ(ann.run("ACL WHOAMI"), "ann");
  EXPECT_EQ(connect().run("HELLO 3 AUTH ann secret").field("proto"), 3);
  ann.run("RESET");
  EXPECT_EQ(ann.run("ACL WHOAMI"), "default");
}

TEST_F(Acl, AClientThatNeverLoggedInIsServedOnlyWhileNoPasswordIsNeeded) {
  configure("requirepass", "first");
  TestClient stranger = connect();
  configure("requirepass", "");
  EXPECT_TRUE(stranger.session().is_authenticated());
  EXPECT_EQ(stranger.run("PING"), "PONG");
  configure("requirepass", "second");
  EXPECT_TRUE(stranger.run("PING").is_error("NOAUTH"));
  run("ACL SETUSER default nopass");
  EXPECT_EQ(stranger.run("PING"), "PONG");
}

TEST_F(Acl, ARemovedUsersLastCommandsAreNotPutDownToAnother) {
  TestClient ann = ann_with("+@all ~*");
  for (const char* line : {"MULTI", "ACL DELUSER ann", "SET b 2", "EXEC"}) ann.run(line);
  EXPECT_EQ(run("EXISTS b"), 0);
  EXPECT_EQ(run("ACL LOG"), array());
}

TEST_F(Acl, TheDefaultUserFollowsRequirepassAndCanBeSwitchedOff) {
  configure("requirepass", "secret");
  EXPECT_TRUE(connect().run("PING").is_error("NOAUTH"));
  EXPECT_EQ(connect().run("AUTH secret"), "OK");
  configure("requirepass", "");
  EXPECT_EQ(connect().run("PING"), "PONG");
  run("ACL SETUSER default off");
  EXPECT_TRUE(connect().run("PING").is_error("NOAUTH"));
  EXPECT_TRUE(connect().run("AUTH default any").is_error("WRONGPASS"));
  run("ACL SETUSER default -get");
  EXPECT_EQ(run("GET a"), error("NOPERM User default has no permissions to run the 'get' command"));
}

TEST_F(Acl, AUserWhoMayDoEverythingMeetsNoGate) {
  TestClient ann = ann_with("allcommands allkeys allchannels");
  EXPECT_EQ(ann.session().gates, Gate::none);
  give("-ping");
  EXPECT_TRUE(ann.run("PING").is_error("NOPERM"));
  give("+@all");
  EXPECT_EQ(ann.session().gates, Gate::none);
}

TEST_F(Acl, LaterCommandRulesOverrideEarlierOnes) {
  give("~* +@LIST -lpop +config -config|set +select|1 -cluster|reset +module");
  for (const std::string request : {"LLEN a", "CONFIG GET a", "SELECT 1", "AUTH a"})
    EXPECT_TRUE(may(request)) << request;
  for (const std::string request : {"LPOP a", "CONFIG SET a b", "SELECT 2", "GET a"})
    EXPECT_FALSE(may(request)) << request;
  give("-config +@list -@connection");
  EXPECT_TRUE(may("LPOP a"));
  EXPECT_FALSE(may("SELECT 1"));
  EXPECT_EQ(shown("commands"), "-@all -lpop +select|1 -cluster|reset +module -config +@list -@connection");
}

TEST_F(Acl, AWrongRuleChangesNothing) {
  give("~a +get");
  const Reply before = run("ACL LIST");
  for (const std::string rule : {"+nothing", "+@nothing", "+get|", "-select|0", "+config|nothing",
                                 "+config|get|a", "%~a", "%X~a", "'~a b'", R"("&a\r\n")", R"("+get|a\nb")",
                                 "#abc", "<unknown", "(on)", "(+get", "~* ~a", "&* &a", "what"}) {
    EXPECT_TRUE(run("ACL SETUSER ann on +set " + rule).is_error("ERR")) << rule;
    EXPECT_TRUE(run("ACL SETUSER bob " + rule).is_error("ERR")) << rule;
  }
  EXPECT_TRUE(run("ACL SETUSER 'a b'").is_error("ERR Usernames"));
  EXPECT_EQ(run("ACL LIST"), before);
}

TEST_F(Acl, EveryKeyNeedsTheRightsForWhatIsDoneToIt) {
  give("+@all %R~r* %W~w* ~b*");
  for (const std::string request :
       {"GET r", "SET w 1", "STRLEN w", "COPY r w", "BITFIELD r GET u8 0", "SORT r STORE w", "EVAL_RO s 1 r",
        "ZUNIONSTORE w 2 r b", "MSET w other b other"}) {
    EXPECT_TRUE(may(request)) << request;
  }
  for (const std::string request :
       {"GET w", "SET r 1", "SET w 1 GET", "EXISTS other", "LPOP w", "MGET r other", "COPY r r2",
        "PFMERGE other", "BITFIELD r SET u8 0 1", "SORT r STORE w STORE r", "EVAL s 1 r",
        "ZUNIONSTORE w 2 r other", "WATCH other", "GEORADIUS r 0 0 1 m STORE w STORE other",
        "XREAD STREAMS r other 0 0", "OBJECT ENCODING other"}) {
    EXPECT_FALSE(may(request)) << request;
  }
  EXPECT_EQ(run("ACL DRYRUN ann MGET r w"), "User ann has no permissions to access the 'w' key");
  give("%W~r*");
  EXPECT_EQ(shown("keys"), "~r* %W~w* ~b*");
}

TEST_F(Acl, OneSelectorMustAllowTheWholeRequest) {
  TestClient ann = ann_with("+mget ~a (+mget ~b) '(+set ~c)'");
  EXPECT_EQ(ann.run("MGET b"), array(nil));
  EXPECT_EQ(ann.run("SET c 1"), "OK");
  EXPECT_EQ(ann.run("MGET a b"), no_key);
  EXPECT_EQ(ann.run("SET a 1"), no_key);
  EXPECT_EQ(run("ACL GETUSER ann").field("selectors")[1],
            array("commands", "-@all +set", "keys", "~c", "channels", ""));
  give("clearselectors");
  EXPECT_EQ(ann.run("MGET b"), no_key);
}

TEST_F(Acl, SortsPatternsNeedASelectorThatSortsAndReadsEveryKey) {
  TestClient ann = ann_with("+sort ~list ~weight* (+get ~*)");
  EXPECT_EQ(ann.run("SORT list BY nosort"), array());
  EXPECT_TRUE(ann.run("SORT list BY weight*").is_error("ERR BY option of SORT denied"));
  EXPECT_TRUE(ann.run("SORT list GET weight*").is_error("ERR GET option of SORT denied"));
  give("%R~*");
  EXPECT_EQ(ann.run("SORT list BY a* GET b*"), array());
}

TEST_F(Acl, ChannelsMatchPatternsButPatternsMustBeTheSame) {
  TestClient ann = ann_with("+@all &news.*");
  EXPECT_EQ(ann.run("PUBLISH news.1 other"), 0);
  for (const std::string request : {"PUBLISH other a", "SPUBLISH other a", "SUBSCRIBE news.1 other",
                                    "SSUBSCRIBE other", "PSUBSCRIBE news.1*"}) {
    EXPECT_EQ(ann.run(request), no_channel) << request;
  }
  EXPECT_TRUE(may("PSUBSCRIBE news.*") && may("SSUBSCRIBE news.1") && may("SUNSUBSCRIBE other"));
  configure("acl-pubsub-default", "allchannels");
  give("reset");
  EXPECT_EQ(shown("channels"), "&*");
}

TEST_F(Acl, ASubscriberIsClosedOnceItLosesAChannel) {
  for (const std::string command : {"SUBSCRIBE", "PSUBSCRIBE", "SSUBSCRIBE"}) {
    TestClient ann = ann_with("+@all &*");
    ann.run(command + " a");
    give("resetchannels (&a)");
    EXPECT_FALSE(ann.is_closed());
    give("clearselectors &b");
    EXPECT_TRUE(ann.is_closed()) << command;
  }
}

TEST_F(Acl, QueuedCommandsAreCheckedAgainByExec) {
  TestClient ann = ann_with("~* &* +@all");
  for (const std::string_view line : {"MULTI", "SET a 1", "SET b 1"}) ann.run(line);
  give("resetkeys ~b");
  const Reply replies = ann.run("EXEC");
  EXPECT_TRUE(replies[0].is_error("NOPERM ACLs rules changed"));
  EXPECT_EQ(run("MGET a b"), array(nil, "1"));
  ann.run("MULTI");
  EXPECT_EQ(ann.run("SET a 1"), no_key);
  EXPECT_TRUE(ann.run("EXEC").is_error("EXECABORT"));
}

TEST_F(Acl, ABlockedCommandIsCheckedAgainWhenItWakes) {
  TestClient ann = ann_with("~* &* +@all");
  ann.send("BLPOP jobs 0");
  give("resetkeys");
  run("RPUSH jobs a");
  EXPECT_EQ(ann.read(), no_key);
  EXPECT_EQ(run("LLEN jobs"), 1);
}

TEST_F(Acl, ScriptsAndFunctionsHaveTheirCallersRights) {
  call({"FUNCTION", "LOAD",
        "#!lua name=lib\nredis.register_function('f', function() return redis.call('GET', 'b') end)"});
  TestClient ann = ann_with("+@scripting +get ~a");
  EXPECT_EQ(ann.run(R"(EVAL "return {redis.acl_check_cmd('GET', 'a'), redis.acl_check_cmd('GET', 'b')}" 0)"),
            array(1, nil));
  EXPECT_EQ(run("ACL LOG"), array());
  EXPECT_TRUE(ann.run("FCALL f 0").is_error("ERR ACL failure in script: No permissions to access a key"));
  EXPECT_EQ(ann.run(R"-(EVAL "return redis.pcall('SET', 'a', 1)" 0)-"),
            error("ERR ACL failure in script: User ann has no permissions to run the 'set' command"));
  EXPECT_EQ(run("ACL LOG")[0].field("context"), "lua");
  EXPECT_EQ(run("FCALL f 0"), nil);
}

TEST_F(Acl, ARemovedUserLosesItsClientsAndTheRestOfItsTransaction) {
  TestClient blocked = ann_with("~* +@all");
  TestClient ann = ann_with("~* +@all");
  blocked.send("BLPOP jobs 0");
  EXPECT_TRUE(run("ACL DELUSER ann default").is_error("ERR The 'default' user"));
  for (const std::string_view line : {"MULTI", "ACL DELUSER ann bob", "SET a 1"}) ann.run(line);
  const Reply replies = ann.run("EXEC");
  EXPECT_EQ(replies[0], 1);
  EXPECT_TRUE(replies[1].is_error("NOPERM"));
  EXPECT_TRUE(ann.is_closed() && blocked.is_closed());
  run("RPUSH jobs a");
  EXPECT_EQ(run("LLEN jobs"), 1);
  EXPECT_EQ(run("ACL USERS"), array("default"));
}

TEST_F(Acl, TheLogGroupsLikeDenialsAndInfoCountsAll) {
  TestClient ann = ann_with("+get");
  ann.run("GET a");
  ann.run("AUTH bob hunter2");
  advance(1500ms);
  ann.run("GET a");
  const Reply log = run("ACL LOG");
  ASSERT_EQ(log.size(), 2);
  EXPECT_EQ(log[0].field("count"), 2);
  EXPECT_EQ(log[0].field("object"), "a");
  EXPECT_EQ(log[0].field("timestamp-created"), start_ms);
  EXPECT_TRUE(log[0].field("client-info").contains("cmd=get user=ann"));
  EXPECT_EQ(log[1].field("username"), "bob");
  EXPECT_EQ(log[1].field("age-seconds"), "1.5");
  EXPECT_EQ(log.bytes().find("hunter2"), std::string::npos);

  advance(61s);
  configure("acllog-max-len", "2");
  ann.run("GET a");
  EXPECT_EQ(run("ACL LOG 1")[0].field("entry-id"), 2);
  ann.call({"GET", std::string(100'000, 'k')});
  EXPECT_EQ(run("ACL LOG").size(), 2);
  EXPECT_EQ(run("ACL LOG")[0].field("object").text().size(), 1024);
  EXPECT_EQ(run("ACL LOG RESET"), "OK");
  EXPECT_TRUE(run("INFO stats").contains("acl_access_denied_key:4\r\n"));
  run("CONFIG RESETSTAT");
  EXPECT_TRUE(run("INFO stats").contains("acl_access_denied_auth:0\r\n"));
}

TEST_F(Acl, ARenamedCommandKeepsItsOwnNameForRulesAndForReplay) {
  restart(
      "rename-command DEL ''\nrename-command config settings\nrename-command PFDEBUG ''\nuser ann "
      "+config|get");
  EXPECT_TRUE(run("DEL a").is_error("ERR unknown command"));
  EXPECT_TRUE(run("CONFIG GET hz").is_error("ERR unknown command"));
  EXPECT_TRUE(run(R"-(EVAL "return redis.call('DEL', 'a')" 0)-").is_error("ERR Unknown Redis command"));
  EXPECT_TRUE(may("SETTINGS GET hz"));
  TestClient replayer(core(), TestClient::Kind::replay);
  EXPECT_EQ(replayer.run("DEL a"), 0);
  EXPECT_EQ(replayer.run("CONFIG GET hz"), array("hz", "10"));
}

TEST_F(Acl, DebugSpoilsATransactionWhileItIsOff) {
  run("MULTI");
  EXPECT_TRUE(run("DEBUG SLEEP 0").is_error("ERR DEBUG command not allowed"));
  EXPECT_TRUE(run("EXEC").is_error("EXECABORT"));
}

TEST_F(Acl, ListsCategoriesAndMakesPasswords) {
  EXPECT_EQ(run("ACL CAT").size(), 28);
  EXPECT_EQ(run("ACL CAT Transaction").sorted(), array("discard", "exec", "multi", "unwatch", "watch"));
  EXPECT_EQ(run("ACL GENPASS").text().size(), 64);
  EXPECT_EQ(run("ACL GENPASS 5").text().size(), 2);
  EXPECT_NE(run("ACL GENPASS"), run("ACL GENPASS"));
  EXPECT_TRUE(run("ACL GENPASS 4097").is_error("ERR"));
}

}  // namespace
}  // namespace aerie::test
