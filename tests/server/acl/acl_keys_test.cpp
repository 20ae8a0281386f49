// ACL sees only the keys that a command's row declares. This checks every row against what its handler does.
#include <gtest/gtest.h>

#include <array>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "server/acl/user.h"
#include "server/commands/admin/syntax_tree.h"
#include "server/core.h"
#include "tests/server/fixture.h"
#include "tests/support/random.h"

namespace aerie::test {
namespace {

using Words = std::vector<std::string>;

class DeclaredKeys : public ServerTest {
 protected:
  void add_words(const SyntaxNode& node, Words& words) {
    static constexpr std::array values{"1",      "1",         "2",        "0",         "hidden",
                                       "hidden", "open:list", "open:set", "open:zset", "open:text"};
    if (node.is_optional && random.one_in(2)) return;
    do {
      if (!node.token.empty()) words.emplace_back(node.token);
      if (node.kind == SyntaxNode::Kind::value) words.emplace_back(random.pick(values));
      if (node.kind == SyntaxNode::Kind::one_of) {
        add_words(random.pick(node.children), words);
      } else {
        for (const SyntaxNode& child : node.children) add_words(child, words);
      }
    } while (random.one_in(node.repeats ? 3 : 20));
  }

  // The requests, of this many for each command, that have made `user` look up or change the key "hidden".
  std::vector<Words> reaching_hidden_key(TestClient& user, int tries) {
    TestClient listener = connect();
    listener.run("SUBSCRIBE __keyspace@0__:hidden");
    std::vector<Words> found;
    for (const Command& command : core().commands.all()) {
      // MIGRATE would take a value for an address.
      if (command.is(CommandFlag::pubsub) || !command.is(CommandFlag::write | CommandFlag::readonly) ||
          command.name == "migrate")
        continue;
      const std::vector<SyntaxNode> syntax = parse_syntax(command.syntax);
      for (const std::string_view line :
           {"FLUSHALL", "RPUSH open:list 1 2", "SADD open:set 1", "ZADD open:zset 1 1", "SET open:text 1"})
        run(line);
      for (int round = 0; round < tries && !syntax.empty(); ++round) {
        Words words{std::string(command.name)};
        if (command.parent) words.emplace(words.begin(), command.parent->name);
        for (const SyntaxNode& node : syntax) add_words(node, words);
        // So that nothing blocks.
        user.run("MULTI");
        user.call(words);
        user.run("EXEC");
        if (listener.has_reply()) found.push_back(words);
        while (listener.has_reply()) listener.read();
      }
    }
    return found;
  }

  Random random{1};
};

TEST_F(DeclaredKeys, NoCommandReachesAKeyThatItsUserMayNotName) {
  configure("notify-keyspace-events", "KAm");
  run("ACL SETUSER ann on nopass +@all ~open:* ~[012]");
  TestClient user = connect();
  EXPECT_GT(reaching_hidden_key(user, 5).size(), 30U);
  user.run("AUTH ann any");
  EXPECT_EQ(reaching_hidden_key(user, 100), std::vector<Words>());
}

TEST_F(DeclaredKeys, AClearanceAllowsNothingThatTheRulesDoNot) {
  TestClient user = connect();
  for (const std::string rules :
       {"+@all ~open:*", "+@all -@write %R~* %W~open:*", "+@all %R~open:* ~1* %W~*", "+get +set +select|1 ~*",
        "+@all ~* db=1", "+@all ~open:?* ~\\\\* ~hid", "~* (+@all ~open:*)", "+@all ~* resetchannels"}) {
    ASSERT_EQ(run("ACL SETUSER ann reset on nopass " + rules), "OK");
    user.run("AUTH ann any");
    const User& ann = *user.session().login->user;
    int cleared = 0;
    for (const Command& command : core().commands.all()) {
      const std::vector<SyntaxNode> syntax = parse_syntax(command.syntax);
      for (int round = 0; round < 20; ++round) {
        Words words(command.parent ? 2 : 1, "name");
        for (const SyntaxNode& node : syntax) add_words(node, words);
        const std::vector<std::string_view> arguments(words.begin(), words.end());
        if (!command.accepts(words.size()) || !ann.clearance().allows(command, arguments)) continue;
        ++cleared;
        ASSERT_FALSE(ann.check({user.session(), command, arguments})) << rules << ": " << command.full_name;
      }
    }
    EXPECT_EQ(cleared > 0, !rules.ends_with("db=1") && !rules.ends_with(')')) << rules;
  }
}

// WRONGTYPE is put off, and the handler goes on as if the key were missing.
TEST_F(DeclaredKeys, ACommandThatMeetsTheWrongTypeChangesNothing) {
  int failures = 0;
  for (const Command& command : core().commands.all()) {
    if (command.keys.empty() || command.is(CommandFlag::pubsub) || command.group == Group::transactions ||
        command.name == "migrate")
      continue;
    const std::vector<SyntaxNode> syntax = parse_syntax(command.syntax);
    for (int round = 0; round < 30; ++round) {
      for (const std::string_view line :
           {"FLUSHALL", "RPUSH open:list 1 2", "SADD open:set 1", "ZADD open:zset 1 1", "SET open:text 1",
            "HSET 1 1 1", "XADD 2 1 a b"})
        run(line);
      Words words{std::string(command.name)};
      if (command.parent) words.emplace(words.begin(), command.parent->name);
      for (const SyntaxNode& node : syntax) add_words(node, words);
      const auto state = [&] {
        return std::tuple(core().dataset.digest().hex(), core().dataset.changes(), run_raw("INFO keysizes"));
      };
      const auto before = state();
      const std::uint64_t errors = core().counters.total_error_replies;
      propagated();
      TestClient user = connect();
      user.send_words(words);
      if (!user.has_reply() || user.read() != error(errors::wrong_type)) continue;
      ++failures;
      EXPECT_TRUE(state() == before && !user.has_reply() && !user.session().is_blocked) << command.full_name;
      EXPECT_EQ(core().counters.total_error_replies, errors + 1) << command.full_name;
      EXPECT_EQ(propagated(), Lines{}) << command.full_name;
    }
  }
  EXPECT_GT(failures, 1500);
}

}  // namespace
}  // namespace aerie::test
