#include "tests/differential/family.h"

namespace aerie::test::differential {
namespace {

// Under BY with ALPHA, Redis leaves equal weights in an order of its own, so only the weights are compared.
const Registration sort({
    .name = "sort",
    .commands =
        {
            {"RPUSH <key> {<element>}8 | SADD <key> {<element>}8 | ZADD <key> {<0..5> <element>}8", 30},
            {"DEL <key>", 5},
            {"SET weight:<0..9> (<-9..9> | <-9..9>.5 | <-9..9> | <float>) | DEL weight:<0..9>"},
            {"HSET object:<0..9> field <-9..9>"},
            {"(SORT | SORT_RO) <key> [{<order> | ALPHA | <get>}] [STORE <key>]", 40},
            Form("SORT <key> BY <by> [{<order> | <get>}] [STORE <key>]", 40).unspoiled(),
            Form("SORT <key> BY weight:* ALPHA GET weight:* [{<order>}]").unspoiled(),
            Form("SORT <key> BY nosort [{<order> | <get>}] STORE <key>").unspoiled(),
        },
    .placeholders =
        {
            {"element", "<0..9> | <0..9> | <0..9> | (<-20..20> | <-9..9>.25 | (<0..9> | <float>))"},
            {"order", "ASC | DESC | LIMIT (<index> | <int>) (<index> | <int>)"},
            {"by", "weight:* | object:*->field | object:* | weight:*->"},
            {"get", "GET (<by> | \\# | constant)"},
        },
    // Without misses, which come in the order of Redis's hash tables.
    .settings = "notify-keyspace-events EAnoc",
    // In Redis, SORT changes a sorted set's encoding, which other commands would show.
    .shares_keys = false,
    .compares_events = true,
});

}  // namespace
}  // namespace aerie::test::differential
