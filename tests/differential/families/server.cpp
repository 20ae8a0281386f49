#include "tests/differential/family.h"

namespace aerie::test::differential {
namespace {

const Registration server({
    .name = "server",
    .commands =
        {
            {"PING [<value>] | ECHO <value>"},
            Form("HELLO (1 | 4 | x) [SETNAME <member>]").unspoiled(),
            {"CONFIG SET {<change>}2", 30},
            Form("CONFIG SET repl-backlog-size <20000..30000><unit>", 3).unspoiled(),
            {"CONFIG GET {slowlog-max-len | maxmemory-samples | lfu-log-factor | TCP-KEEPALIVE | "
             "maxmemory-policy | latency-tracking | repl-backlog-size | notify-keyspace-events | nothing}",
             unordered_pairs, 30},
            Form("WAIT 0 (0 | -1 | x) | WAITAOF (0 | 1 | x) 0 (0 | -1)").unspoiled(),
            {"ROLE | FAILOVER [ABORT | FORCE | TIMEOUT <index>]"},
            {"TIME | LASTSAVE", shape},
            {"DUMP <key>", type_only},
            {"RESTORE <key> <index> <value> [REPLACE] [IDLETIME <index> | FREQ <index>]"},
        },
    .placeholders =
        {
            {"change",
             "(slowlog-max-len | maxmemory-samples | lfu-log-factor | tcp-keepalive) <int> | "
             "maxmemory-policy (allkeys-lru | VOLATILE-TTL | x) | latency-tracking (yes | NO | 1) | "
             "notify-keyspace-events (KEA | Ex | g$l | Q | <empty>) | (databases | nothing) 1"},
            {"unit", "<empty> | kb | K | x"},
        },
    .joins_mixed = false,
});

}  // namespace
}  // namespace aerie::test::differential
