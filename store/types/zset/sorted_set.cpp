#include "store/types/zset/sorted_set.h"

#include <memory>
#include <utility>
#include <vector>

#include "store/containers/sample.h"
#include "store/types/zset/large.h"
#include "store/types/zset/packed.h"

namespace aerie::store {
namespace {

template <class Form, class Cut>
Ranks ranks_between(const Form& form, const Cut& from, const Cut& to) {
  const std::size_t first = form.count_before(from);
  return {first, std::max(form.count_before(to), first) - first};
}

}  // namespace

template <class Act>
auto SortedSet::with_form(Act act) const {
  if (!is_packed()) return act(value_.object<LargeSortedSet>());
  PackedSortedSet packed(value_);
  return act(packed);
}

std::size_t SortedSet::size() const {
  return with_form([](auto& form) { return form.size(); });
}

std::optional<double> SortedSet::score(std::string_view member) const {
  return with_form([&](auto& form) { return form.score(member); });
}

std::optional<Ranked> SortedSet::rank(std::string_view member) const {
  return with_form([&](auto& form) { return form.rank(member); });
}

Ranks SortedSet::between(ScoreCut from, ScoreCut to) const {
  return with_form([&](auto& form) { return ranks_between(form, from, to); });
}

Ranks SortedSet::between(const LexCut& from, const LexCut& to) const {
  return with_form([&](auto& form) { return ranks_between(form, from, to); });
}

void SortedSet::read(std::size_t first, std::span<Scored> items, Digits* digits) const {
  if (is_packed()) return PackedSortedSet(value_).read(first, items, digits);
  value_.object<LargeSortedSet>().read(first, items);
}

Scored SortedSet::at(std::size_t rank, Digits& digits) const {
  Scored item;
  read(rank, {&item, 1}, &digits);
  return item;
}

std::uint64_t SortedSet::scan(std::uint64_t cursor, const std::function<void(const Scored&)>& visit) const {
  if (is_packed()) {
    for_each(std::cref(visit));
    return 0;
  }
  return value_.object<LargeSortedSet>().table().scan(cursor, [&](const MemberNode& node) {
    visit({node.key(), node.score()});
  });
}

void SortedSet::draw(const Sample& sample, Random& random,
                     const std::function<bool(const Scored&)>& visit) const {
  if (is_packed()) {
    std::vector<Scored> items(size());
    std::vector<Digits> digits(size());
    read(0, items, digits.data());
    return sample.draw(items.size(), random, [&](std::size_t rank) { return visit(items[rank]); });
  }
  sample.draw(value_.object<LargeSortedSet>().table(), random, [&](const MemberNode& node) {
    return visit({node.key(), node.score()});
  });
}

ScoreResult SortedSet::update(std::string_view member, double score, ScoreRules rules) {
  if (is_packed()) {
    PackedSortedSet packed(value_);
    const ScoreResult result = rules.judge(packed.score(member), score);
    if (result.outcome == ScoreOutcome::moved) packed.move({member, result.score});
    if (result.outcome != ScoreOutcome::added) return result;
    if (fits_packed(packed.size() + 1, member.size())) {
      packed.add({member, result.score});
      return result;
    }
    unpack();
  }
  return value_.object<LargeSortedSet>().update(member, score, rules);
}

void SortedSet::reserve(std::size_t count) {
  if (is_packed() && !fits_packed(count, 0)) unpack();
}

void SortedSet::assign(std::span<const Scored> items) {
  const auto fits = [&](const Scored& item) { return fits_packed(items.size(), item.member.size()); };
  if (is_packed() && std::ranges::all_of(items, fits)) return PackedSortedSet(value_).assign(items);
  auto large = std::make_unique<LargeSortedSet>();
  for (const Scored& item : items) large->update(item.member, item.score, {});
  value_.assign(std::move(large));
}

bool SortedSet::erase(std::string_view member) {
  return with_form([&](auto& form) { return form.erase(member); });
}

void SortedSet::erase(Ranks ranks) {
  // Given up whole, a big set is freed in slices.
  if (ranks.count == size()) return value_.assign(std::string_view());
  with_form([&](auto& form) { form.erase(ranks); });
}

bool SortedSet::fits_packed(std::size_t count, std::size_t longest_member) const {
  return count <= std::min(limits_.zset_max_listpack_entries, PackedSortedSet::max_size) &&
         longest_member <= limits_.zset_max_listpack_value;
}

void SortedSet::unpack() {
  auto large = std::make_unique<LargeSortedSet>();
  for_each([&](const Scored& item) { large->update(item.member, item.score, {}); });
  value_.assign(std::move(large));
}

}  // namespace aerie::store
