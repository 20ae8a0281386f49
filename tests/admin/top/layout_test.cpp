#include "admin/top/layout.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <clocale>
#include <numeric>

#include "admin/top/figures.h"
#include "admin/top/widgets.h"
#include "tests/admin/top/fake_cluster.h"

namespace aerie::admin::top {
namespace {

using namespace std::chrono_literals;

class TopLayout : public testing::Test, public FakeCluster {
 protected:
  TopLayout() { EXPECT_NE(std::setlocale(LC_CTYPE, "C.UTF-8"), nullptr); }
  ~TopLayout() override { static_cast<void>(std::setlocale(LC_CTYPE, "C")); }

  static std::string written(std::string_view name, int width, Charset charset = Charset::utf8) {
    Canvas canvas(width + 1, 1, charset);
    canvas.write(0, 0, width, name);
    canvas.write(width, 0, 1, "|");
    return canvas.text();
  }
  std::string picture(int width, int height, const View& view = {}, Charset charset = Charset::utf8) const {
    Canvas canvas(width, height, charset);
    draw(canvas, model, view, now);
    return canvas.text();
  }
  testing::AssertionResult shows(const std::string& part, int width = 80, int height = 24,
                                 const View& view = {}) const {
    const std::string whole = picture(width, height, view);
    return testing::AssertionResult(whole.find(part) != std::string::npos) << part << " in\n" << whole;
  }
};

TEST_F(TopLayout, ControlBytesAndInvalidUtf8AreEscaped) {
  EXPECT_EQ(written(std::string_view("\x1b[2J\r\n\0\x7f\\", 9), 26), "\\x1b[2J\\x0d\\x0a\\x00\\x7f\\\\ |\n");
  // A C1 control, an override of direction, a surrogate, an overlong slash, and a character that is cut off.
  EXPECT_EQ(written("\xc2\x9b", 8), "\\xc2\\x9b|\n");
  EXPECT_EQ(written(std::string{'\xe2', '\x80', '\xae'}, 12), "\\xe2\\x80\\xae|\n");
  EXPECT_EQ(written("\xed\xa0\x80", 12), "\\xed\\xa0\\x80|\n");
  EXPECT_EQ(written("\xc0\xaf", 8), "\\xc0\\xaf|\n");
  EXPECT_EQ(written("é\xe6\x97", 9), "é\\xe6\\x97|\n");
}

TEST_F(TopLayout, AWideCharacterTakesTwoCellsOrIsEscapedInAscii) {
  EXPECT_EQ(written("日本", 5), "日本 |\n");
  EXPECT_EQ(written("é", 8, Charset::ascii), "\\xc3\\xa9|\n");
}

TEST_F(TopLayout, ALongNameLosesItsMiddleButNoHalfOfACharacterOrEscape) {
  EXPECT_EQ(written("user:123456789:cart", 11), "user:…:cart|\n");
  EXPECT_EQ(written("user:123456789:cart", 11, Charset::ascii), "user:~:cart|\n");
  EXPECT_EQ(written("日本語の鍵", 6), "日…鍵 |\n");
  EXPECT_EQ(written("\1\2\3", 10), "\\x01…\\x03 |\n");
  EXPECT_EQ(written("日", 1), "…|\n");
}

TEST_F(TopLayout, ASparklineRisesFromZeroAndHasGaps) {
  const std::vector<std::optional<double>> values{0, 1, std::nullopt, 4, 7};
  Canvas low(6, 1, Charset::utf8);
  draw_sparkline(low, {0, 0, 6, 1}, values);
  EXPECT_EQ(low.text(), " ▁▂ ▅█\n");
  Canvas high(5, 2, Charset::utf8);
  draw_sparkline(high, {0, 0, 5, 2}, values);
  EXPECT_EQ(high.text(), "   ▂█\n▁▃ ██\n");
}

TEST_F(TopLayout, FiguresHaveThreeDigits) {
  EXPECT_EQ(count_text(999), "999");
  EXPECT_EQ(count_text(999.6), "1.00k");
  EXPECT_EQ(count_text(0.5), "0.5");
  EXPECT_EQ(bytes_text(1536 * 1024), "1.50M");
  EXPECT_EQ(time_text(0.0123), "12.3ms");
  EXPECT_EQ(percent_text(1), "100%");
  EXPECT_EQ(age_text(3h), "3h");
  EXPECT_EQ(count_text(std::nullopt), "-");
}

TEST_F(TopLayout, EveryPanelAndEveryNodeOfThreeShardsFitIn80By24) {
  hear_all({1, 2, 3, 4, 5, 6});
  model.add_point();
  for (const char* part : {"Cluster total  6 nodes", "requests/s      600", "round trip   6.00ms",
                           "command time 10.0us", "memory 3.00K", "hit rate 75.0%", "COMMANDS", "CLIENTS",
                           "HOT KEYS", "BIG KEYS", "PREFIXES", "REPLICATION", "seed:1", " node:6", "q quit"})
    EXPECT_TRUE(shows(part));
}

TEST_F(TopLayout, TheSelectedNodeIsAlwaysInSight) {
  std::vector<int> members(30);
  std::iota(members.begin(), members.end(), 1);
  hear(1, {sample_of(1, members)});
  EXPECT_FALSE(shows(" node:30  "));
  EXPECT_TRUE(shows("and 24 more"));
  model.move_selection(-1);
  EXPECT_TRUE(shows("\n node:30  "));
}

TEST_F(TopLayout, AnEmptyPanelSaysWhy) {
  Sample sample = sample_of(1, {});
  sample.clients.note = "This user may not run CLIENT LIST.";
  sample.cluster.members.note = "This user may not run CLUSTER SHARDS.";
  hear(1, {sample});
  EXPECT_TRUE(shows(sample.clients.note));
  EXPECT_TRUE(shows(sample.cluster.members.note));
  EXPECT_TRUE(shows("No replica."));
  now += 7s;
  hear(1, {Failure{"Connection refused"}});
  EXPECT_TRUE(shows("seed:1  silent for 7s: Connection refused"));
}

TEST_F(TopLayout, AnEnlargedPanelHasMoreColumns) {
  Sample sample = sample_of(1, {});
  sample.clients.rows = {{.name = "worker", .user = "alice"}};
  hear(1, {sample});
  EXPECT_FALSE(shows("alice"));
  EXPECT_TRUE(shows("alice", 80, 24, {.enlarged = PanelKind::clients}));
  EXPECT_FALSE(shows("COMMANDS", 80, 24, {.enlarged = PanelKind::clients}));
}

TEST_F(TopLayout, AnySizeIsDrawnAndAsciiStaysAscii) {
  hear_all({1, 2, 3});
  hear(1, {.survey = KeySurvey{{.rows = {{.name = "日本\x1b" + std::string(300, 'x')}}}}});
  model.add_point();
  for (const int width : {0, 1, 59, 60, 151}) {
    for (const int height : {0, 1, 19, 20, 55}) {
      const std::string whole = picture(width, height, {}, Charset::ascii);
      EXPECT_EQ(std::ranges::count(whole, '\n'), height);
      EXPECT_TRUE(
          std::ranges::all_of(whole, [](char byte) { return byte == '\n' || (byte >= ' ' && byte <= '~'); }));
    }
  }
  EXPECT_TRUE(shows("needs 60x20", 59, 20));
  EXPECT_TRUE(shows("REPLICATION", 60, 20));
}

}  // namespace
}  // namespace aerie::admin::top
