#include "tests/differential/family.h"

namespace aerie::test::differential {
namespace {

// Each command must get one reply, so a subscription names one channel, and nothing is published to those.
const Registration pubsub({
    .name = "pubsub",
    .commands =
        {
            Form("(SUBSCRIBE | SSUBSCRIBE) <channel> | PSUBSCRIBE <channels>", 4).unspoiled(),
            Form("(UNSUBSCRIBE | SUNSUBSCRIBE) <channel> | PUNSUBSCRIBE <channels>", 40).unspoiled(),
            Form("SUBSCRIBE | PSUBSCRIBE | SSUBSCRIBE", 1).unspoiled(),
            Form("(PUBLISH | SPUBLISH) [other] <value> <value>").unspoiled(),
            {"PUBSUB (CHANNELS | SHARDCHANNELS) [<pattern>]", unordered},
            {"PUBSUB (NUMSUB | SHARDNUMSUB) [{<channel>}] | PUBSUB NUMPAT"},
            {"PING [<value>] | ECHO <value> | GET <key>"},
        },
    .placeholders = {{"channel", "news:<0..1> | news:\r\n"}, {"channels", "news:* | news:\\[01\\]"}},
    .joins_mixed = false,
});

}  // namespace
}  // namespace aerie::test::differential
