// ACL sees only the keys that a command's row declares. This checks every row against what its handler does.
#include <gtest/gtest.h>

#include <array>
#include <string>
#include <string_view>
#include <vector>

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

}  // namespace
}  // namespace aerie::test
