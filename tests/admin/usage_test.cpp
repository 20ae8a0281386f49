#include <gtest/gtest.h>

#include "admin/client/url.h"
#include "admin/data/moment.h"
#include "tests/admin/run_admin.h"

namespace aerie::test {
namespace {

using admin::Url;

TEST(AdminUsage, EachHelpHasExamples) {
  for (const std::string name : {"check-config", "check-data", "repair", "restore", "preflight", "top"}) {
    const Outcome help = run_program({admin_binary(), name, "--help"});
    EXPECT_EQ(help.status, 0);
    EXPECT_NE(help.output.find("aerie-admin " + name + ' ', help.output.find("Examples:")),
              std::string::npos);
    EXPECT_NE(run_program({admin_binary(), "--help"}).output.find(name), std::string::npos);
  }
}

TEST(AdminUsage, WrongUsageExitsWithTwoAndShowsNoPassword) {
  const std::string url = "redis://:hunter2@127.0.0.1:0";
  const std::vector<Words> invocations{{},
                                       {url},
                                       {"check-data"},
                                       {"check-data", "no-such-file"},
                                       {"check-data", ".", "--top", "0"},
                                       {"check-data", ".", "-a", "hunter2"},
                                       {"check-data", ".", "--pass=hunter2"},
                                       {"restore", ".", "--into", "x"},
                                       {"restore", ".", "--into", "x", "--to", "yesterday"},
                                       {"restore", ".", "--into", "x", "--to", "1", "--before-last", "DEL"},
                                       {"preflight", url},
                                       {"preflight", "--sample", url},
                                       {"top", url},
                                       {"top", "--interval", url}};
  for (const Words& arguments : invocations) {
    const AdminReport report = run_admin(arguments);
    EXPECT_EQ(report.status, 2) << report;
    EXPECT_EQ(report["/status"], "error");
    EXPECT_EQ(report.output.find("hunter2"), std::string::npos) << report;
  }
}

TEST(AdminUsage, AMomentIsUnixTimeOrIso8601) {
  for (const char* text :
       {"1772357400", "2026-03-01T09:30:00Z", "2026-03-01 09:30Z", "2026-03-01T09:30:00.999Z",
        "2026-03-01T11:00:00+01:30", "2026-03-01T04:30:00-0500", "2026-03-01T10:30+01"}) {
    EXPECT_EQ(admin::parse_moment(text), admin::UnixTime(std::chrono::seconds(1772357400))) << text;
  }
  for (const char* text :
       {"", "-1", "1772357400000", "2026-03-01", "2026-02-30T09:30:00Z", "2026-03-01T24:00Z",
        "2026-03-01T09:30:00Zx", "2026-3-1T09:30Z", "2026-03-01T09:30:00+1"}) {
    EXPECT_FALSE(admin::parse_moment(text)) << text;
  }
}

TEST(AdminUsage, AUrlHasALoginAHostAndAPort) {
  const Url full = Url::parse("rediss://al%69ce:p@ss/w%3Ard@[::1]:7000/2", "unused");
  EXPECT_TRUE(full.uses_tls);
  EXPECT_EQ(full.user, "alice");
  EXPECT_EQ(full.password, "p@ss/w:rd");
  EXPECT_EQ(full.address(), "[::1]:7000");
  EXPECT_EQ(Url::parse("redis://host").address(), "host:6379");
  EXPECT_EQ(Url::parse("redis://word@host").password, "word");
  EXPECT_EQ(Url::parse("redis://word@host", "secret").user, "word");
  for (const char* text :
       {"host:6379", "http://host", "redis://", "redis://host:x", "redis://[::1", "redis://:%4@h"})
    EXPECT_THROW(Url::parse(text), std::runtime_error) << text;
}

}  // namespace
}  // namespace aerie::test
