#include <array>
#include <chrono>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/session/session.h"
#include "tests/server/fixture.h"
#include "tests/support/random.h"

namespace aerie::test {
namespace {

// # is an ID, @ a group, % a consumer, ? a small number and & what becomes of references.
constexpr std::array forms{
    "XADD s * a ?",
    "XADD s * a ?",
    "XADD s * b ? c ?",
    "XADD s IDMP % ?? * a 1",
    "XADD s & MAXLEN ~ 1? * a ?",
    "XADD s & MINID # * a ?",
    "XTRIM s MAXLEN ~ ? LIMIT ? &",
    "XDEL s #",
    "XDELEX s & IDS 2 # #",
    "XACKDEL s @ & IDS 2 # #",
    "XACK s @ # #",
    "XNACK s @ SILENT IDS 2 # # FORCE",
    "XREADGROUP GROUP @ % COUNT ? STREAMS s >",
    "XREADGROUP GROUP @ % COUNT ? NOACK STREAMS s >",
    "XREADGROUP GROUP @ % COUNT ? CLAIM ? STREAMS s >",
    "XREADGROUP GROUP @ % COUNT ? STREAMS s #",
    "XCLAIM s @ % ? # # IDLE ?",
    "XCLAIM s @ % ? # FORCE JUSTID LASTID #",
    "XAUTOCLAIM s @ % ? - COUNT 1?",
    "XGROUP SETID s @ #",
    "XGROUP DELCONSUMER s @ %",
};

// Without what a replay need not repeat: when consumers were seen, and the count of refused duplicates.
Reply lasting(const Reply& reply) {
  if (!reply.is_aggregate()) return reply;
  std::vector<Reply> elements;
  bool is_hidden = false;
  for (const Reply& element : reply.elements()) {
    elements.push_back(is_hidden ? nil : lasting(element));
    is_hidden = element == "seen-time" || element == "active-time" || element == "iids-duplicates";
  }
  return Reply(std::move(elements));
}

class StreamReplay : public ServerTest {
 protected:
  std::string fill_in(char mark) {
    switch (mark) {
      case '#': return std::to_string(now_ms() - random_.between(0, 30)) + "-0";
      case '@': return random_.one_in(2) ? "g" : "h";
      case '%': return "c" + std::to_string(random_.below(3));
      case '?': return std::to_string(random_.below(10));
      case '&': return random_.pick(std::array{"KEEPREF", "DELREF", "ACKED"});
      default: return {mark};
    }
  }
  std::string any_command() {
    std::string line;
    for (const char mark : std::string_view(random_.pick(forms))) line += fill_in(mark);
    return line;
  }

  Random random_{1};
};

TEST_F(StreamReplay, WhatIsPropagatedGivesTheSameStreamLater) {
  configure("stream-node-max-entries", "3");
  TestClient replayer(core(), TestClient::Kind::replay);
  replayer.run("SELECT 1");
  propagated();
  run("XGROUP CREATE s g $ MKSTREAM");
  run("XGROUP CREATE s h $");
  for (int round = 0; round < 200; ++round) {
    for (int i = 0; i < 15; ++i) {
      const std::string line = any_command();
      ASSERT_FALSE(run(line).is_error()) << line;
      advance(std::chrono::milliseconds(random_.below(2)));
    }
    advance(5ms);
    for (const std::string& line : propagated()) {
      if (line == "MULTI" || line == "EXEC") continue;
      ASSERT_FALSE(replayer.run(line).is_error()) << line;
    }
    propagated();
    constexpr std::string_view everything = "XINFO STREAM s FULL COUNT 0";
    ASSERT_EQ(lasting(replayer.run(everything)), lasting(run(everything))) << round;
  }
}

}  // namespace
}  // namespace aerie::test
