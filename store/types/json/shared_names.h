#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace aerie::store::json {

// With a seed that clients cannot know.
std::uint64_t hash_name(std::string_view name);

// The member names that all documents refer to by number. A name gets one when it has been seen a few times
// lately, so that IDs which serve as names mostly do not. It keeps it for the life of the process, which
// spares counting references. Once the table is full, further names are spelled out in each object.
// The numbers are in no file and no reply.
class SharedNames {
 public:
  static constexpr std::size_t capacity = 4096;
  // See max_document_size.
  static constexpr std::size_t max_length = 22;

  std::string_view operator[](std::size_t number) const {
    return {names_[number].bytes.data(), names_[number].length};
  }
  // Counts as seeing the name.
  std::optional<std::size_t> number_of(std::string_view name, std::uint64_t hash);

 private:
  struct Name {
    std::uint8_t length;
    std::array<char, max_length> bytes;
  };
  struct Candidate {
    std::uint16_t fingerprint;
    std::uint16_t sightings;
  };

  bool is_frequent(std::uint64_t hash);

  std::array<Name, capacity> names_{};
  // Open addressing. A slot holds a number plus one, or 0.
  std::array<std::uint16_t, 2 * capacity> slots_{};
  std::array<Candidate, capacity> candidates_{};
  std::size_t size_ = 0;
};

// Like the heap, it is one for the process.
inline constinit SharedNames shared_names;

}  // namespace aerie::store::json
