#include "server/config/setting_row.h"
#include "tests/server/config/config_fixture.h"

namespace aerie {
namespace {

class ConfigChange : public ConfigFixture {
 protected:
  std::string set(const std::vector<Config::Change>& changes,
                  Config::Protected access = Config::Protected::refused) {
    return error_of([&] { config.set(changes, access); });
  }

  std::string names(const std::vector<std::string_view>& patterns) const {
    std::string text;
    for (const Config::Value& value : config.get(patterns)) text += value.name + ' ';
    return text;
  }

  static std::string failure(const std::string& name, const std::string& cause) {
    return "CONFIG SET failed (possibly related to argument '" + name + "') - " + cause;
  }

  void start_with(const std::string& text) {
    write("my.conf", text);
    start(config, {"my.conf"});
  }

  std::string dir_line() const { return "dir " + folder.string() + "\n"; }
};

TEST_F(ConfigChange, GetMatchesNamesAndAliasesOnceEach) {
  EXPECT_EQ(names({"*of", "replicaof", "HZ"}), "replicaof slaveof HZ ");
  EXPECT_EQ(names({"", "nothing", "user", "key-load-*"}), "");
  EXPECT_EQ(names({"key-load-delay"}), "key-load-delay ");
}

TEST_F(ConfigChange, ValuesComeBackInRedisSpelling) {
  const std::vector<std::array<std::string_view, 3>> cases = {
      {"maxmemory", "1k", "1000"},
      {"maxmemory-clients", "10%", "10%"},
      {"hz", "1000", "500"},
      {"repl-backlog-size", "1", "16384"},
      {"notify-keyspace-events", "KEA", "AKE"},
      {"notify-keyspace-events", "Exgm", "gxEm"},
      {"latency-tracking-info-percentiles", "0 99.99 1e1", "0 99.99 10"},
      {"latency-tracking-info-percentiles", "", ""},
      {"shutdown-on-sigterm", "FORCE now", "now force"},
      {"bind", "", ""}};
  for (const auto& [name, given, shown] : cases) {
    config.set(name, given);
    EXPECT_EQ(get(name), shown);
  }
}

TEST_F(ConfigChange, EveryValueThatGetGivesCanBeSetAgain) {
  const std::string_view all = "*";
  for (const Config::Value& value : config.get({&all, 1})) {
    const std::string result = set({{value.name, value.value}});
    if (result.find("can't set") == std::string::npos) {
      EXPECT_EQ(result, "no error");
    }
    EXPECT_EQ(get(value.name), value.value);
  }
}

TEST_F(ConfigChange, RefusalsAreRedisTexts) {
  EXPECT_EQ(set({{"nope", "1"}}), "Unknown option or number of arguments for CONFIG SET - 'nope'");
  EXPECT_EQ(set({{"hz", "x"}, {"daemonize", "yes"}}), failure("daemonize", "can't set immutable config"));
  EXPECT_EQ(set({{"dir", "."}}), failure("dir", "can't set protected config"));
  EXPECT_EQ(set({{"hz", "1"}, {"HZ", "2"}}), failure("HZ", "duplicate parameter"));
  EXPECT_EQ(set({{"maxmemory-clients", "101%"}}),
            failure("maxmemory-clients", "percentage argument must be less or equal to 100"));
}

TEST_F(ConfigChange, ATlsFileCanBeReadAgainButOnlyTheTrustedCanNameAnother) {
  int readings = 0;
  config.on_change({"tls-cert-file"}, [&] { ++readings; });
  for (const SettingRow& row : setting_rows()) {
    if (!row.name.ends_with("-file") && !row.name.ends_with("dir") && !row.name.ends_with("filename"))
      continue;
    EXPECT_NE(set({{row.name, "other"}}), "no error") << row.name;
  }
  EXPECT_EQ(set({{"tls-cert-file", "a.crt"}}), failure("tls-cert-file", "can't set protected config"));
  EXPECT_EQ(set({{"tls-cert-file", "a.crt"}}, Config::Protected::allowed), "no error");
  EXPECT_EQ(set({{"tls-cert-file", "a.crt"}}), "no error");
  EXPECT_EQ(readings, 2);
}

TEST_F(ConfigChange, OneBadValueChangesNothing) {
  int calls = 0;
  config.on_change({"hz"}, [&] { ++calls; });
  EXPECT_EQ(set({{"hz", "20"}, {"lookahead", "3"}, {"maxmemory", "x"}}),
            failure("maxmemory", "argument must be a memory value"));
  EXPECT_EQ(get("hz"), "10");
  EXPECT_EQ(get("lookahead"), "16");
  EXPECT_EQ(calls, 0);
}

TEST_F(ConfigChange, AHookRunsOnceAndOnlyForARealChange) {
  int calls = 0;
  config.on_change({"port", "bind"}, [&] { ++calls; });
  set({{"port", "6379"}, {"hz", "20"}});
  EXPECT_EQ(calls, 0);
  set({{"port", "1"}, {"bind", "::1"}});
  EXPECT_EQ(calls, 1);
}

TEST_F(ConfigChange, AFailedAttemptTakesTheOthersBackAndRunsNoHook) {
  std::vector<int> attempted;
  int refusals = 0;
  int calls = 0;
  config.on_change({"hz"}, [&] { ++calls; });
  config.on_proposal({"hz"}, [&] { attempted.push_back(settings().hz); });
  config.on_proposal({"port"}, [&] {
    ++refusals;
    throw ConfigError("taken");
  });
  EXPECT_EQ(set({{"port", "1"}, {"hz", "20"}}), failure("port", "taken"));
  EXPECT_EQ(attempted, (std::vector{20, 10}));
  EXPECT_EQ(refusals, 1);
  EXPECT_EQ(calls, 0);
  EXPECT_EQ(settings().port, 6379);
}

TEST_F(ConfigChange, DirMovesTheProcess) {
  start(config, {});
  std::filesystem::create_directory("data");
  EXPECT_EQ(set({{"dir", "none"}}, Config::Protected::allowed), failure("dir", "No such file or directory"));
  config.set("dir", "data");
  EXPECT_EQ(get("dir"), folder / "data");
  EXPECT_EQ(std::filesystem::current_path(), folder / "data");
}

TEST_F(ConfigChange, RewriteChangesOnlyWhatChanged) {
  start_with("# Mine\nMaxMemory 1GB\n\nhz 5\n  # why\nhz 6\nrename-command KEYS \"\"\n" + dir_line() +
             "timeout 1");
  set({{"hz", "7"}, {"timeout", "0"}, {"requirepass", "a\nport 1"}, {"lookahead", "3"}});
  config.rewrite();
  const std::string expected =
      "# Mine\nMaxMemory 1GB\n\nhz 7\n  # why\nrename-command KEYS \"\"\n" + dir_line() +
      "timeout 0\n# Generated by CONFIG REWRITE\nrequirepass \"a\\nport 1\"\nlookahead 3\n";
  EXPECT_EQ(read("my.conf"), expected);
  config.rewrite();
  EXPECT_EQ(read("my.conf"), expected);
}

TEST_F(ConfigChange, RewriteKeepsLineEndingsPermissionsAndLinks) {
  namespace fs = std::filesystem;
  write("real.conf", "hz 5\r\n");
  const fs::perms mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
  fs::permissions("real.conf", mode);
  fs::create_symlink("real.conf", "my.conf");
  start(config, {"my.conf", "--hz", "6"});
  config.rewrite();
  EXPECT_TRUE(read("real.conf").starts_with("hz 6\r\n# Generated by CONFIG REWRITE\r\n"));
  EXPECT_EQ(fs::status("real.conf").permissions(), mode);
  EXPECT_TRUE(fs::is_symlink("my.conf"));
  EXPECT_EQ(std::distance(fs::directory_iterator("."), {}), 2);
}

TEST_F(ConfigChange, ARewrittenValueBeatsIncludesAndTheEnvironment) {
  setenv("AERIE_DEFAULTS", "protected-mode no\ntimeout 9", 1);
  write("other.conf", "hz 50\nmaxclients 5");
  start_with("hz 5\ninclude other.conf\n");
  set({{"hz", "7"}, {"maxclients", "10000"}, {"protected-mode", "yes"}, {"bind", ""}});
  config.rewrite();
  Config restarted;
  start(restarted, {"my.conf"});
  for (const char* name : {"hz", "maxclients", "protected-mode", "bind"}) {
    EXPECT_EQ(get(restarted, name), get(name));
  }
  EXPECT_EQ(read("my.conf").find("timeout"), std::string::npos);
}

TEST_F(ConfigChange, RewriteFollowsWhatIsKeptElsewhere) {
  start_with(dir_line());
  Settings live;
  config.keep_elsewhere("replicaof", [&](Settings& current) { current.replicaof = live.replicaof; });
  config.keep_elsewhere("user", [&](Settings& current) { current.user = live.user; });
  live.replicaof = HostAndPort{"127.0.0.1", 7000};
  live.user = {{"ann", "on", "~a b"}, {"bob", "off"}};
  config.rewrite();
  EXPECT_TRUE(read("my.conf").ends_with("user ann on \"~a b\"\nuser bob off\nreplicaof 127.0.0.1 7000\n"));
  live.replicaof.reset();
  live.user.pop_back();
  config.rewrite();
  EXPECT_TRUE(read("my.conf").ends_with("REWRITE\nuser ann on \"~a b\"\n"));
}

TEST_F(ConfigChange, RewriteNeedsAFileAndItsFolder) {
  EXPECT_EQ(error_of([&] { config.rewrite(); }), "The server is running without a config file");
  std::filesystem::create_directory("etc");
  write("etc/my.conf", "");
  start(config, {"etc/my.conf"});
  std::filesystem::remove_all("etc");
  EXPECT_TRUE(error_of([&] { config.rewrite(); }).ends_with("No such file or directory"));
}

}  // namespace
}  // namespace aerie
