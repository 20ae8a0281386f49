#include "server/config/config.h"
#include "server/config/config_error.h"
#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

using Modules = ServerTest;

TEST_F(Modules, ThoseBuiltInAreListed) {
  EXPECT_EQ(run("MODULE LIST")[0], array("name", "ReJSON", "ver", 80800, "path", "", "args", array()));
  EXPECT_EQ(run("HELLO").field("modules"), run("MODULE LIST"));
  const std::string info = run("INFO modules").text();
  for (const char* line :
       {"\nmodule:name=ReJSON,ver=80800,", "\nmodule:name=bf,", "\nmodule:name=vectorset,"})
    EXPECT_NE(info.find(line), std::string::npos) << line;
}

TEST_F(Modules, OnlyThoseBuiltInMayBeNamedInAFile) {
  const auto load = [](const char* text) { Config().load(text, "a file"); };
  EXPECT_NO_THROW(load("loadmodule /usr/local/lib/redis/modules/rejson.so\nloadmodule redisbloom.so"));
  EXPECT_NO_THROW(load("loadmodule /usr/lib64/redis/modules/librejson.so"));
  EXPECT_THROW(load("loadmodule /usr/local/lib/redis/modules/redisearch.so"), ConfigError);
  EXPECT_THROW(load("loadmodule /rejson.so/"), ConfigError);
  EXPECT_THROW(load("loadmodule redisbloom.so ERROR_RATE 0.1"), ConfigError);
}

TEST_F(Modules, SearchAndTimeSeriesSayThatTheyAreMissing) {
  EXPECT_EQ(run_raw("FT.SEARCH index *"),
            "-ERR unknown command 'FT.SEARCH': Aerie does not have search yet\r\n");
  EXPECT_EQ(run_raw("ts.add k * 1"),
            "-ERR unknown command 'ts.add': Aerie does not have time series yet\r\n");
  EXPECT_EQ(run_raw(R"-(EVAL "return redis.pcall('TS.GET', 'k')" 0)-"),
            "-ERR Unknown Redis command called from script: Aerie does not have time series yet\r\n");
}

TEST_F(Modules, RulesMayNameSearchAndTimeSeries) {
  const std::string rules = "-@all +@search -@timeseries -ft.dropindex +ft.config|get -_ft.debug +ts.add";
  EXPECT_EQ(run("ACL SETUSER ann " + rules), "OK");
  EXPECT_EQ(run("ACL GETUSER ann").field("commands"), rules);
  EXPECT_TRUE(run("ACL SETUSER ann +@searching").is_error("ERR Error in ACL SETUSER"));
}

}  // namespace
}  // namespace aerie::test
