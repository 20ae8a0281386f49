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
  EXPECT_THROW(load("loadmodule /usr/local/lib/redis/modules/redisearch.so"), ConfigError);
  EXPECT_THROW(load("loadmodule /rejson.so/"), ConfigError);
  EXPECT_THROW(load("loadmodule redisbloom.so ERROR_RATE 0.1"), ConfigError);
}

TEST_F(Modules, SearchAndTimeSeriesSayThatTheyAreMissing) {
  EXPECT_EQ(run_raw("FT.SEARCH index *"),
            "-ERR unknown command 'FT.SEARCH': Aerie does not have search yet\r\n");
  EXPECT_EQ(run_raw("ts.add k * 1"),
            "-ERR unknown command 'ts.add': Aerie does not have time series yet\r\n");
}

}  // namespace
}  // namespace aerie::test
