#include <utility>
#include <vector>

#include "tests/differential/family.h"

// The sets stay small enough for both servers to find the true neighbours. What depends on the graph, or on
// the order of equally similar elements, is left out.
namespace aerie::test::differential {
namespace {

// Names, scores and attributes in the order of the names. RESP2 gives them flat, three to an element.
Reply by_name(const Reply& reply) {
  if (reply.type() == ReplyType::map) return reply.sorted_pairs();
  std::vector<Reply> rows;
  for (std::size_t index = 0; index < reply.size(); index += 3) {
    rows.push_back(reply[index]);
    rows.push_back(array(reply[index + 1], reply[index + 2]));
  }
  return Reply(std::move(rows)).sorted_pairs();
}

Reply only_scores(const Reply& reply) {
  std::vector<Reply> scores;
  for (std::size_t index = 1; index < reply.size(); index += 2) scores.push_back(reply[index]);
  return Reply(std::move(scores), reply.type());
}

Reply without_graph(const Reply& info) {
  if (!info.is_aggregate()) return info;
  std::vector<Reply> kept = info.elements();
  for (std::size_t index = 0; index < kept.size(); index += 2) {
    if (kept[index] == "max-level" || kept[index] == "vset-uid") kept[index + 1] = 0;
  }
  return Reply(std::move(kept), info.type());
}

constexpr double rounding = 1e-6;

const Registration vector_sets({
    .name = "vector_sets",
    .commands =
        {
            Form("VADD <key> <vector> <name> [SETATTR <attributes>] [EF <50..300>]", 30).unspoiled(),
            Form("VADD <key> <vector> <name> (NOQUANT | BIN) [SETATTR <attributes>]", 20).unspoiled(),
            Form("VADD <key> REDUCE 2 <vector> <name> [SETATTR <attributes>]", 10).unspoiled(),
            // Never to 3, a query's size: Redis would then take the query as already reduced.
            Form("VADD <key> [REDUCE (<-1..2> | 4)] <any-vector> <name> [{<add-option>}3]").unspoiled(),
            {"VREM <key> <name>", 15},
            {"DEL <key>", 1},
            {"VSETATTR <key> <name> (<attributes> | <attributes> | <empty>)"},
            {"(VCARD | VDIM) <key> | (VISMEMBER | VGETATTR) <key> <name> | VEMB <key> <name> [RAW]", 30},
            {"VINFO <key>", Comparison{without_graph}, 3},
            {"VLINKS <key> <name> [WITHSCORES]", type_only, 3},
            Form("VRANDMEMBER <key> [<-20..20> | 9223372036854775807 | x | 1 1]", shape, 5).unspoiled(),
            {"VRANGE <key> <bound> <bound> [<index>]"},
            Form("VSIM <key> <query> COUNT 99 WITHSCORES WITHATTRIBS TRUTH", {by_name, rounding}).unspoiled(),
            Form("VSIM <key> <query> WITHSCORES [COUNT <1..20>] [EPSILON 0.<1..9>0137] [NOTHREAD]",
                 {only_scores, rounding})
                .unspoiled(),
            Form("VSIM <key> <query> COUNT 99 TRUTH FILTER <filter>", unordered, 30).unspoiled(),
            {"VSIM <key> (ELE <name> | <any-vector>) [{<search-option>}3]", type_only},
        },
    .placeholders =
        {
            {"name", "n<0..11>"},
            {"number", "<-9..9>.<1..999>"},
            {"vector", "VALUES 3 <number> <number> <number>"},
            {"any-vector",
             "<vector> | VALUES <-1..3> <number> <number> | FP32 (AAAABBBB | abc) | VALUES 1 x"},
            {"query", "<vector> | ELE <name>"},
            {"add-option",
             "Q8 | bin | NOQUANT | M (16 | 8 | 3 | 4097) | EF (0 | 99 | x) | SETATTR 1 | other"},
            {"search-option",
             "TRUTH | WITHSCORES | (COUNT | EF | FILTER-EF | EPSILON) <-1..9> | FILTER (1 | 1+ | $1) | "
             "other"},
            {"bound", R"(- | + | - | + | \[<name> | \(<name> | \[ | <name>)"},
            {"attributes",
             R"(\{"a":<-3..3>,"b":<json>\} | \{"b":<json>,"c":<json>\} | \{"a":<json>\} | text)"},
            {"json",
             R"(<-3..3> | <0..3>.5 | "x" | "xy" | "2" | "" | true | false | null | \[1,"x",2\] | \{\})"},
            {"operand", R"(.a | .a | .b | .c | <0..3> | "x" | '2' | \[1,'x'\] | \(-1\))"},
            {"operator", R"(+ | * | / | % | ** | == | != | \< | \<= | \> | \>= | && | \|\|)"},
            {"filter", R"(<operand> | <operand><operator>null | )"
                       R"(!<operand><operator><operand> | \(<operand>\)in\(<operand>\) | )"
                       R"(<operand><operator><operand><operator><operand> | )"
                       R"(<operand><operator>\(<operand><operator><operand>\))"},
        },
    .inspections = {{"VRANGE <key> - +"}},
    // Redis cannot COPY a vector set.
    .shares_keys = false,
    .compares_events = true,
});

}  // namespace
}  // namespace aerie::test::differential
