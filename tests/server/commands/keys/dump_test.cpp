#include "tests/server/fixture.h"
#include "tests/support/samples.h"

namespace aerie::test {
namespace {

class Dump : public ServerTest {
 protected:
  Dump() {
    run("SET source value");
    payload = run("DUMP source").text();
  }
  Reply restore(const std::string& ttl, Lines options = {}) {
    options.insert(options.begin(), {"RESTORE", "key", ttl, payload});
    return call(options);
  }
  // With no checksum.
  static std::string sealed(const std::string& body, char version) {
    return body + version + std::string(9, '\0');
  }

  std::string payload;
};

TEST_F(Dump, EveryValueComesBackWithItsEncoding) {
  for (const Sample& sample : all_samples()) {
    SCOPED_TRACE(sample.key);
    sample.make(client());
    payload = call({"DUMP", sample.key}).text();
    EXPECT_EQ(payload[payload.size() - 10], sample.version);
    ASSERT_EQ(restore("0", {"REPLACE"}), "OK");
    EXPECT_EQ(content_of(client(), "key"), content_of(client(), sample.key));
    if (sample.key == "once-timed-hash") continue;
    EXPECT_EQ(run("OBJECT ENCODING key"), call({"OBJECT", "ENCODING", sample.key}));
  }
  EXPECT_EQ(run("DUMP missing"), nil);
}

TEST_F(Dump, CompressesUnlessToldNotTo) {
  run("SET text 0123456789abcdef-0123456789abcdef");
  EXPECT_LT(run("DUMP text").text().size(), 40U);
  for (const std::size_t size : {1'000, 1'000'000}) {
    call({"SET", "text", std::string(size, 'a')});
    configure("rdbcompression", "yes");
    EXPECT_LT(run("DUMP text").text().size(), size / 20);
    configure("rdbcompression", "no");
    EXPECT_GT(run("DUMP text").text().size(), size);
  }
}

TEST_F(Dump, ARefusalChangesNothing) {
  run("SET key old");
  EXPECT_EQ(restore("x"), error("BUSYKEY Target key name already exists."));
  EXPECT_EQ(restore("-1", {"REPLACE"}), error("ERR Invalid TTL value, must be >= 0"));
  EXPECT_EQ(restore("9223372036854775807", {"REPLACE"}),
            error("ERR invalid expire time in 'restore' command"));
  EXPECT_EQ(restore("0", {"IDLETIME", "-1"}), error("ERR Invalid IDLETIME value, must be >= 0"));
  EXPECT_EQ(restore("0", {"FREQ", "256"}), error("ERR Invalid FREQ value, must be >= 0 and <= 255"));
  EXPECT_EQ(restore("0", {"FREQ", "1", "IDLETIME", "1"}), error("ERR syntax error"));
  const std::string body = payload.substr(0, payload.size() - 10);
  for (const std::string& unsealed : {std::string(), payload.substr(2), sealed(body, 15)}) {
    payload = unsealed;
    EXPECT_EQ(restore("0", {"REPLACE"}), error("ERR DUMP payload version or checksum are wrong"));
  }
  for (const std::string& bad : {std::string(), body.substr(0, 4), body + 'x', std::string{'\1', '\0'}}) {
    payload = sealed(bad, 10);
    EXPECT_EQ(restore("0", {"REPLACE"}), error("ERR Bad data format"));
  }
  EXPECT_EQ(run("GET key"), "old");
}

TEST_F(Dump, PropagatesAnAbsoluteTimeAndTheOldestVersion) {
  propagated();
  restore(std::to_string(start_ms + 5000), {"REPLACE", "ABSTTL"});
  const Lines expected = propagated();
  ASSERT_EQ(expected.size(), 1U);
  payload = sealed(payload.substr(0, payload.size() - 10), 14);
  events();
  EXPECT_EQ(restore("5000", {"REPLACE"}), "OK");
  EXPECT_EQ(propagated(), expected);
  EXPECT_EQ(events(), Lines{"restore key"});
  EXPECT_EQ(run("PTTL key"), 5000);
}

TEST_F(Dump, ATimeThatHasPassedOnlyRemovesTheOldKey) {
  propagated();
  EXPECT_EQ(restore("1", {"ABSTTL"}), "OK");
  EXPECT_EQ(propagated(), Lines{});
  run("SET key old");
  EXPECT_EQ(restore("1", {"ABSTTL", "REPLACE"}), "OK");
  EXPECT_EQ(propagated(), (Lines{"SET key old", "DEL key"}));
  EXPECT_EQ(run("EXISTS key"), 0);
}

TEST_F(Dump, SetsWhatThePolicyMeasures) {
  restore("0", {"IDLETIME", "1000"});
  EXPECT_EQ(run("OBJECT IDLETIME key"), 1000);
  restore("0", {"REPLACE", "FREQ", "100"});
  EXPECT_EQ(run("OBJECT IDLETIME key"), 0);
  configure("maxmemory-policy", "allkeys-lfu");
  restore("0", {"REPLACE", "FREQ", "100"});
  EXPECT_EQ(run("OBJECT FREQ key"), 100);
}

TEST_F(Dump, RestoredFieldsExpireUnasked) {
  run("HSETEX hash PX 100 FIELDS 1 a b");
  payload = run("DUMP hash").text();
  run("FLUSHALL");
  restore("0");
  advance(2s);
  cron();
  EXPECT_EQ(run("DBSIZE"), 0);
}

TEST_F(Dump, FunctionsAreRestoredByPolicy) {
  const auto load = [&](const std::string& name, const std::string& result) {
    call({"FUNCTION", "LOAD", "REPLACE",
          "#!lua name=" + name + "\nredis.register_function('" + name + "', function() return " + result +
              " end)"});
  };
  load("f", "1");
  const std::string functions = run("FUNCTION DUMP").text();
  load("f", "2");
  load("g", "3");
  EXPECT_EQ(call({"FUNCTION", "RESTORE", functions}), error("ERR Library f already exists"));
  EXPECT_EQ(call({"FUNCTION", "RESTORE", payload, "FLUSH"}), error("ERR given type is not a function"));
  EXPECT_EQ(run("FUNCTION RESTORE junk"), error("ERR DUMP payload version or checksum are wrong"));
  EXPECT_EQ(run("FCALL f 0"), 2);
  EXPECT_EQ(call({"FUNCTION", "RESTORE", functions, "REPLACE"}), "OK");
  EXPECT_EQ(run("FCALL f 0"), 1);
  EXPECT_EQ(run("FCALL g 0"), 3);
  EXPECT_EQ(call({"FUNCTION", "RESTORE", functions, "FLUSH"}), "OK");
  EXPECT_EQ(run("FCALL g 0"), error("ERR Function not found"));
}

}  // namespace
}  // namespace aerie::test
