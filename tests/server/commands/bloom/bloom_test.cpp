#include "protocol/request_writer.h"
#include "server/core.h"
#include "store/keyspace/key_handle.h"
#include "store/rdb/command_writer.h"
#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

using BloomCommands = ServerTest;

TEST_F(BloomCommands, AddAndFindItems) {
  EXPECT_EQ(run("BF.ADD f a"), 1);
  EXPECT_EQ(run("BF.MADD f a b"), array(0, 1));
  EXPECT_EQ(run("BF.MEXISTS f a b c"), array(1, 1, 0));
  EXPECT_EQ(run("BF.CARD f"), 2);
  EXPECT_EQ(run("TYPE f"), "MBbloom--");
  EXPECT_EQ(run("BF.RESERVE f 0.1 10"), error("ERR item exists"));
  EXPECT_EQ(run("COPY f g"), error("ERR not supported for this module key"));
  use_resp3();
  EXPECT_EQ(run_raw("BF.EXISTS f a"), "#t\r\n");
  EXPECT_EQ(run_raw("BF.INFO f ITEMS"), "%1\r\n+Number of items inserted\r\n:2\r\n");
}

TEST_F(BloomCommands, SetTheBitsThatRedisSets) {
  run("BF.INSERT f ERROR 0.1 CAPACITY 20 NONSCALING ITEMS a");
  EXPECT_EQ(run("BF.SCANDUMP f 1"),
            array(17, std::string("\0\x04\0\x08\0\x10\0\x20", 8) + std::string(8, '\0')));
}

TEST_F(BloomCommands, BadOptionsMakeNoKey) {
  for (const char* line :
       {"BF.RESERVE f 1 10", "BF.RESERVE f 0.1 0", "BF.RESERVE f 0.1 10 NONSCALE",
        "BF.RESERVE f 0.1 10 EXPANSION 2 NONSCALING", "BF.RESERVE f 1e-300 1000000000",
        "BF.INSERT f CAPACITY 5 ITEMS", "BF.INSERT f NOCREATE ITEMS a", "BF.LOADCHUNK f 1 x"})
    EXPECT_TRUE(run(line).is_error()) << line;
  EXPECT_EQ(run("DBSIZE"), 0);
}

TEST_F(BloomCommands, ANewFilterIsPropagatedAsItsHeader) {
  configure("bf-initial-size", "7");
  propagated();
  run("BF.ADD f a");
  const Lines lines = propagated();
  ASSERT_EQ(lines.size(), 4U);
  EXPECT_TRUE(lines[1].starts_with("BF.LOADCHUNK f 1 "));
  EXPECT_EQ(lines[2], "BF.ADD f a");
  EXPECT_EQ(run("BF.INFO f CAPACITY"), array(7));
  run("BF.ADD f a");
  EXPECT_EQ(propagated(), Lines{});
}

TEST_F(BloomCommands, NoLayerIsBiggerThanMaxmemory) {
  configure("maxmemory", "200mb");
  EXPECT_TRUE(run("BF.RESERVE big 0.01 1000000000").is_error("OOM"));
  run("BF.RESERVE f 1e-200 30 EXPANSION 32768");
  for (int item = 0; item < 29; ++item) run("BF.ADD f " + std::to_string(item));
  configure("maxmemory", "100mb");
  propagated();
  const Reply reply = run("BF.MADD f a b c");
  EXPECT_EQ(reply[0], 1);
  EXPECT_TRUE(reply[1].is_error("OOM"));
  EXPECT_EQ(propagated(), Lines{"BF.MADD f a"});
}

TEST_F(BloomCommands, OnlyANewItemBreaksAWatch) {
  run("BF.ADD f a");
  TestClient watcher = connect();
  for (const std::string item : {"a", "b"}) {
    watcher.run("WATCH f");
    run("BF.ADD f " + item);
    watcher.run("MULTI");
    EXPECT_EQ(watcher.run("EXEC").is_nil(), item == "b");
  }
}

// The parameter is the start of the filter's commands.
class FilterChunks : public ServerTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    run(GetParam() == "BF" ? "BF.RESERVE f 0.01 100000" : "CF.RESERVE f 100000");
    // A cuckoo filter grows with the copies.
    run(GetParam() + ".INSERT f ITEMS a b c c c c c c c");
  }
};

TEST_P(FilterChunks, CopyAFilter) {
  for (Reply chunk = run(GetParam() + ".SCANDUMP f 0"); chunk[0] != 0;) {
    const std::string iterator = std::to_string(chunk[0].integer());
    EXPECT_EQ(call({GetParam() + ".LOADCHUNK", "g", iterator, chunk[1].text()}), "OK");
    chunk = run(GetParam() + ".SCANDUMP f " + iterator);
  }
  for (const char* iterator : {"2", "0", "-5", "9223372036854775807"})
    EXPECT_TRUE(call({GetParam() + ".LOADCHUNK", "g", iterator, "xyz"}).is_error());
  EXPECT_EQ(run("DUMP g"), run("DUMP f"));
}

TEST_P(FilterChunks, MoveABigFilterAsItWas) {
  run("PEXPIRE f 5000");
  const Reply before = run("DUMP f");
  store::rdb::Buffer commands;
  {
    const auto writer = store::rdb::CommandWriter::freeze(
        store::KeyHandle(core().dataset.database_to_save(0), "f").entry(), protocol::append_command);
    ASSERT_TRUE(writer);
    for (int item = 0; !writer->write_some(commands); ++item)
      run(GetParam() + ".ADD f " + std::to_string(item));
  }
  run("DEL f");
  const std::vector<Reply> parsed = Reply::parse_all(commands.view());
  EXPECT_GT(parsed.size(), 5U);
  for (const Reply& command : parsed) EXPECT_FALSE(call(command.strings()).is_error());
  EXPECT_EQ(run("DUMP f"), before);
  EXPECT_EQ(run("PTTL f"), 5000);
}

INSTANTIATE_TEST_SUITE_P(, FilterChunks, testing::Values("BF", "CF"));

}  // namespace
}  // namespace aerie::test
