// Vector sets go to the real Redis and come back from it, with their graphs, and both go on working on them.
#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "tests/support/files.h"
#include "tests/support/random.h"
#include "tests/support/server_process.h"

namespace aerie::test {
namespace {

struct Kind {
  const char* key;
  const char* before_vector;
  const char* options;
};

constexpr Kind kinds[] = {
    {"q8", "", ""}, {"floats", "", "NOQUANT M 5"}, {"bits", "", "BIN"}, {"reduced", "REDUCE 6", "M 8"}};

class VectorExchange : public testing::Test {
 protected:
  void SetUp() override {
    const std::string binary = redis_binary();
    if (!binary.empty()) redis.emplace(ServerOptions{.binary = binary});
  }

  std::string next_vector() {
    std::string words = " VALUES 20";
    for (int index = 0; index < 20; ++index) words += " " + std::to_string(random.between(-99, 99));
    return words + " ";
  }

  void change(RawClient& client, const Kind& kind) {
    for (int step = 0; step < 300; ++step) {
      const std::string name = std::to_string(random.below(250));
      const std::string attributes = step % 2 == 0 ? "" : " SETATTR '{\"n\":" + name + "}'";
      const Reply reply = random.one_in(8)
                              ? client.call({"VREM", kind.key, name})
                              : client.run(std::string("VADD ") + kind.key + " " + kind.before_vector +
                                           next_vector() + name + " EF 30 " + kind.options + attributes);
      ASSERT_TRUE(reply.is_integer()) << reply;
    }
  }

  static std::string content_of(RawClient& client, const std::string& key) {
    const Reply info = client.call({"VINFO", key});
    std::string content;
    for (const char* field : {"quant-type", "hnsw-m", "projection-input-dim", "attributes-count"})
      content += info.field(field).bytes();
    for (const std::string& name : client.call({"VRANGE", key, "-", "+"}).strings()) {
      content += name + client.call({"VEMB", key, name, "RAW"}).bytes();
      content += client.call({"VGETATTR", key, name}).bytes();
      const Reply layers = client.call({"VLINKS", key, name});
      for (const Reply& layer : layers.elements()) content += layer.sorted().bytes();
    }
    return content;
  }

  void expect_same(RawClient& from, RawClient& to, const std::string& key) {
    EXPECT_TRUE(content_of(to, key) == content_of(from, key));
    const std::string search = "VSIM " + key + next_vector() + "COUNT 1 WITHSCORES";
    EXPECT_NEAR(to.run(search)[1].real(), from.run(search + " TRUTH")[1].real(), 1e-6);
  }

  std::optional<ServerProcess> redis;
  Random random{1};
};

TEST_F(VectorExchange, PayloadsPassBothWays) {
  if (!redis) return;
  const ServerProcess aerie;
  RawClient ours = aerie.connect();
  RawClient theirs = redis->connect();
  for (const Kind& kind : kinds) {
    SCOPED_TRACE(kind.key);
    for (const auto& [from, to] :
         {std::pair(&theirs, &ours), std::pair(&ours, &theirs), std::pair(&theirs, &ours)}) {
      change(*from, kind);
      ASSERT_EQ(to->call({"RESTORE", kind.key, "0", from->call({"DUMP", kind.key}).text(), "REPLACE"}), "OK");
      expect_same(*from, *to, kind.key);
    }
  }
}

TEST_F(VectorExchange, SnapshotsPassBothWays) {
  if (!redis) return;
  ServerProcess aerie;
  for (const auto& [from, to] : {std::pair(&aerie, &*redis), std::pair(&*redis, &aerie)}) {
    RawClient source = from->connect();
    for (const Kind& kind : kinds) change(source, kind);
    // It is then big enough to be saved in slices.
    source.call({"VSETATTR", "q8", source.run("VRANDMEMBER q8").text(), random.bytes(100'000)});
    ASSERT_EQ(source.run("SAVE"), "OK");
    to->stop();
    write_file(to->path("dump.rdb"), read_file(from->path("dump.rdb")));
    to->start();
    RawClient target = to->connect();
    for (const Kind& kind : kinds) expect_same(source, target, kind.key);
  }
}

}  // namespace
}  // namespace aerie::test
