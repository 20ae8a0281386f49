#include <string>

#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

class Keysizes : public ServerTest {
 protected:
  std::string sizes() { return run("INFO keysizes").text().substr(sizeof "# Keysizes\r"); }
};

TEST_F(Keysizes, CountsEachTypeByPowersOfTwo) {
  for (const char* line :
       {"MSET a '' b x c 999 d -999 e 1000", "SETRANGE f 2047 x", "RPUSH list a b c", "SADD set 1",
        "ZADD zset 1 a 2 b", "XADD stream * a b", "SELECT 3", "HSET hash a 1"})
    run(line);
  EXPECT_EQ(sizes(),
            "db0_distrib_strings_sizes:0=1,1=1,2=1,4=2,2K=1\r\ndb0_distrib_lists_items:2=1\r\n"
            "db0_distrib_sets_items:1=1\r\ndb0_distrib_zsets_items:2=1\r\ndb3_distrib_hashes_items:1=1\r\n");
}

TEST_F(Keysizes, ANumberCountsByTheLengthOfItsText) {
  for (std::size_t digits = 1; digits <= 18; ++digits) {
    for (const std::string& size : {std::string(digits, '9'), '1' + std::string(digits - 1, '0')}) {
      for (const std::string& number : {size, '-' + size}) {
        run("SET key " + std::string(number.size(), 'x'));
        const std::string as_text = sizes();
        run("SET key " + number);
        EXPECT_EQ(sizes(), as_text) << number;
      }
    }
  }
}

TEST_F(Keysizes, AKeyThatOneCommandOpensTwiceCountsOnce) {
  for (const char* line :
       {"RPUSH q a b", "LMOVE q q LEFT RIGHT", "RENAME q q", "SORT q ALPHA LIMIT 0 1 STORE q"})
    run(line);
  EXPECT_EQ(sizes(), "db0_distrib_lists_items:1=1\r\n");
}

TEST_F(Keysizes, FollowsExpiryEvictionAndLoading) {
  restart("enable-debug-command yes");
  for (const char* line :
       {"SET touched x PX 5", "SET untouched x PX 5", "HSET h a 1 b 2", "HPEXPIRE h 5 FIELDS 1 a"})
    run(line);
  advance(1s);
  run("APPEND touched four");
  cron();
  const std::string left = "db0_distrib_strings_sizes:4=1\r\ndb0_distrib_hashes_items:1=1\r\n";
  EXPECT_EQ(sizes(), left);
  run("DEBUG RELOAD");
  EXPECT_EQ(sizes(), left);
  run("CONFIG SET maxmemory-policy allkeys-lru maxmemory 1");
  cron();
  run("CONFIG SET maxmemory 0");
  run("SET new xx");
  EXPECT_EQ(sizes(), "db0_distrib_strings_sizes:2=1\r\n");
}

}  // namespace
}  // namespace aerie::test
