#include "store/types/json/shared_names.h"

#include "base/bytes.h"
#include "base/random.h"
#include "store/table/directory.h"

namespace aerie::store::json {

std::uint64_t hash_name(std::string_view name) {
  static const std::uint64_t seed = random_seed();
  return hash_bytes(name, seed);
}

std::optional<std::size_t> SharedNames::number_of(std::string_view name, std::uint64_t hash) {
  // A number takes as much room as a name of one byte.
  if (name.size() < 2 || name.size() > max_length) return std::nullopt;
  std::size_t slot = hash % slots_.size();
  for (; slots_[slot] != 0; slot = (slot + 1) % slots_.size()) {
    const std::size_t number = slots_[slot] - 1U;
    if (same_bytes((*this)[number], name)) return number;
  }
  if (size_ == capacity || !is_frequent(hash)) return std::nullopt;
  names_[size_].length = static_cast<std::uint8_t>(name.size());
  name.copy(names_[size_].bytes.data(), name.size());
  slots_[slot] = static_cast<std::uint16_t>(size_ + 1);
  return size_++;
}

bool SharedNames::is_frequent(std::uint64_t hash) {
  constexpr int min_sightings = 8;
  Candidate& candidate = candidates_[(hash >> 16) % candidates_.size()];
  const auto fingerprint = static_cast<std::uint16_t>(hash >> 48);
  if (candidate.fingerprint != fingerprint) candidate = {fingerprint, 0};
  return ++candidate.sightings >= min_sightings;
}

}  // namespace aerie::store::json
