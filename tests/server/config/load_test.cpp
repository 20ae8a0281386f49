#include <map>

#include "server/config/directive.h"
#include "server/config/setting_row.h"
#include "tests/server/config/config_fixture.h"

namespace aerie {
namespace {

using namespace std::chrono_literals;
using namespace std::string_view_literals;
using ConfigLoad = ConfigFixture;

TEST_F(ConfigLoad, ValuesArriveTyped) {
  config.load(R"(
    # a comment with an "open quote
    PORT 7000
    bind 127.0.0.1 -::1
    maxmemory 2GB
    maxmemory-policy Allkeys-LFU
    proto-max-bulk-len 2m
    timeout 30
    unixsocketperm 770
    requirepass "a b\x21"
    hash-max-ziplist-entries 7
    slave-priority 3
    client-output-buffer-limit slave 1kb 1k 9
    notify-keyspace-events Ex
    rename-command FLUSHALL ""
    supervised auto)",
              "my.conf");
  EXPECT_EQ(settings().port, 7000);
  EXPECT_EQ(settings().bind, (std::vector<BindAddress>{{"127.0.0.1", false}, {"::1", true}}));
  EXPECT_EQ(settings().maxmemory, 2 * gibibyte);
  EXPECT_EQ(settings().maxmemory_policy, MaxmemoryPolicy::allkeys_lfu);
  EXPECT_EQ(settings().proto_max_bulk_len, 2'000'000U);
  EXPECT_EQ(settings().timeout, 30s);
  EXPECT_EQ(settings().unixsocketperm, 0770U);
  EXPECT_EQ(settings().requirepass, "a b!");
  EXPECT_EQ(settings().hash_max_listpack_entries, 7U);
  EXPECT_EQ(settings().replica_priority, 3);
  EXPECT_EQ(settings().client_output_buffer_limit.replica, (OutputLimit{1024, 1000, 9s}));
  EXPECT_EQ(settings().client_output_buffer_limit.pubsub, OutputLimits().pubsub);
  EXPECT_EQ(settings().notify_keyspace_events, NotifyClass::keyevent | NotifyClass::expired);
  EXPECT_EQ(settings().rename_command.at(0).from, "FLUSHALL");
  EXPECT_EQ(settings().supervised, Supervised::automatic);
}

TEST_F(ConfigLoad, FilesAsEditorsSaveThemReadAlike) {
  for (const std::string_view text :
       {"\xef\xbb\xbfport 1\r\nhz 2\r\n", "\xef\xbb\xbf# note\rport 1\rhz 2", "\tport\t1  \n\n \nhz '2'\n"}) {
    Config other;
    other.load(text, "my.conf");
    EXPECT_EQ(other.settings().port, 1) << text;
    EXPECT_EQ(other.settings().hz, 2) << text;
  }
  EXPECT_EQ(load_error("\xff\xfep\0o\0"sv), "my.conf: has zero bytes, as UTF-16 does. Save it as UTF-8");
}

TEST_F(ConfigLoad, ErrorsNameFileLineAndCause) {
  EXPECT_EQ(load_error("port 1\r\n\r\nprot 2"), "my.conf:3: prot: unknown setting (did you mean port?)");
  EXPECT_EQ(load_error("port 70000"),
            "my.conf:1: port 70000: argument must be between 0 and 65535 inclusive");
  EXPECT_EQ(load_error("maxmemory 1.5gb"), "my.conf:1: maxmemory 1.5gb: argument must be a memory value");
  EXPECT_EQ(load_error("maxmemory 17179869184gb"),
            "my.conf:1: maxmemory 17179869184gb: argument must be a memory value");
  EXPECT_EQ(load_error("io-threads x"),
            "my.conf:1: io-threads x: argument couldn't be parsed into an integer");
  EXPECT_EQ(load_error("hz 1 #fast"),
            "my.conf:1: hz 1 #fast: wrong number of arguments (a comment needs a line of its own)");
  EXPECT_EQ(load_error("port=1"),
            "my.conf:1: port: unknown setting (only a space goes between a setting and its value)");
  EXPECT_EQ(load_error("dir missing"), "my.conf:1: dir missing: No such file or directory");
  EXPECT_EQ(load_error(R"(daemonize "a\nb")"),
            R"(my.conf:1: daemonize "a\nb": argument must be 'yes' or 'no')");
}

TEST_F(ConfigLoad, ErrorsNeverShowAPassword) {
  EXPECT_EQ(load_error("requirepass open sesame"), "my.conf:1: requirepass: wrong number of arguments");
  EXPECT_EQ(load_error("requirepass \"sesame"),
            "my.conf:1: requirepass: Unbalanced quotes in configuration line");
  EXPECT_EQ(load_error("requirepas sesame"),
            "my.conf:1: requirepas: unknown setting (did you mean requirepass?)");
  for (const char* line :
       {"requirepass=sesame", "requirepass:sesame", "requirepass\xc2\xa0sesame", "'requirepass sesame'"}) {
    EXPECT_EQ(load_error(line),
              "my.conf:1: requirepass: unknown setting (only a space goes between a setting and its value)");
  }
  for (const std::string flag : {"-requirepass", "requirepass", "-a"}) {
    EXPECT_EQ(load_error("appendonly no " + flag + " sesame"),
              "my.conf:1: appendonly no ...: wrong number of arguments");
  }
}

TEST_F(ConfigLoad, WhatWouldBeUnsafeToIgnoreIsRefusedUnlessOverridden) {
  EXPECT_EQ(load_error("port 1\nsocket-mark-id 1"),
            "my.conf:2: socket-mark-id 1: Aerie does not support this value of socket-mark-id, and "
            "ignoring it would put data or access at risk");
  EXPECT_NE(load_error("loadmodule /lib/search.so"), "no error");
  EXPECT_EQ(load_error("socket-mark-id 1\nsocket-mark-id 0"), "no error");
  EXPECT_NE(load_error("cluster-enabled yes\nreplicaof localhost 1").find("not allowed in cluster mode"),
            std::string::npos);
}

TEST_F(ConfigLoad, SettingsWithoutEffectAreKeptAndShareALogLine) {
  config.load(
      "io-threads 4\nactivedefrag yes\ndynamic-hz yes\nport 1\noom-score-adj yes\nio-threads-do-reads yes",
      "my.conf");
  EXPECT_EQ(get("io-threads"), "4");
  EXPECT_EQ(config.notes().at(0),
            "These settings tune nothing in Aerie and have no effect: activedefrag, io-threads, "
            "io-threads-do-reads");
  EXPECT_EQ(config.notes().at(1),
            "These settings are for features that Aerie lacks and have no effect: oom-score-adj");
}

TEST_F(ConfigLoad, SaveRulesAddUpUntilAnEmptyOne) {
  const SettingRow& save = *find_setting("save");
  SettingValues values;
  save.assign(values, {{""}});
  save.assign(values, {{"900", "1"}});
  save.assign(values, {{"60 5 10 7"}});
  EXPECT_EQ(save.show(values), "900 1 60 5 10 7");
  EXPECT_THROW(save.assign(values, {{"60"}}), ConfigError);
  save.assign(values, {{""}});
  EXPECT_TRUE(values.settings.save.empty());
}

TEST_F(ConfigLoad, TheOneArgumentOfAListIsSplitAgainAndABareSaveLineChangesNothing) {
  write("my.conf", "save 900 1\nsave\nbind '\"::1\" 127.0.0.1'\nlatency-tracking-info-percentiles '\"\"'\n");
  start(config, {"my.conf"});
  EXPECT_EQ(get("save"), "900 1");
  EXPECT_EQ(get("bind"), "::1 127.0.0.1");
  EXPECT_EQ(get("latency-tracking-info-percentiles"), "");
  const std::string before = read("my.conf");
  config.rewrite();
  EXPECT_TRUE(read("my.conf").starts_with(before));
  start(config, {"my.conf", "--save", "\"\""});
  EXPECT_EQ(get("save"), "");
}

TEST_F(ConfigLoad, ACheckFindsEveryMistakeAndSuggestsTheNearestSetting) {
  write("my.conf", "maxmemroy 1gb\nrequirepass \"hunter2\nport 1\nhz x\nzzzzzz\nimport-mode yes\n");
  const std::vector<const char*> arguments{"my.conf"};
  const std::vector<std::string> mistakes = config.check(CommandLine::parse(arguments));
  ASSERT_EQ(mistakes.size(), 5U);
  EXPECT_EQ(mistakes[0], "my.conf:2: requirepass: Unbalanced quotes in configuration line");
  EXPECT_EQ(mistakes[1], "my.conf:1: maxmemroy: unknown setting (did you mean maxmemory?)");
  EXPECT_EQ(mistakes[3], "my.conf:5: zzzzzz: unknown setting");
  EXPECT_EQ(settings().port, 1);
}

TEST_F(ConfigLoad, DefaultsThenFileThenFlags) {
  setenv("AERIE_DEFAULTS", "protected-mode no\nport 1\nhz 1", 1);
  write("my.conf", "port 2\nhz 2\n");
  start(config, {"my.conf", "--hz", "3"});
  EXPECT_FALSE(settings().protected_mode);
  EXPECT_EQ(settings().port, 2);
  EXPECT_EQ(settings().hz, 3);
  EXPECT_EQ(config.file(), folder / "my.conf");
  EXPECT_EQ(settings().dir, folder);
}

TEST_F(ConfigLoad, FlagsInTheFormsThatPeopleWrite) {
  start(config, {"--save", "--maxmemory 1mb", "--bind", "::1 -10.0.0.1", "--requirepass", "--help",
                 "--list-max-listpack-size", "-3", "--shutdown-on-sigint", "now", "nosave", "--logfile", ""});
  EXPECT_EQ(get("save"), "");
  EXPECT_EQ(get("maxmemory"), "1048576");
  EXPECT_EQ(get("bind"), "::1 -10.0.0.1");
  EXPECT_EQ(get("requirepass"), "--help");
  EXPECT_EQ(get("list-max-listpack-size"), "-3");
  EXPECT_EQ(get("shutdown-on-sigint"), "nosave now");
  EXPECT_EQ(error_of([&] { start(config, {"--port"}); }), "command line: port: wrong number of arguments");
  EXPECT_EQ(error_of([&] { start(config, {"-p", "1"}); }), "command line: -p: unknown setting");
}

TEST_F(ConfigLoad, HelpVersionAndStandardInput) {
  using Arguments = std::vector<const char*>;
  EXPECT_EQ(CommandLine::parse(Arguments{"-h"}).action, CommandLine::Action::print_help);
  EXPECT_EQ(CommandLine::parse(Arguments{"--port", "1", "--version"}).action,
            CommandLine::Action::print_version);
  EXPECT_TRUE(CommandLine::parse(Arguments{"-", "--port", "1"}).reads_standard_input);
  EXPECT_TRUE(CommandLine::parse(Arguments{"my.conf", "--port", "1", "-"}).reads_standard_input);
}

TEST_F(ConfigLoad, IncludesComeInOrderOfNameRelativeToDir) {
  std::filesystem::create_directory("data");
  write("data/2.conf", "port 2\n");
  write("data/1.conf", "port 1\nhz 1\ntimeout 1\n");
  config.load("dir data\ninclude *.conf\ninclude none/*.conf\ntimeout 3", "my.conf");
  EXPECT_EQ(settings().port, 2);
  EXPECT_EQ(settings().hz, 1);
  EXPECT_EQ(settings().timeout, 3s);
}

TEST_F(ConfigLoad, BadIncludesAreNamed) {
  write("bad.conf", "\nport x");
  write("loop.conf", "include loop.conf");
  EXPECT_EQ(load_error("include bad.conf"),
            "bad.conf:2: port x: argument couldn't be parsed into an integer");
  EXPECT_EQ(load_error("include no.conf"),
            "my.conf:1: include no.conf: can't open no.conf: No such file or directory");
  EXPECT_EQ(load_error("include ."), "my.conf:1: include .: can't read .: Is a directory");
  EXPECT_EQ(load_error("include loop.conf"),
            "loop.conf:1: include loop.conf: nested more than 16 deep: does a file include itself?");
}

// The lines of redis.conf.example that show a default, without their '#'.
std::string example_settings(const std::string& text) {
  std::string settings;
  for (const ConfigLine& line : split_config_lines(text)) {
    if (line.text.size() > 1 && line.text[1] >= 'a') settings += std::string(line.text.substr(1)) + '\n';
  }
  return settings;
}

TEST_F(ConfigLoad, TheExampleShowsTheTrueDefaults) {
  const std::string example = read_example();
  EXPECT_TRUE(parse_directives(example, "example").empty());
  config.load(example_settings(example), "example");
  Config defaults;
  start(defaults, {});
  for (const SettingRow& row : setting_rows()) {
    if (row.is(SettingRow::file_only)) continue;
    EXPECT_EQ(get(row.name), get(defaults, row.name)) << row.name;
  }
}

TEST_F(ConfigLoad, TheExampleHasEverySettingInItsPart) {
  const std::string example = read_example();
  const std::size_t without_effect = example.find("######## Settings without effect");
  for (const SettingRow& row : setting_rows()) {
    if (row.is(SettingRow::hidden | SettingRow::valkey) && row.status != SettingRow::Status::in_effect)
      continue;
    const std::string opening = row.is(SettingRow::file_only) ? "\n#     " : "\n#";
    const std::size_t place = example.find(opening + std::string(row.name) + ' ');
    ASSERT_NE(place, std::string::npos) << row.name;
    EXPECT_EQ(place > without_effect, row.status == SettingRow::Status::irrelevant) << row.name;
  }
}

}  // namespace
}  // namespace aerie
