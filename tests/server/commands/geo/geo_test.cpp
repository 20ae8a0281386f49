#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

class Geo : public ServerTest {
 protected:
  Geo() { run("GEOADD cities 2.3522 48.8566 paris -0.1276 51.5072 london 13.405 52.52 berlin"); }
};

TEST_F(Geo, APlaceComesBackWithinHalfAMeter) {
  const Reply points = run("GEOPOS cities paris nowhere");
  EXPECT_NEAR(points[0][0].real(), 2.3522, 4e-6);
  EXPECT_NEAR(points[0][1].real(), 48.8566, 4e-6);
  EXPECT_EQ(points[1], nil);
  EXPECT_TRUE(run("GEOHASH cities paris")[0].text().starts_with("u09tvw0"));
  EXPECT_NEAR(run("GEODIST cities paris london km").real(), 343.6, 0.1);
  EXPECT_EQ(run("GEODIST cities paris paris"), "0.0000");
}

TEST_F(Geo, OnePointOffTheMapRefusesThemAll) {
  EXPECT_EQ(run("GEOADD cities 1 1 sea 0 90 pole"),
            error("ERR invalid longitude,latitude pair 0.000000,90.000000"));
  EXPECT_EQ(run("ZCARD cities"), 3);
}

TEST_F(Geo, SearchesCirclesAndBoxes) {
  EXPECT_EQ(run("GEOSEARCH cities FROMMEMBER paris BYRADIUS 400 km DESC"), array("london", "paris"));
  EXPECT_EQ(run("GEOSEARCH cities FROMLONLAT 7 52 BYBOX 1200 200 km ASC"), array("berlin", "london"));
  EXPECT_EQ(run("GEORADIUS cities 13 52 5000 mi COUNT 2"), array("berlin", "paris"));
  EXPECT_EQ(run("GEORADIUSBYMEMBER_RO cities paris 0 m WITHDIST"), array(array("paris", "0.0000")));
}

TEST_F(Geo, ASearchReachesAcrossTheDateLine) {
  run("GEOADD pacific 179.99 -17 west -179.99 -17 east");
  EXPECT_EQ(run("GEOSEARCH pacific FROMMEMBER west BYRADIUS 5 km ASC"), array("west", "east"));
}

TEST_F(Geo, AResultIsStoredWithPositionsOrDistances) {
  events();
  EXPECT_EQ(run("GEOSEARCHSTORE near cities FROMMEMBER paris BYRADIUS 400 km STOREDIST"), 2);
  EXPECT_NEAR(run("ZSCORE near london").real(), 343.6, 0.1);
  EXPECT_EQ(run("GEORADIUSBYMEMBER cities berlin 1 km STORE near"), 1);
  EXPECT_EQ(run("ZSCORE near berlin"), run("ZSCORE cities berlin"));
  EXPECT_EQ(run("GEORADIUS cities 0 0 1 km STORE near"), 0);
  EXPECT_EQ(events(), (Lines{"geosearchstore near", "georadiusstore near", "del near"}));
}

TEST_F(Geo, APolygonsResultIsPropagatedInCommandsThatRedisKnows) {
  run("GEOADD places 1 1 inside 9 9 outside");
  propagated();
  EXPECT_EQ(run("GEOSEARCHSTORE found places BYPOLYGON 3 0 0 5 0 0 5"), 1);
  EXPECT_EQ(propagated(), (Lines{"MULTI", "DEL found",
                                 "ZADD found " + run("ZSCORE places inside").text() + " inside", "EXEC"}));
}

}  // namespace
}  // namespace aerie::test
