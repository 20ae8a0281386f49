#include "server/commands/zset/common.h"

#include "store/types/zset/events.h"

namespace aerie {

using store::ScoreOutcome;
using store::SortedSet;

ScoreUpdates::ScoreUpdates(Write<SortedSet>& key, std::span<const store::Scored> items,
                           store::ScoreRules rules) {
  if (!key && rules.only_existing) return;
  SortedSet set = key.create();
  if (items.size() > 1) set.reserve(items.size());
  for (const store::Scored& item : items) {
    last = set.update(item.member, item.score, rules);
    added += last.outcome == ScoreOutcome::added;
    moved += last.outcome == ScoreOutcome::moved;
  }
  if (added + moved > 0) key.changed(rules.increments ? events::zincr : events::zadd, added + moved);
}

void store_sorted_set(Call& call, std::string_view key, std::span<const store::Scored> items, Event event) {
  auto result = call.draft<SortedSet>();
  result->assign(items);
  call.write(key).store_result(result.finish(), event);
  call.reply.integer(std::ssize(items));
}

}  // namespace aerie
