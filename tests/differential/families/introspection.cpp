#include "tests/differential/family.h"

namespace aerie::test::differential {
namespace {

const Registration introspection({
    .name = "introspection",
    .commands =
        {
            {"CLIENT SETNAME <member>"},
            {"CLIENT GETNAME"},
            {"CLIENT SETINFO (LIB-NAME | lib-ver | other) <member>"},
            {"CLIENT (NO-TOUCH | NO-EVICT) (ON | off | other)"},
            Form("CLIENT KILL {ID (0 | 999999 | x) | TYPE (master | x) | USER nobody | MAXAGE (-1 | 99999) | "
                 "ADDR x | LADDR x}")
                .unspoiled(),
            Form("CLIENT LIST (TYPE (pubsub | slave | master | x) | ID {999999 | x} | x)").unspoiled(),
            Form("CLIENT PAUSE (0 | -1 | x) [WRITE | ALL | x] [x]").unspoiled(),
            {"CLIENT UNBLOCK <int> [TIMEOUT | ERROR]"},
            {"COMMAND <getkeys> (GET | MSET | DEL | RENAME | BLPOP | LCS | PING | OBJECT ENCODING) {<key>}"},
            Form("COMMAND <getkeys> (EVAL x | ZUNION | LMPOP) <-1..3> {<key>}").unspoiled(),
            Form("COMMAND <getkeys> SET <key> x [GET]").unspoiled(),
            Form("COMMAND <getkeys> SORT <key> [BY x] [STORE <key>]").unspoiled(),
            Form("COMMAND <getkeys> XREAD [COUNT 1] STREAMS <key> <key> 0 0").unspoiled(),
            Form("COMMAND LIST FILTERBY (ACLCAT (hash | SET | x) | PATTERN (z* | CONFIG\\|*) | MODULE x)",
                 unordered)
                .unspoiled(),
            Form("MEMORY USAGE <anykey> [SAMPLES <int>]", type_only).unspoiled(),
            {"SLOWLOG GET (0 | -2 | x)", type_only},
            {"LATENCY (LATEST | RESET [x] | HISTORY x | GRAPH x)"},
            Form("CLUSTER (INFO | SLOTS | KEYSLOT <key>) | READONLY | READWRITE | ASKING").unspoiled(),
        },
    .placeholders = {{"getkeys", "GETKEYS | GETKEYSANDFLAGS"}},
});

}  // namespace
}  // namespace aerie::test::differential
