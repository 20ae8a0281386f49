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

// Of the names that fall on it, the one that comes most often.
struct Candidate {
  std::uint8_t tag;
  std::uint8_t lead;
};
std::array<Candidate, 8192> candidates;

bool recurs(std::string_view name) {
  constexpr std::uint8_t lead_to_join = 8;
  const std::uint64_t hash = numbers.hash_function()(name);
  Candidate& candidate = candidates[hash % candidates.size()];
  const auto tag = static_cast<std::uint8_t>(hash >> 56);
  if (candidate.lead == 0) candidate.tag = tag;
  candidate.lead += candidate.tag == tag ? 1 : -1;
  if (candidate.lead < lead_to_join) return false;
  candidate.lead = 0;
  return true;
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
