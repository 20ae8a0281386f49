#include <string>

#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

using namespace std::string_literals;
using Arrays = ServerTest;

// With no checksum.
std::string payload(const std::string& body) { return "\x1c" + body + "\x0e" + std::string(9, '\0'); }

TEST_F(Arrays, ElementsKeepTheirIndexesAcrossGaps) {
  EXPECT_EQ(run("ARSET a 2 x y"), 2);
  EXPECT_EQ(run("ARMSET a 3 z 1000000 far"), 1);
  EXPECT_EQ(run("ARGETRANGE a 4 1"), array(nil, "z", "x", nil));
  EXPECT_EQ(run("ARMGET a 1000000 5"), array("far", nil));
  EXPECT_EQ(run("ARLEN a"), 1'000'001);
  EXPECT_EQ(run("ARDEL a 2 2 7"), 1);
  EXPECT_EQ(run("ARSCAN a 0 2000000"), array(array(3, "z"), array(1'000'000, "far")));
  EXPECT_EQ(run("ARCOUNT a"), 2);
  EXPECT_EQ(run("TYPE a"), "array");
  EXPECT_EQ(run("ARDELRANGE a 2000000 0"), 2);
  EXPECT_EQ(run("EXISTS a"), 0);
}

TEST_F(Arrays, ABadIndexChangesNothing) {
  run("ARSET a 0 x");
  for (const char* line : {"ARMSET a 0 y -1 z", "ARDEL a 0 x", "ARDELRANGE a 0 1 2 18446744073709551615"})
    EXPECT_EQ(run(line), error("ERR invalid array index")) << line;
  EXPECT_EQ(run("ARSET b 18446744073709551614 x y"), error("ERR array index overflow"));
  EXPECT_EQ(run("ARGETRANGE a 0 1000000"), error("ERR range exceeds maximum of 1000000 items"));
  EXPECT_EQ(run("ARGET a 0"), "x");
  EXPECT_EQ(run("EXISTS b"), 0);
}

TEST_F(Arrays, TheCursorIsUsedUpAtTheLastIndex) {
  EXPECT_EQ(run("ARSEEK a 5"), 0);
  EXPECT_EQ(run("ARINSERT a x y"), 1);
  EXPECT_EQ(run("ARSEEK a 18446744073709551614"), 1);
  EXPECT_EQ(run("ARINSERT a x y"), error("ERR insert index overflow"));
  EXPECT_EQ(run_raw("ARINSERT a z"), "$20\r\n18446744073709551614\r\n");
  EXPECT_EQ(run("ARNEXT a"), nil);
  use_resp3();
  EXPECT_EQ(run_raw("ARLEN a"), "(18446744073709551615\r\n");
}

TEST_F(Arrays, ARingKeepsItsNewestElementsWhenItsSizeChanges) {
  EXPECT_EQ(run("ARRING r 5 a b c d e f g"), 1);
  EXPECT_EQ(run("ARLASTITEMS r 3"), array("e", "f", "g"));
  EXPECT_EQ(run("ARRING r 8 h"), 5);
  EXPECT_EQ(run("ARGETRANGE r 0 5"), array("c", "d", "e", "f", "g", "h"));
  EXPECT_EQ(run("ARRING r 3 i"), 0);
  EXPECT_EQ(run("ARLASTITEMS r 9 REV"), array("i", "h", "g"));
  // A gap ends what is kept.
  run("ARDEL r 0");
  EXPECT_EQ(run("ARRING r 4 j"), 0);
  EXPECT_EQ(run("ARCOUNT r"), 1);
}

TEST_F(Arrays, AggregatesPassOverWhatIsNoNumber) {
  run("ARSET a 0 6 text 3.5 -1e2 6");
  EXPECT_EQ(run("AROP a 0 9 SUM"), "-84.5");
  EXPECT_EQ(run("AROP a 0 9 MIN"), "-100");
  EXPECT_EQ(run("AROP a 0 2 XOR"), 5);
  EXPECT_EQ(run("AROP a 1 1 MAX"), nil);
  EXPECT_EQ(run("AROP a 9 0 MATCH 6"), 2);
  EXPECT_EQ(run("AROP a 1 9 USED"), 4);
}

TEST_F(Arrays, GrepCombinesItsPredicates) {
  run("ARSET log 0 'ok 200' 'Error 500' 'error 404' '' 404");
  EXPECT_EQ(run("ARGREP log - + MATCH ERROR NOCASE"), array(1, 2));
  EXPECT_EQ(run("ARGREP log + - EXACT 404 GLOB o*"), array(4, 0));
  EXPECT_EQ(run("ARGREP log - + RE '[[:digit:]]{3}$' AND GLOB *r* LIMIT 1 WITHVALUES"),
            array(array(1, "Error 500")));
  EXPECT_EQ(run("ARGREP log - + RE ^$"), array(3));
}

