#include <gtest/gtest.h>

#include <filesystem>

#include "tests/admin/run_admin.h"
#include "tests/support/tls.h"

namespace aerie::test {
namespace {

class CheckConfig : public testing::Test {
 protected:
  AdminReport check(const std::string& text, const Words& flags = {}) {
    write_file(folder.path("redis.conf"), "dir " + folder.path() + '\n' + text);
    Words arguments{"check-config", folder.path("redis.conf")};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    return run_admin(arguments);
  }

  TemporaryFolder folder;
};

TEST_F(CheckConfig, NeedsNoFreePortAndMakesNoFile) {
  const ServerProcess running;
  write_file(folder.path("dump.rdb"), "not a snapshot");
  const AdminReport report = check("appendonly yes\nlogfile log\npidfile pid\nunixsocket socket",
                                   {"--port", std::to_string(running.port())});
  EXPECT_EQ(report.status, 0) << report;
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
}

TEST_F(CheckConfig, ReportsEveryMistakeOfEveryFileAtOnce) {
  write_file(folder.path("users.acl"),
             "user a on +nosuch\nuser b on\n\nuser c hunter2\nuser b off\nperson d\n");
  const AdminReport report = check(
      "maxmemroy 1gb\nport many\naclfile users.acl\nrename-command nosuch x\nlogfile missing/log\n"
      "tls-port 7000\ntls-auth-clients no\ntls-ciphers nonsense\ntls-protocols SSLv1\n"
      "tls-cert-file no.crt\ntls-key-file no.key",
      {"--appendonly", "perhaps"});
  EXPECT_EQ(report.status, 1);
  const Words places{"redis.conf:2:", "redis.conf:3:",  "perhaps",     "users.acl:1:", "users.acl:4:",
                     "users.acl:5:",  "users.acl:6:",   "missing/log", "tls-ciphers",  "tls-protocols",
                     "no.crt",        "rename-command", "no.key"};
  for (const std::string& place : places) EXPECT_EQ(report.count("problem", place), 1) << place << report;
  EXPECT_EQ(report.count("problem"), std::ssize(places)) << report;
  EXPECT_EQ(report.output.find("hunter2"), std::string::npos);
}

TEST_F(CheckConfig, DoesNotShowAPasswordThatHasSlippedToTheNextLine) {
  const AdminReport report = check("requirepass\nhunter2");
  EXPECT_EQ(report.count("problem", "must be on its setting's line"), 1) << report;
  EXPECT_EQ(report.count("problem", "hunter2"), 0);
}

TEST_F(CheckConfig, ReportsAMetricsPortThatClientsUse) {
  EXPECT_EQ(check("port 7000\nmetrics-port 7000").count("problem", "metrics-port is 7000"), 1);
  EXPECT_EQ(check("port 7000\nmetrics-port 7001").count("problem"), 0);
}

TEST_F(CheckConfig, ReportsEachBadUserLine) {
  const AdminReport report = check("user a on +nosuch\nuser b on +get\nuser c on +@nosuch");
  EXPECT_EQ(report.count("problem", "user a"), 1) << report;
  EXPECT_EQ(report.count("problem", "user c"), 1);
  EXPECT_EQ(report.count("problem"), 2);
}

TEST_F(CheckConfig, TriesTheTlsFiles) {
  const Authority authority;
  const std::string settings = authority.settings() + "tls-port 7000\ntls-replication yes\n";
  const AdminReport good = check(settings);
  EXPECT_EQ(good.status, 0) << good;
  EXPECT_EQ(good.count("warning", "expires within"), 1);
  const AdminReport bad = check(settings, {"--tls-key-file", authority.issue("other").key});
  EXPECT_EQ(bad.count("problem", "tls-key-file"), 1) << bad;
}

TEST_F(CheckConfig, FindsPathsThatWouldStopTheStart) {
  std::filesystem::create_directories(folder.path("logs/appendonly.aof.1.incr.aof"));
  std::filesystem::create_directories(folder.path("locked/appendonly.aof.lock"));
  write_file(folder.path("file"), "");
  const std::map<std::string, std::string> causes{
      {"logfile logs", "Is a directory"},
      {"dbfilename logs", "Is a directory"},
      {"appendonly yes\ndbfilename logs", "Is a directory"},
      {"appendonly yes\nappenddirname locked", "lock cannot be used"},
      {"unixsocket file", "not a socket"},
      {"unixsocket " + std::string(108, 's'), "too long"},
      {"appendonly yes\nappenddirname file", "Not a directory"},
      {"appendonly yes\nappenddirname logs", "incr.aof cannot be used"}};
  for (const auto& [text, cause] : causes) {
    const AdminReport report = check(text);
    EXPECT_EQ(report.status, 1) << text;
    EXPECT_EQ(report.count("problem", cause), 1) << report;
  }
}

TEST_F(CheckConfig, AcceptsTheFilesOfARunningServer) {
  const ServerProcess running({.config = "appendonly yes\nunixsocket socket"});
  running.connect().run("SAVE");
  const AdminReport report = check("appendonly yes\nunixsocket socket", {"--dir", running.path("")});
  EXPECT_EQ(report.status, 0) << report;
}

}  // namespace
}  // namespace aerie::test
