#include <cstdlib>
#include <map>
#include <string>

#include "server/commands/admin/syntax_tree.h"
#include "server/config/setting_row.h"
#include "server/core.h"
#include "tests/server/fixture.h"
#include "tests/support/files.h"

namespace aerie::test {
namespace {

using Commands = ServerTest;

TEST_F(Commands, EveryRowHasASummaryAndASyntaxThatParses) {
  for (const Command& command : core().commands.all()) {
    EXPECT_TRUE(command.summary.ends_with('.')) << command.full_name;
    EXPECT_NO_THROW(parse_syntax(command.syntax)) << command.full_name;
  }
  EXPECT_EQ(run("COMMAND COUNT"), run("COMMAND").size());
  EXPECT_EQ(run("COMMAND COUNT"), run("COMMAND DOCS").size() / 2);
}

TEST_F(Commands, DocsGiveArgumentsAsATree) {
  const Reply arguments = run("COMMAND DOCS zadd nosuch").field("zadd").field("arguments");
  EXPECT_EQ(arguments[0], array("name", "key", "type", "key", "display_text", "key", "key_spec_index", 0));
  EXPECT_EQ(arguments[1].field("type"), "oneof");
  EXPECT_EQ(arguments[1].field("flags"), array("optional"));
  EXPECT_EQ(arguments[1].field("arguments")[1].field("token"), "XX");
  EXPECT_EQ(arguments[5].field("type"), "block");
  EXPECT_EQ(arguments[5].field("flags"), array("multiple"));
}

TEST_F(Commands, AKeywordRepeatsOnlyIfItIsInsideTheBrackets) {
  const auto nodes = parse_syntax("[GET p [GET p ...]] KEYS k [k ...]");
  ASSERT_EQ(nodes.size(), 2U);
  EXPECT_EQ(
      nodes[0],
      (SyntaxNode{.name = "p", .token = "GET", .is_optional = true, .repeats = true, .repeats_token = true}));
  EXPECT_EQ(nodes[1], (SyntaxNode{.name = "k", .token = "KEYS", .repeats = true}));
  EXPECT_ANY_THROW(parse_syntax("[a"));
  EXPECT_ANY_THROW(parse_syntax("a>"));
}

TEST_F(Commands, KeysAndNamesAreFound) {
  EXPECT_EQ(run("COMMAND GETKEYS MSET a 1 b 2"), array("a", "b"));
  EXPECT_EQ(run("COMMAND GETKEYSANDFLAGS GET a"), array(array("a", array("RO", "access"))));
  EXPECT_EQ(run("COMMAND INFO nosuch get|x"), array(nil, nil));
  EXPECT_EQ(run("COMMAND INFO CONFIG|GET")[0][0], "config|get");
  EXPECT_EQ(run("COMMAND LIST FILTERBY PATTERN CONFIG|?et").sorted(), array("config|get", "config|set"));
}

std::string table_row(std::string_view first, std::string_view second) {
  std::string row = "| `";
  for (const char c : first) row.append(c == '|', '\\').push_back(c);
  return row.append("` | ").append(second).append(" |\n");
}

std::string command_tables(const CommandTable& table, TestClient& client) {
  std::map<std::string, std::map<std::string, std::string>> groups;
  for (const Command& command : table.all()) {
    if (!command.run || (command.parent && command.name == "help")) continue;
    const std::string group = client.call({"COMMAND", "DOCS", command.full_name})[1].field("group").text();
    std::string form =
        (command.parent ? uppercase(command.parent->name) + " " : "") + uppercase(command.name);
    if (!command.syntax.empty()) form.append(" ").append(command.syntax);
    groups[group][form] = table_row(form, command.summary);
  }
  std::string text;
  for (const auto& [group, rows] : groups) {
    text += "\n## " + group + "\n\n| command | summary |\n|---|---|\n";
    for (const auto& [form, row] : rows) text += row;
  }
  return text;
}

std::string status_of(const SettingRow& row) {
  if (row.status == SettingRow::Status::irrelevant) return "no effect: nothing to tune";
  if (row.status == SettingRow::Status::not_built)
    return row.is(SettingRow::critical) ? "not built: only the default is accepted"
                                        : "not built: accepted, with no effect";
  if (row.is(SettingRow::immutable) || row.is(SettingRow::file_only)) return "works; set at start only";
  return row.is(SettingRow::guarded) ? "works; CONFIG SET needs `enable-protected-configs`" : "works";
}

std::string setting_table() {
  std::map<std::string_view, std::string> rows;
  for (const SettingRow& row : setting_rows())
    rows[row.name] = table_row(
        row.name, status_of(row) + (row.alias.empty() ? "" : " (also `" + std::string(row.alias) + "`)") +
                      (row.valkey_name.empty() ? "" : " (Valkey's `" + std::string(row.valkey_name) + "`)") +
                      (row.is(SettingRow::valkey) ? " (from Valkey)" : ""));
  std::string text = "\n| setting | status |\n|---|---|\n";
  for (const auto& [name, row] : rows) text += row;
  return text;
}

// A page keeps its own introduction, and has the generated text after the marker.
void expect_generated_page(const std::string& name, const std::string& generated) {
  constexpr std::string_view marker =
      "<!-- A test generates the rest of this page. See testing.md#generated-pages. -->\n";
  const std::string path = AERIE_SOURCE_DIR "/docs/" + name;
  const std::string page = read_file(path);
  const std::size_t start = page.find(marker);
  ASSERT_NE(start, std::string::npos) << path << " lacks the line " << marker;
  const std::string wanted = page.substr(0, start + marker.size()) + generated;
  if (std::getenv("AERIE_UPDATE_DOCS") != nullptr) write_file(path, wanted);
  EXPECT_TRUE(read_file(path) == wanted)
      << "Run this test with AERIE_UPDATE_DOCS=1 to bring " << path << " up to date.";
}

TEST_F(Commands, TheManualListsEveryCommandAndSetting) {
  expect_generated_page("commands.md", command_tables(core().commands, client()));
  expect_generated_page("settings.md", setting_table());
}

}  // namespace
}  // namespace aerie::test
