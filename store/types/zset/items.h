#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

// The terms in which the parts of a sorted set speak. No score is ever NaN.
namespace aerie::store {

struct Scored {
  std::string_view member;
  double score = 0;

  // A sorted set's order: by score, then by the member's bytes.
  friend bool operator<(const Scored& a, const Scored& b) {
    return a.score < b.score || (a.score == b.score && a.member < b.member);
  }
  friend bool operator==(const Scored&, const Scored&) = default;
};

struct Ranked {
  std::size_t rank;
  double score;
};

// A run of neighbours in ascending order.
struct Ranks {
  std::size_t first = 0;
  std::size_t count = 0;
};

// A place in the order: just before all members with this score, or just after them.
struct ScoreCut {
  double score;
  bool is_after = false;

  bool follows(const Scored& item) const { return is_after ? item.score <= score : item.score < score; }
};

// The same by bytes, which means something only while all scores are equal. With no member it is before, or
// after, everything.
struct LexCut {
  std::optional<std::string_view> member;
  bool is_after = false;

  bool follows(const Scored& item) const {
    if (!member) return is_after;
    return is_after ? item.member <= *member : item.member < *member;
  }
};

enum class ScoreOutcome : std::uint8_t { added, moved, same, refused, not_a_number };

struct ScoreResult {
  ScoreOutcome outcome;
  double score;
};

// ZADD's options.
struct ScoreRules {
  bool only_new = false;
  bool only_existing = false;
  bool only_greater = false;
  bool only_less = false;
  bool increments = false;

  // What is to become of a member that has the score `old`, or is missing.
  ScoreResult judge(std::optional<double> old, double score) const {
    if (!old) return {only_existing ? ScoreOutcome::refused : ScoreOutcome::added, score};
    if (only_new) return {ScoreOutcome::refused, score};
    if (increments) score += *old;
    if (__builtin_isnan(score)) return {ScoreOutcome::not_a_number, score};
    if ((only_greater && score <= *old) || (only_less && score >= *old))
      return {ScoreOutcome::refused, score};
    return {score == *old ? ScoreOutcome::same : ScoreOutcome::moved, score};
  }
};

}  // namespace aerie::store