TEST_F(Arrays, RegularExpressionsFoldOnlyAsciiLetters) {
  call({"ARSET", "a", "0", "\xc3", "\xe3", "A"});
  EXPECT_EQ(call({"ARGREP", "a", "-", "+", "RE", "\xe3|a", "NOCASE"}), array(1, 2));
}

TEST_F(Arrays, RegularExpressionsAreLimitedAndNeverBacktrack) {
  call({"ARSET", "a", "0", std::string(20'000, 'a')});
  EXPECT_EQ(run("ARGREP a - + RE ^(a+)+b"), array());
  const Reply too_complex = error("ERR regular expression is too complex");
  EXPECT_EQ(run("ARGREP a - + RE ((a{255}){255}){255}"), too_complex);
  std::string many = "ARGREP a - +";
  for (int count = 0; count < 30; ++count) many += " RE (b{250}){4}";
  EXPECT_EQ(run(many), too_complex);
  EXPECT_TRUE(
      run("ARGREP a - + RE " + std::string(2049, 'a')).is_error("ERR regular expression is too long"));
  EXPECT_EQ(run("ARGREP a - + RE \"(\\r\\n\""), error("ERR invalid regular expression: Missing ')'"));
}

TEST_F(Arrays, InfoDescribesTheLeaves) {
  run("EVAL \"for i = 0, 999 do redis.call('ARINSERT', 'a', i) end\" 0");
  run("ARMSET a 5000000 x 6000000 y");
  const Reply info = run("ARINFO a FULL");
  EXPECT_EQ(info.field("count"), 1002);
  EXPECT_EQ(info.field("len"), 6'000'001);
  EXPECT_EQ(info.field("next-insert-index"), 1000);
  EXPECT_EQ(info.field("sparse-slices"), 1);
  EXPECT_EQ(info.field("dense-slices").integer() + 1, run("ARINFO a").field("slices").integer());
  EXPECT_EQ(run("ARINFO none"), error("ERR no such key"));
}

TEST_F(Arrays, OnlyChangesAreAnnouncedAndPropagated) {
  events();
  propagated();
  for (const char* line : {"ARSEEK a 1", "ARRING a 2 x", "ARSEEK a 0", "ARDEL a 5", "ARDELRANGE a 0 9"})
    run(line);
  EXPECT_EQ(events(), (Lines{"arring a", "arseek a", "ardelrange a", "del a"}));
  EXPECT_EQ(propagated(), (Lines{"ARRING a 2 x", "ARSEEK a 0", "ARDELRANGE a 0 9"}));
}

TEST_F(Arrays, CopiesAndDigestsIncludeTheCursor) {
  restart("enable-debug-command yes");
  run("ARINSERT a x 'a rather long text'");
  run("COPY a b");
  call({"RESTORE", "c", "0", run("DUMP a").text()});
  const Reply digests = run("DEBUG DIGEST-VALUE a b c");
  EXPECT_EQ(digests, array(digests[0], digests[0], digests[0]));
  EXPECT_EQ(run("ARNEXT c"), 2);
  run("ARSEEK b 0");
  EXPECT_NE(run("DEBUG DIGEST-VALUE b")[0], digests[0]);
}

TEST_F(Arrays, PayloadsMayHaveEveryTagAndAnyOrder) {
  const std::string body = "\4\1\7"s + "\3\0\3one"s + "\2\1\xfe\xff\xff\xff\xff\xff\xff\xff" +
                           "\1\2\0\0\0\0\0\0\0\x40"s + "\0\3\3two"s;
  ASSERT_EQ(call({"RESTORE", "a", "0", payload(body)}), "OK");
  EXPECT_EQ(run("ARGETRANGE a 0 3"), array("two", "2.0", "-2", "one"));
  EXPECT_EQ(run("ARNEXT a"), 8);
}

TEST_F(Arrays, DamagedPayloadsAreRefused) {
  const std::string past_last = "\x81" + std::string(8, '\xff');
  for (const std::string& body :
       {"\0\0"s, "\1\2\0\0\1x"s, "\1\0\0\4\1x"s, "\1\0\0\3\x08too long"s, "\2\0\0\0\1x"s,
        "\1\0"s + past_last + "\0\1x"s, "\1\1"s + past_last + "\0\0\1x"s, past_last + '\0'})
    EXPECT_TRUE(call({"RESTORE", "a", "0", payload(body)}).is_error("ERR Bad data format"));
}

}  // namespace
}  // namespace aerie::test
