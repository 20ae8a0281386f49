// The memory that sorted-set commands will need, asked for in the order in which one miss leads to the next.
#include <algorithm>
#include <cstdint>
#include <optional>

#include "server/commands/common/handler.h"
#include "server/commands/zset/common.h"
#include "store/types/zset/large.h"

namespace aerie {
namespace {

using store::LargeSortedSet;
using store::MemberNode;

// More would push the rest of the batch out of the cache.
constexpr std::size_t max_members = 4;
constexpr std::int64_t longest_run = 16;

enum Round : std::uint8_t { object_round, bucket_round, node_round, branch_round, leaf_round };

// Asks for the value itself in the first round, and leaves the others to in_set(set).
template <class InSet>
bool prefetch_with(const store::Value& value, Arguments arguments, int round, InSet in_set) {
  if (round != object_round) return in_set(value.object<LargeSortedSet>());
  if (value.type() != store::Type::zset) return false;
  if (!value.is_object()) return prefetch_packed(value, arguments, round);
  aerie::prefetch(value.entry().object(), sizeof(LargeSortedSet));
  return true;
}

void approach_leaf(const LargeSortedSet& set, double score, int round) {
  if (round == branch_round) {
    set.tree().prefetch_branch(score);
  } else {
    set.tree().prefetch_leaf(score);
  }
}

// Gives the member, if it is there, once it has arrived.
const MemberNode* approach(const LargeSortedSet& set, std::string_view member, int round) {
  const std::uint64_t hash = set.table().hash(member);
  if (round == bucket_round) set.table().prefetch_bucket(hash);
  if (round == node_round) set.table().prefetch_node(hash);
  if (round < branch_round) return nullptr;
  const MemberNode* node = set.table().find(member, hash);
  if (node) approach_leaf(set, node->score(), round);
  return node;
}

bool prefetch_members(const store::Value& value, Arguments arguments, int round, Round last_round) {
  return prefetch_with(value, arguments, round, [&](const LargeSortedSet& set) {
    for (const std::string_view member : arguments.subspan(2, std::min(arguments.size() - 2, max_members))) {
      approach(set, member, round);
    }
    return round < last_round;
  });
}

bool prefetch_run(const LargeSortedSet& set, Arguments arguments, int round, bool descending) {
  const std::string_view start = arguments[2];
  const std::optional<double> score = parse_double(start.substr(start.starts_with('(') ? 1 : 0));
  if (!score) return false;
  if (round == 1) {
    set.tree().prefetch_leaf(*score);
    return true;
  }
  std::int64_t count = longest_run;
  for (std::size_t at = 4; at + 2 < arguments.size(); ++at) {
    if (is_keyword(arguments[at], "limit")) count = parse_integer(arguments[at + 2]).value_or(0);
  }
  if (count < 0 || count > longest_run) count = longest_run;
  return set.tree().prefetch_run(*score, static_cast<std::size_t>(count), descending, round > 2);
}

bool has_option(Arguments arguments, std::string_view option) {
  return std::ranges::any_of(arguments.subspan(4),
                             [&](std::string_view word) { return is_keyword(word, option); });
}

}  // namespace

bool prefetch_member_scores(const store::Value& value, Arguments arguments, int round) {
  return prefetch_members(value, arguments, round, node_round);
}

bool prefetch_member_ranks(const store::Value& value, Arguments arguments, int round) {
  return prefetch_members(value, arguments, round, leaf_round);
}

bool prefetch_zadd(const store::Value& value, Arguments arguments, int round) {
  return prefetch_with(value, arguments, round, [&](const LargeSortedSet& set) {
    // From the end, where the pairs are whatever the options.
    for (std::size_t end = arguments.size(), left = max_members; end >= 4 && left > 0; end -= 2, --left) {
      approach(set, arguments[end - 1], round);
      if (round == leaf_round) continue;
      const std::optional<double> score = parse_double(arguments[end - 2]);
      if (!score) continue;
      // The new score is known from the start, so its rounds come two before those of the old one.
      if (round == branch_round) {
        set.tree().prefetch_ties(*score);
      } else {
        approach_leaf(set, *score, round + 2);
      }
    }
    return round < leaf_round;
  });
}

bool prefetch_zincrby(const store::Value& value, Arguments arguments, int round) {
  return prefetch_with(value, arguments, round, [&](const LargeSortedSet& set) {
    if (const MemberNode* node = approach(set, arguments[3], round)) {
      approach_leaf(set, node->score() + parse_double(arguments[2]).value_or(0), round);
    }
    return round < leaf_round;
  });
}

bool prefetch_zrange(const store::Value& value, Arguments arguments, int round) {
  return prefetch_with(value, arguments, round, [&](const LargeSortedSet& set) {
    return has_option(arguments, "byscore") &&
           prefetch_run(set, arguments, round, has_option(arguments, "rev"));
  });
}

bool prefetch_zrangebyscore(const store::Value& value, Arguments arguments, int round) {
  return prefetch_with(value, arguments, round,
                       [&](const LargeSortedSet& set) { return prefetch_run(set, arguments, round, false); });
}

bool prefetch_zrevrangebyscore(const store::Value& value, Arguments arguments, int round) {
  return prefetch_with(value, arguments, round,
                       [&](const LargeSortedSet& set) { return prefetch_run(set, arguments, round, true); });
}

}  // namespace aerie
