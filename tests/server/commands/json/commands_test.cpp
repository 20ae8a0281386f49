#include "protocol/request_writer.h"
#include "store/rdb/command_writer.h"
#include "tests/server/fixture.h"
#include "tests/store/types/json/documents.h"
#include "tests/store/types/json/model.h"

namespace aerie::test {
namespace {

using JsonCommands = ServerTest;

TEST_F(JsonCommands, SetAndGetByEitherKindOfPath) {
  EXPECT_EQ(run("JSON.SET d $.a 1"), error("ERR new objects must be created at the root"));
  EXPECT_EQ(run(R"(JSON.SET d $ '{"a":{"b":2},"c":"x"}')"), "OK");
  EXPECT_EQ(run("TYPE d"), "ReJSON-RL");
  EXPECT_EQ(run("JSON.GET d $.a.b"), "[2]");
  EXPECT_EQ(run("JSON.GET d a.b"), "2");
  EXPECT_EQ(run("JSON.GET d $.no"), "[]");
  EXPECT_EQ(run("JSON.GET d .no"), error("ERR Path does not exist"));
  EXPECT_EQ(run("JSON.GET d .c a"), R"({".c":"x","a":{"b":2}})");
  EXPECT_EQ(run("JSON.GET d INDENT > NEWLINE / SPACE _ a"), R"({/>"b":_2/})");
  EXPECT_EQ(run("JSON.SET d $.c 1 NX"), nil);
  EXPECT_EQ(run("JSON.SET d $.e 1 XX"), nil);
  EXPECT_EQ(run("JSON.SET d $.e [1] NX"), "OK");
  EXPECT_EQ(run("JSON.SET d $.e[1] 1"), error("ERR array index out of range"));
  EXPECT_EQ(run("JSON.SET d $..f 1"), error("Err wrong static path"));
  EXPECT_EQ(run("JSON.MGET d missing e"), array("[1]", nil));
  run("SET plain 1");
  EXPECT_EQ(run("JSON.GET plain"), error("Existing key has wrong Redis type"));
}

TEST_F(JsonCommands, InspectValues) {
  run(R"(JSON.SET d $ '{"s":"four","l":[1,2.5,true]}')");
  EXPECT_EQ(run("JSON.TYPE d $.l[*]"), array("integer", "number", "boolean"));
  EXPECT_EQ(run("JSON.STRLEN d $.*"), array(4, nil));
  EXPECT_EQ(run("JSON.ARRLEN d l"), 3);
  EXPECT_EQ(run("JSON.OBJLEN d"), 2);
  EXPECT_EQ(run("JSON.OBJKEYS d $"), array(array("s", "l")));
  EXPECT_EQ(run("JSON.RESP d l"), array("[", 1, "2.5", "true"));
  EXPECT_EQ(run("JSON.ARRINDEX d l 2.5"), 1);
  EXPECT_EQ(run("JSON.DEBUG MEMORY d s"), 5);
}

TEST_F(JsonCommands, Resp3HasShapesOfItsOwn) {
  use_resp3();
  run(R"(JSON.SET d $ '{"n":1,"o":{"t":true}}')");
  EXPECT_EQ(run_raw("JSON.NUMINCRBY d n 0.5"), "*1\r\n,1.5\r\n");
  EXPECT_EQ(run("JSON.TYPE d $.n"), array(array("number")));
  EXPECT_EQ(run_raw("JSON.GET d FORMAT EXPAND $.o"), "*1\r\n*1\r\n%1\r\n$1\r\nt\r\n#t\r\n");
}

TEST_F(JsonCommands, ChangeScalars) {
  run(R"(JSON.SET d $ '{"n":60,"s":"a","t":false}')");
  EXPECT_EQ(run("JSON.NUMINCRBY d $.n 3"), "[63]");
  EXPECT_EQ(run("JSON.NUMINCRBY d $.n 1"), "[64]");
  EXPECT_EQ(run("JSON.NUMPOWBY d n 3"), "262144");
  EXPECT_EQ(run("JSON.NUMMULTBY d $.* 0.5"), "[131072.0,null,null]");
  EXPECT_EQ(run("JSON.NUMMULTBY d $.n 0"), "[0.0]");
  EXPECT_EQ(run(R"(JSON.STRAPPEND d s '"\n"')"), 2);
  EXPECT_EQ(run("JSON.TOGGLE d $.t"), array(1));
  EXPECT_EQ(run("JSON.GET d"), R"({"n":0.0,"s":"a\n","t":true})");
}

TEST_F(JsonCommands, ChangeArrays) {
  run("JSON.SET d $ [1,2]");
  EXPECT_EQ(run("JSON.ARRAPPEND d $ 3 [4]"), array(4));
  EXPECT_EQ(run("JSON.ARRINSERT d $..* 0 0"), array(nil, nil, nil, 2, nil));
  EXPECT_EQ(run("JSON.ARRPOP d"), "[0,4]");
  EXPECT_EQ(run("JSON.ARRTRIM d . 1 -1"), 2);
  EXPECT_EQ(run("JSON.GET d"), "[2,3]");
  EXPECT_EQ(run("JSON.CLEAR d"), 1);
  EXPECT_EQ(run("JSON.ARRPOP d"), nil);
}

TEST_F(JsonCommands, MergeAndDelete) {
  run(R"(JSON.SET d $ '{"a":1,"b":{"c":2},"d":[1,2,3]}')");
  EXPECT_EQ(run(R"(JSON.MERGE d $ '{"a":null,"b":{"e":{"f":null}}}')"), "OK");
  EXPECT_EQ(run("JSON.DEL d $.d[0,0,2]"), 2);
  EXPECT_EQ(run("JSON.GET d"), R"({"d":[2],"b":{"c":2,"e":{}}})");
  EXPECT_EQ(run("JSON.DEL d $..*"), 2);
  EXPECT_EQ(run("EXISTS d"), 0);
}

TEST_F(JsonCommands, FphaRoundsArraysOfNumbers) {
  EXPECT_EQ(run(R"(JSON.SET d $ '[[2.718281828,3],2.718281828]' FPHA FP16)"), "OK");
  EXPECT_EQ(run("JSON.GET d"), "[[2.719,3.0],2.718281828]");
  EXPECT_TRUE(run("JSON.SET d $ [70000] FPHA FP16").is_error("ERR value out of range"));
}

TEST_F(JsonCommands, AWriteToSeveralMatchesIsWholeOrNotAtAll) {
  const std::string text = R"({"n":[1,9223372036854775807],"l":[[1,2],[]]})";
  call({"JSON.SET", "d", "$", text});
  events();
  EXPECT_EQ(run("JSON.NUMINCRBY d $.n[*] 1"), error("ERR numeric overflow"));
  EXPECT_EQ(run("JSON.ARRINSERT d $.l[*] 2 0"), error("ERR index out of bounds"));
  EXPECT_EQ(run("JSON.MSET d $.n 0 fresh $ 0 d $.l[7] 0"), error("ERR array index out of range"));
  EXPECT_EQ(run("JSON.GET d"), text);
  EXPECT_EQ(run("EXISTS fresh"), 0);
  EXPECT_EQ(events(), Lines{});
}

TEST_F(JsonCommands, OnlyChangesAreAnnouncedAndPropagated) {
  run("JSON.SET d $ [1,[]]");
  run("EXPIRE d 100");
  events();
  propagated();
  run("JSON.ARRPOP d $[1]");
  run("JSON.TOGGLE d $[0]");
  run("JSON.NUMINCRBY d $[0] 1");
  run("JSON.MSET d $ 1 e $ 2");
  EXPECT_EQ(events(), (Lines{"json.numincrby d", "json.mset d", "json.mset e"}));
  EXPECT_EQ(propagated(), (Lines{"JSON.NUMINCRBY d $[0] 1", "JSON.MSET d $ 1 e $ 2"}));
  EXPECT_EQ(run("TTL d"), 100);
}

TEST_F(JsonCommands, AccessControlSeesEveryKey) {
  run("JSON.MSET open $ 1 closed $ 2");
  run("ACL SETUSER reader on nopass ~open +@json");
  run("AUTH reader any");
  EXPECT_EQ(run("JSON.MGET open open ."), array("1", "1"));
  EXPECT_TRUE(run("JSON.MGET open closed .").is_error("NOPERM"));
  EXPECT_TRUE(run("JSON.DEBUG MEMORY closed").is_error("NOPERM"));
}

TEST_F(JsonCommands, ADocumentStaysWithinItsDepthAndSize) {
  const std::string deep = std::string(127, '[') + std::string(127, ']');
  run("JSON.SET d $ [0]");
  EXPECT_EQ(call({"JSON.SET", "d", "$[0]", deep}), nil);
  EXPECT_EQ(call({"JSON.ARRAPPEND", "d", "$", deep}), error("ERR recursion limit exceeded"));
  call({"JSON.SET", "d", "$", store::json::array_text(10'000, [](int) { return std::string("[]"); })});
  const std::string long_string = '"' + std::string(100'000, 'x') + '"';
  const Reply too_large = error("ERR the document would be larger than 512 MB");
  EXPECT_EQ(call({"JSON.SET", "d", "$[*]", long_string}), too_large);
  EXPECT_EQ(call({"JSON.ARRAPPEND", "d", "$[*]", long_string}), too_large);
}

TEST_F(JsonCommands, ABigDocumentIsRebuiltByCommands) {
  Random random(3);
  store::json::ModelMaker maker(random);
  const std::string text = R"({"q\"\\":[)" + maker.make(6000).text() + "," + maker.make(6000).text() + "]}";
  const store::OwnedValue value = store::json::make_document(text);
  const auto writer = store::rdb::CommandWriter::freeze(value.entry(), protocol::append_command);
  ASSERT_TRUE(writer);
  store::rdb::Buffer commands;
  int slices = 1;
  while (!writer->write_some(commands)) ++slices;
  EXPECT_GT(slices, 3);
  for (const Reply& command : Reply::parse_all(commands.view()))
    ASSERT_FALSE(call(command.strings()).is_error());
  const std::string key(value.entry().key());
  EXPECT_TRUE(call({"JSON.GET", key}).text() == text);
  const Reply digest = run("DEBUG DIGEST");
  call({"JSON.SET", key, "$", text});
  EXPECT_EQ(run("DEBUG DIGEST"), digest);
}

}  // namespace
}  // namespace aerie::test
