#include <cerrno>

#include "server/cluster/gossip/nodes_text.h"
#include "tests/server/cluster/cluster_fixture.h"

namespace aerie::test {
namespace {

using cluster::FirstPort;

class NodesFile : public ClusterTest {
 protected:
  std::string refusal(const std::string& text) {
    MemoryDisk files;
    files.put("./nodes.conf", text);
    return refusal_of(files, "cluster-enabled yes");
  }
};

TEST_F(NodesFile, RedisFormatIsReadAndWrittenBack) {
  const std::string shard = ",shard-id=" + std::string(40, 'c');
  const std::string text = my_id + " ::1:7000@17000,one.example,tls-port=8000,nodename=bee" + shard +
                           " myself,master - 0 0 5 connected 0 2-9 [2->-" + other_id + "]\n" + other_id +
                           " :0@0,,tls-port=0" + shard + " slave,fail,noaddr " + my_id +
                           " 0 0 5 disconnected\nvars currentEpoch 7 lastVoteEpoch 6\n";
  EXPECT_EQ(file_text_of(cluster::parse_nodes_file(text, FirstPort::plain), FirstPort::plain), text);

  std::string from_windows = "\xef\xbb\xbf";
  for (const char c : text) from_windows.append(c == '\n' ? "\r" : "") += c;
  const cluster::Topology topology = cluster::parse_nodes_file(from_windows, FirstPort::tls);
  EXPECT_EQ(file_text_of(topology, FirstPort::plain), text);
  EXPECT_NE(file_text_of(topology, FirstPort::tls).find("::1:8000@17000,one.example,tcp-port=7000"),
            std::string::npos);
}

TEST_F(NodesFile, DamageStopsTheStartWithItsCause) {
  const std::string whole = nodes_file();
  for (std::size_t size = 1; size + 1 < whole.size(); size += 7)
    EXPECT_NE(refusal(whole.substr(0, size)), "") << size;
  EXPECT_EQ(refusal(nodes_file("master -", "0-8192")),
            "./nodes.conf is damaged: line 2: a slot has two owners");
  EXPECT_EQ(refusal(nodes_file("master -", "16384")), "./nodes.conf is damaged: line 1: a slot is not valid");
  EXPECT_EQ(refusal(nodes_file("slave " + std::string(40, 'c'), "")),
            "./nodes.conf is damaged: line 1: it refers to a node that has no line");
  EXPECT_EQ(refusal(""), "");
}

TEST_F(NodesFile, ANewEpochOutlastsAPowerCutOnceItIsAnswered) {
  EXPECT_EQ(run("CLUSTER BUMPEPOCH"), "BUMPED 3");
  cluster().before_replies();
  for (int cut = 0; cut < 10; ++cut) {
    const MemoryDisk left = disk().after_power_cut(noise);
    EXPECT_EQ(cluster::parse_nodes_file(left.content("./nodes.conf"), FirstPort::plain).myself().config_epoch,
              3U);
  }
}

TEST_F(NodesFile, AChangeThatCannotBeSavedStopsTheNodeBeforeAnyReply) {
  disk().before_change = [](std::string_view call, const std::string& /*path*/) {
    return call == "write" ? ENOSPC : 0;
  };
  EXPECT_TRUE(run("CLUSTER SAVECONFIG").is_error("ERR error saving"));
  run("CLUSTER BUMPEPOCH");
  EXPECT_THROW(cluster().before_replies(), std::runtime_error);
}

TEST_F(NodesFile, NoAnnouncedNameCanBreakIt) {
  for (const char* name :
       {"cluster-announce-ip", "cluster-announce-hostname", "cluster-announce-human-nodename"}) {
    for (const char* value : {"a b", "a,b", "a\nb"})
      EXPECT_TRUE(call({"CONFIG", "SET", name, value}).is_error()) << name;
  }
}

}  // namespace
}  // namespace aerie::test
