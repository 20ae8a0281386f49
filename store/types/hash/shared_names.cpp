#include "store/types/hash/shared_names.h"

#include <bit>
#include <string>
#include <unordered_map>

#include "base/random.h"
#include "store/memory/heap.h"
#include "store/memory/tidying.h"
#include "store/table/directory.h"

namespace aerie::store::shared_names {
namespace {

struct NameHash {
  using is_transparent = void;
  std::size_t operator()(std::string_view name) const { return hash_bytes(name, seed); }
  std::uint64_t seed = random_seed();
};

std::unordered_map<std::string, Number, NameHash, std::equal_to<>> numbers;
std::array<std::size_t, max_count> references;
// A bit for each number that has references.
std::array<std::uint64_t, max_count / 64> taken;
std::size_t taken_count = 0;

// A name that is not shared yet. A load brings hashes in no order, so a name's count must outlast tens of
// thousands of others.
struct Candidate {
  std::uint16_t tag : 13;
  std::uint16_t count : 3;
};
using CandidateSet = std::array<Candidate, 8>;
std::array<CandidateSet, max_count> candidates;
std::size_t replacements = 0;

Candidate& candidate_for(std::string_view name) {
  constexpr std::size_t replacements_per_ageing = 17;
  const std::uint64_t hash = numbers.hash_function()(name);
  CandidateSet& set = candidates[hash % candidates.size()];
  const auto tag = static_cast<std::uint16_t>(hash >> 51);
  Candidate* rarest = set.data();
  for (Candidate& candidate : set) {
    if (candidate.count > 0 && candidate.tag == tag) return candidate;
    if (candidate.count < rarest->count) rarest = &candidate;
  }
  // Or names that have stopped coming would hold their places for good.
  if (rarest->count > 0 && ++replacements % replacements_per_ageing == 0) {
    for (Candidate& candidate : set) --candidate.count;
  }
  return *rarest = {tag, 0};
}

// True at its eighth time.
bool recurs(std::string_view name) {
  constexpr std::uint16_t max_sightings = 7;
  Candidate& candidate = candidate_for(name);
  const bool is_enough = candidate.count == max_sightings;
  candidate.count = is_enough ? 0 : candidate.count + 1;
  return is_enough;
}

Number add(std::string_view name) {
  std::size_t word = 0;
  while (taken[word] == ~std::uint64_t{0}) ++word;
  const auto number = static_cast<Number>(64 * word + static_cast<std::size_t>(std::countr_one(taken[word])));
  const std::string& kept = numbers.emplace(name, number).first->first;
  if (!names[number].empty()) numbers.erase(numbers.find(names[number]));
  names[number] = kept;
  return number;
}

}  // namespace

std::optional<Number> share(std::string_view name) noexcept {
  if (name.empty() || name.size() > max_length) return std::nullopt;
  std::optional<Number> number;
  if (const auto known = numbers.find(name); known != numbers.end()) {
    number = known->second;
  } else if (taken_count < max_count && recurs(name)) {
    if_memory_allows([&] { number = add(name); });
  }
  if (number) count_reference(*number, 1);
  return number;
}

void count_reference(Number number, int change) noexcept {
  const bool was_taken = references[number] > 0;
  references[number] += static_cast<std::size_t>(change);
  if (was_taken && references[number] > 0) [[likely]]
    return;
  constexpr std::ptrdiff_t overhead = 96;
  taken[number / 64] ^= std::uint64_t{1} << number % 64;
  taken_count += static_cast<std::size_t>(change);
  heap::count_foreign(change * (std::ssize(names[number]) + overhead));
}

}  // namespace aerie::store::shared_names
