#include <initializer_list>
#include <string>
#include <string_view>

#include "tests/differential/family.h"

namespace aerie::test::differential {
namespace {

// A choice of pieces of Lua, each one word, in which only <placeholders> have a meaning to the grammar.
std::string lua(std::initializer_list<std::string_view> choices) {
  std::string grammar;
  for (const std::string_view choice : choices) {
    if (!grammar.empty()) grammar += " | ";
    for (const char c : choice) {
      if (std::string_view(" |()[]{}\\#").find(c) != std::string_view::npos) grammar += '\\';
      grammar += c;
    }
  }
  return grammar;
}

const Registration scripts({
    .name = "scripts",
    .commands =
        {
            {"(EVAL | EVAL | EVAL_RO) <script> 1 <key> <value> <int>", 150},
            {"EVAL <listing> (<index> | <int>) {<member>}"},
            {"EVAL <ordering> 0 {<member> | <0..99><padding> | <padding><0..99>}20"},
            {"EVAL <bracketed> 0"},
            {"SCRIPT LOAD <listing> | SCRIPT EXISTS {<sha>} | SCRIPT (KILL | FLUSH [SYNC | ASYNC])"},
            {"(EVALSHA | EVALSHA_RO) <sha> <0..2> {<member>}"},
            {"FUNCTION LOAD [REPLACE] <library>", 30},
            {"(FCALL | FCALL_RO) f<0..3> 1 <key> <value> <int>", 40},
            // Libraries come in no order, so at most one may be listed.
            Form("FUNCTION LIST LIBRARYNAME (l<0..2> | L1*) [WITHCODE]").unspoiled(),
            {"FUNCTION (DELETE l<0..2> | STATS | KILL)"},
            {"FUNCTION FLUSH [SYNC | ASYNC]", 1},
        },
    .placeholders =
        {
            {"listing", lua({"return {KEYS, ARGV}"})},
            {"ordering", lua({"local t, keys = {}, {} for i, key in ipairs(ARGV) do t[key] = i end "
                              "for key in pairs(<copy>) do keys[#keys + 1] = key end "
                              "return {keys, cjson.encode(t), cmsgpack.pack(t)}"})},
            {"copy", lua({"t", "cjson.decode(cjson.encode(t))", "cmsgpack.unpack(cmsgpack.pack(t))"})},
            {"padding",
             ":thirty:bytes:of:a:common:name | :a:longer:part:of:a:name:that:many:keys:have:in:common"},
            {"bracketed", lua({"return [[<brackets><brackets>]]", "--[[<brackets><brackets>]] return 1",
                               "local [[<brackets><brackets>]]", "return <brackets><brackets><brackets>"})},
            {"brackets", lua({"[[", "[[", "]]", "[=[", "]=]", "]=", "'", "--", " [[1,2], 3] "})},
            {"sha",
             "25798f6e367278f6dedc9713a90c526c253106f3 | 25798F6E367278F6DEDC9713A90C526C253106F3 | abc"},
            {"script", lua({"<body>", "<body>", "<body>", "#!lua\n<body>", "#!lua flags=<flag>\n<body>",
                            "#!lua flags=<flag>,<flag> <flag>\n<body>"})},
            {"library", lua({"#!lua name=l<0..2>\nredis.register_function('f<0..3>', <function>)",
                             "#!LUA name=l<0..2>\nredis.register_function{function_name='f<0..3>', "
                             "callback=<function>, flags={'<flag>'}, description=<scalar>}"})},
            {"function", lua({"function(KEYS, ARGV) <body> end"})},
            {"flag", "no-writes | no-writes | allow-oom | allow-stale | no-cluster | odd"},
            {"body", lua({"<ending>", "<ending>", "redis.setresp(3) <ending>", "<call>\n<ending>"})},
            {"ending",
             lua({"return <data>", "return <call>", "return <call>", "return {<call>, <data>}",
                  "return type(<call>)", "return {pcall(function() return <call> end)}",
                  "return <library-call>", "return <library-call>", "error(<error>)", "return missing"})},
            // No CR or LF: Redis lets those of a raised error break its reply.
            {"error", lua({"'text'", "{err='CODE text'}", "{}", "42", "redis.error_reply('x')"})},
            {"call", lua({"redis.call(<command>)", "redis.pcall(<command>)"})},
            {"command",
             lua({"'set', KEYS[1], <scalar>", "'get', KEYS[1]", "'del', KEYS[1]", "'type', KEYS[1]",
                  "'incrby', KEYS[1], ARGV[2]", "'rpush', KEYS[1], ARGV[1], <number>",
                  "'lrange', KEYS[1], 0, -1", "'blpop', KEYS[1], 0", "'mget', KEYS[1], 'none'",
                  "'zadd', KEYS[1], <number>, 'm'", "'zscore', KEYS[1], 'm'", "'hset', KEYS[1], 'f', 1",
                  "'hmget', KEYS[1], 'f', 'g'", "'select', 99", "'get'", "'multi'", "'nosuch'", ""})},
            {"number",
             lua({"<-9..9>", "<-9..9>.5", "<1..9>e<-8..22>", "2^53", "-2^63", "2^63", "1/3", "1/0"})},
            {"scalar", lua({"<number>", "<number>", "'text'", "''", "'a\\r\\nb'", "true", "false", "nil"})},
            {"plain", lua({"<scalar>", "<scalar>", "{}", "{<plain>, <plain>}", "{name=<plain>}"})},
            {"data", lua({"<scalar>", "ARGV[1]", "{<data>, <data>}", "{ok=<scalar>}", "{err=<scalar>}",
                          "{double=<scalar>}", "{big_number=<scalar>}", "{map={a=<data>}}", "{set={a=true}}",
                          "{verbatim_string={format='txt', string=<scalar>}}"})},
            {"library-call",
             lua({"cjson.encode(<plain>)", "cjson.decode(cjson.encode(<plain>))", "cjson.encode(ARGV[1])",
                  "cmsgpack.pack(<plain>)", "{cmsgpack.unpack(cmsgpack.pack(<plain>))}",
                  "struct.pack('>i<1..8>d', <-999..999>, <number>)", "bit.tohex(<-999..999>, <-9..9>)",
                  "redis.sha1hex(<scalar>)", "redis.error_reply(<scalar>)", "redis.status_reply(<scalar>)",
                  "redis.acl_check_cmd(<command>)", "tostring(<number>)",
                  "{math.randomseed(<0..99>) or 0, math.random(1000)}"})},
        },
    .compares_events = true,
});

}  // namespace
}  // namespace aerie::test::differential
