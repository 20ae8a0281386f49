#include "tests/integration/cluster/rig.h"

namespace aerie::test {
namespace {

using ArrayMigration = WithRedis;

std::vector<Reply> arrays_on(ClusterNode& node) {
  std::vector<Reply> content;
  for (const std::string key : {"{b}small", "{b}big", "{b}used-up", "{b}one"}) {
    content.insert(content.end(), {node.run("ARSCAN " + key + " 0 18446744073709551614"),
                                   node.run("ARNEXT " + key), node.run("PEXPIRETIME " + key)});
  }
  return content;
}

void move_arrays(const std::string& from, const std::string& to) {
  ClusterNode source(from);
  ClusterNode destination(to);
  form_cluster({&source, &destination}, 2);
  const std::string script = R"(
    redis.call('ARRING', '{b}small', 2, 'a', 'b', 'c')
    for i = 1, 3000 do redis.call('ARRING', '{b}big', 2000, string.rep('x', 100) .. i) end
    redis.call('COPY', '{b}big', '{b}used-up')
    redis.call('ARSEEK', '{b}used-up', '18446744073709551615')
    redis.call('ARINSERT', '{b}one', string.rep('x', 100000))
    return redis.call('EXPIRE', '{b}big', 1000))";
  ASSERT_EQ(source.client.call({"EVAL", script, "0"}), 1);
  const std::vector<Reply> expected = arrays_on(source);

  ASSERT_FALSE(destination.run("CLUSTER MIGRATION IMPORT 3300 3300").is_error());
  ASSERT_TRUE(eventually([&] { return destination.run("ARNEXT {b}big") == 1000; }));
  EXPECT_TRUE(arrays_on(destination) == expected);
}

TEST_F(ArrayMigration, ElementsAndCursorsMoveFromAerieToRedis) { move_arrays(aerie_binary(), redis); }
TEST_F(ArrayMigration, ElementsAndCursorsMoveFromRedisToAerie) { move_arrays(redis, aerie_binary()); }

}  // namespace
}  // namespace aerie::test
