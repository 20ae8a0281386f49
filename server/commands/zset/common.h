#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "server/engine/call.h"
#include "store/types/zset/sorted_set.h"

// What the files of sorted-set and geo commands share.
namespace aerie {

// An array of members. With scores it is flat in RESP2, and made of pairs in RESP3.
class ScoredArray {
 public:
  ScoredArray(ReplyWriter& reply, std::size_t count, bool with_scores)
      : reply_(reply), with_scores_(with_scores) {
    reply.array(with_scores && !reply.resp3() ? 2 * count : count);
  }

  // False once there is no point in going on.
  bool operator()(const store::Scored& item) const {
    if (with_scores_ && reply_.resp3()) reply_.array(2);
    reply_.bulk(item.member);
    if (with_scores_) reply_.real(item.score);
    return !reply_.abandoned();
  }

 private:
  ReplyWriter& reply_;
  bool with_scores_;
};

// Applies `rules` to each item, as ZADD does, and notes the change.
struct ScoreUpdates {
  ScoreUpdates(Write<store::SortedSet>& key, std::span<const store::Scored> items, store::ScoreRules rules);

  std::int64_t added = 0;
  std::int64_t moved = 0;
  store::ScoreResult last{store::ScoreOutcome::refused, 0};
};

// Replaces the key by distinct members in ascending order, which may be its own, and replies with their
// number.
void store_sorted_set(Call& call, std::string_view key, std::span<const store::Scored> items, Event event);

// Rows' `prefetch`, for commands that...
// ...look up the members that follow the key,
bool prefetch_member_scores(const store::Value& value, Arguments arguments, int round);
// ...also find their places in the order,
bool prefetch_member_ranks(const store::Value& value, Arguments arguments, int round);
// ...end in pairs of a score and a member,
bool prefetch_zadd(const store::Value& value, Arguments arguments, int round);
bool prefetch_zincrby(const store::Value& value, Arguments arguments, int round);
// ...or read members from a score onwards.
bool prefetch_zrange(const store::Value& value, Arguments arguments, int round);
bool prefetch_zrangebyscore(const store::Value& value, Arguments arguments, int round);
bool prefetch_zrevrangebyscore(const store::Value& value, Arguments arguments, int round);

}  // namespace aerie
