#include "tests/differential/family.h"

namespace aerie::test::differential {
namespace {

// AUTH is left out: in a pipeline, Redis sends no reply to one that fails.
const Registration access({
    .name = "access",
    .commands =
        {
            Form("ACL SETUSER <user> {<rule>}", 40).unspoiled(),
            {"ACL GETUSER <user>", 20},
            {"ACL DELUSER {<user>}2", 2},
            {"ACL (USERS | WHOAMI)", unordered},
            {"ACL GENPASS [<index> | 4096 | 4097]", type_only},
            // Bare, it also lists the categories of modules that the reference server lacks.
            Form("ACL CAT (hash | SORTEDSET | geo | nothing)", unordered).unspoiled(),
            Form("ACL DRYRUN <user> <request>", 60).unspoiled(),
        },
    .placeholders =
        {
            {"user", "ann | bob"},
            {"name", "a:1 | b:1 | c"},
            {"rule",
             "<permission> | <permission> | <permission> | <account> | \\(<permission>\\ <permission>\\)"},
            {"permission",
             "<sign><commands> | <kind><names> | allkeys | &* | resetkeys | resetchannels | allcommands"},
            {"sign", "+ | + | -"},
            {"commands",
             "get | set | del | sort | config | config\\|get | @read | @write | @all | @string | @pubsub"},
            {"kind", "~ | %R~ | %W~ | %RW~ | &"},
            {"names", "a:* | b:* | ?"},
            {"account",
             "on | off | nopass | resetpass | reset | clearselectors | >one | >two | \\<one | #abc | +@x | "
             "x"},
            {"request",
             "GET <name> | SET <name> v [GET] | (DEL | MGET) {<name>} | (RENAME | COPY | SINTERSTORE) <name> "
             "<name> | "
             "SORT <name> [STORE <name>] | CONFIG (GET x | RESETSTAT) | PUBLISH <name> v | "
             "(SUBSCRIBE | PSUBSCRIBE) (<name> | a:*) | EVAL x 1 <name> | GET | nothing"},
        },
    .joins_mixed = false,
});

}  // namespace
}  // namespace aerie::test::differential
