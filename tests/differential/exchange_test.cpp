// Payloads and files go to the real servers and come back from them.
#include <gtest/gtest.h>

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "tests/store/rdb/whole_file.h"
#include "tests/store/types/upkeep.h"
#include "tests/support/samples.h"
#include "tests/support/server_process.h"

namespace aerie::test {
namespace {

namespace rdb = store::rdb;

struct Peer {
  const char* name;
  std::string (*binary)();
  // The newest of Redis's versions that it reads, and the newest whose data it can hold.
  int reads;
  int holds;
  rdb::Format (*choose)(rdb::Needs);
};

std::ostream& operator<<(std::ostream& out, const Peer& peer) { return out << peer.name; }

class Exchange : public testing::TestWithParam<Peer> {
 protected:
  void SetUp() override {
    const std::string binary = GetParam().binary();
    if (!binary.empty()) peer.emplace(ServerOptions{.binary = binary, .config = "sanitize-dump-payload yes"});
  }
  static std::vector<Sample> samples_up_to(int version) {
    std::vector<Sample> samples = core_samples();
    std::erase_if(samples, [&](const Sample& sample) { return sample.version > version; });
    return samples;
  }
  static Reply copy(RawClient& from, RawClient& to, const std::string& key) {
    return to.call({"RESTORE", key, "0", from.call({"DUMP", key}).text(), "REPLACE"});
  }

  std::optional<ServerProcess> peer;
};

TEST_P(Exchange, PayloadsComeFromThePeerAndGoBack) {
  if (!peer) return;
  const ServerProcess aerie;
  RawClient ours = aerie.connect();
  RawClient theirs = peer->connect();
  for (const Sample& sample : samples_up_to(GetParam().holds)) {
    SCOPED_TRACE(sample.key);
    sample.make(theirs);
    const Reply expected = content_of(theirs, sample.key);
    ASSERT_EQ(copy(theirs, ours, sample.key), "OK");
    // Valkey tells less of a stream.
    if (GetParam().reads == 14 || sample.key.find("stream") == std::string::npos) {
      EXPECT_EQ(content_of(ours, sample.key), expected);
    }
    if (sample.version > GetParam().reads) continue;
    ASSERT_EQ(copy(ours, theirs, sample.key), "OK");
    EXPECT_EQ(content_of(theirs, sample.key), expected);
  }
}

TEST_P(Exchange, FilesComeFromThePeerAndGoBack) {
  if (!peer) return;
  RawClient theirs = peer->connect();
  const std::vector<Sample> samples = samples_up_to(GetParam().holds);
  std::vector<Reply> expected;
  for (const Sample& sample : samples) {
    sample.make(theirs);
    theirs.call({"PEXPIREAT", sample.key, "5000000000000"});
    expected.push_back(content_of(theirs, sample.key));
  }
  ASSERT_EQ(theirs.run("SAVE"), "OK");
  peer->stop();

  store::Keyspace keyspace(1, Time());
  rdb::load_whole(read_file(peer->path("dump.rdb")), keyspace[0]);
  store::reclaim_all();  // The streams of earlier tests would count too.
  const rdb::Needs needs = rdb::needs_of(keyspace);
  write_file(peer->path("dump.rdb"),
             rdb::save_whole(keyspace[0],
                             {GetParam().choose(needs), rdb::Compression::on, &keyspace.shared().access}));

  peer->start();
  RawClient again = peer->connect();
  for (std::size_t index = 0; index < samples.size(); ++index) {
    EXPECT_EQ(content_of(again, samples[index].key), expected[index]) << samples[index].key;
    EXPECT_EQ(again.call({"PEXPIRETIME", samples[index].key}), 5'000'000'000'000);
  }
}

TEST_P(Exchange, FunctionsComeFromThePeerAndGoBack) {
  if (!peer) return;
  const ServerProcess aerie;
  RawClient ours = aerie.connect();
  RawClient theirs = peer->connect();
  theirs.call({"FUNCTION", "LOAD", "#!lua name=lib\nredis.register_function('f', function() return 7 end)"});
  EXPECT_EQ(ours.call({"FUNCTION", "RESTORE", theirs.run("FUNCTION DUMP").text()}), "OK");
  EXPECT_EQ(ours.run("FCALL f 0"), 7);
  theirs.run("FUNCTION FLUSH");
  EXPECT_EQ(theirs.call({"FUNCTION", "RESTORE", ours.run("FUNCTION DUMP").text()}), "OK");
  EXPECT_EQ(theirs.run("FCALL f 0"), 7);
}

INSTANTIATE_TEST_SUITE_P(Peers, Exchange,
                         testing::Values(Peer{"Redis", redis_binary, 14, 14, rdb::oldest_format},
                                         Peer{"Valkey", valkey_binary, 11, 12, rdb::format_for_valkey}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace aerie::test
