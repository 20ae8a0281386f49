#include "tests/differential/family.h"

namespace aerie::test::differential {
namespace {

// The rest describes each server's own structure.
Reply size_and_cursor(const Reply& info) {
  return array(info.size(), info.field("count"), info.field("len"), info.field("next-insert-index"));
}

const Registration arrays({
    .name = "arrays",
    .commands =
        {
            {"ARSET <key> <at> {<item>}", 30},
            {"ARSET <key> <0..400> {<item>}200", 5},
            {"ARMSET <key> {<at> <item>}", 20},
            {"ARINSERT <key> {<item>}", 20},
            {"ARRING <key> (8 | 8 | <1..12> | <1..600> | <index>) {<item>}8", 20},
            {"ARSEEK <key> <at>"},
            {"ARDEL <key> {<at>}", 15},
            {"ARDELRANGE <key> {<at> <at>}2"},
            {"ARGET <key> <at> | ARMGET <key> {<at>}", 20},
            {"(ARLEN | ARCOUNT | ARNEXT) <key>"},
            Form("ARGETRANGE <key> (<0..20> <0..20> | <0..500> <0..500> | <high> <high> | <0..9> (<high> | "
                 "-1))")
                .unspoiled(),
            {"ARSCAN <key> <at> <at> [LIMIT <index>]"},
            {"ARLASTITEMS <key> (<index> | <0..500> | <int>) [REV]", 20},
            {"AROP <key> <at> <at> (SUM | MIN | max | AND | OR | XOR | USED | MATCH <item>)", 30},
            {"ARGREP <key> <bound> <bound> {<predicate> [<option>]}3", 30},
            {"ARINFO <key> [FULL]", {.normalize = size_and_cursor}},
            {"ARINFO <key> [FULL]", shape},
        },
    .placeholders =
        {
            {"item",
             "<-3..9> | <-99..99>.<0..999> | <member> | <value> | <float> | <int> | (Item | item)<0..9>"},
            {"at", "<0..12> | <0..12> | <0..12> | <0..500> | <0..99999> | (<high> | <int> | 00<0..9>)"},
            {"high", "1844674407370955161<0..6>"},
            {"bound", "- | + | <at>"},
            {"predicate", "(EXACT | MATCH) <item> | MATCH (TEM | <0..9>) | GLOB <pattern> | RE <regex>"},
            {"regex", "^item | <0..9>$ | ^-?<0..9>+.<0..9> | I.*<0..9> | \\(<0..9> | <empty>"},
            {"option", "AND | OR | NOCASE | WITHVALUES | LIMIT <index>"},
        },
    .inspections = {"ARSCAN <key> 0 18446744073709551614", "ARNEXT <key>"},
    .compares_events = true,
});

}  // namespace
}  // namespace aerie::test::differential
