#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

std::string repeated(std::string_view part, int count) {
  std::string text;
  for (; count > 0; --count) text += part;
  return text;
}

class JsonPaths : public ServerTest {
 protected:
  JsonPaths() {
    set(R"({"limit":5,"odd key":0,"birds":[{"id":"kite7","span":1.5,"eggs":3},{"id":"owl","span":1,"eggs":6},)"
        R"({"id":"wren","tags":["small","loud"]}]})");
  }
  void set(const std::string& text) { call({"JSON.SET", "d", "$", text}); }
  Reply get(const std::string& path) { return call({"JSON.GET", "d", path}); }
  Reply ids_where(const std::string& condition) { return get("$.birds[?(" + condition + ")].id"); }
};

TEST_F(JsonPaths, NamesIndexesSlicesAndDescendants) {
  EXPECT_EQ(get(R"($['odd key',"limit"])"), "[0,5]");
  EXPECT_EQ(get("$.birds[-1].tags[1,0]"), R"(["loud","small"])");
  EXPECT_EQ(get("$.birds[::2].id"), R"(["kite7","wren"])");
  EXPECT_EQ(get("$.birds[-99999999999999999999:1:99999999999999999999].id"), R"(["kite7"])");
  EXPECT_EQ(get("$..eggs"), "[3,6]");
  EXPECT_EQ(get("birds.*.eggs"), "3");
}

TEST_F(JsonPaths, Filters) {
  EXPECT_EQ(ids_where("@.eggs > $.limit"), R"(["owl"])");
  EXPECT_EQ(ids_where("@.span == 1.0 || @.tags && @.id >= 'w'"), R"(["owl","wren"])");
  EXPECT_EQ(ids_where("@.eggs != 3"), R"(["owl","wren"])");
  EXPECT_EQ(ids_where("@.tags[*] == 'loud'"), R"(["wren"])");
  EXPECT_EQ(ids_where(R"(@.id =~ "\\d$")"), R"(["kite7"])");
  EXPECT_EQ(ids_where("@.id =~ '['"), "[]");
}

TEST_F(JsonPaths, SlicesOfALongArray) {
  run("JSON.SET d $ []");
  for (int index = 0; index < 1000; ++index) call({"JSON.ARRAPPEND", "d", "$", std::to_string(index)});
  EXPECT_EQ(get("$[5::400]"), "[5,405,805]");
  EXPECT_EQ(get("$[-200::90]"), "[800,890,980]");
}

TEST_F(JsonPaths, ABadOneIsRefused) {
  for (const char* path : {"", "$.", "$..", "$[", "$[1:2:0]", "$['a]", "$['\\", "$[?(@.a ==)]", "$.a\r\nb"})
    EXPECT_TRUE(get(path).is_error("ERR invalid path")) << path;
  EXPECT_TRUE(call({"JSON.SET", "d", "$['\xff']", "1"}).is_error("ERR invalid path"));
}

TEST_F(JsonPaths, ThereAreLimitsOnLengthNestingAndPatterns) {
  EXPECT_EQ(get("$" + repeated(".a", 70'000)), error("ERR the path is too long"));
  EXPECT_EQ(get("$[?" + repeated("(", 10'000)), error("ERR the path is nested too deeply"));
  EXPECT_EQ(ids_where("@.id =~ '" + repeated("a", 5000) + "'"), error("ERR the pattern is too long"));
}

TEST_F(JsonPaths, ABlowUpIsRefused) {
  const Reply too_much = error("ERR the path takes too much work, or its result is too large");
  set(repeated("[", 100) + repeated("]", 100));
  EXPECT_EQ(call({"JSON.DEL", "d", "$" + repeated("..*", 20)}), too_much);
  EXPECT_EQ(call({"JSON.GET", "d", "INDENT", repeated(" ", 100'000)}), too_much);
}

}  // namespace
}  // namespace aerie::test
