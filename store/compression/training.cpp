#include "store/compression/training.h"

#define ZDICT_STATIC_LINKING_ONLY
#include <zdict.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "store/memory/upkeep.h"

namespace aerie::store::zstd {

// malloc would keep the pages.
Samples::~Samples() { heap::drop_pages(std::as_writable_bytes(std::span(for_training_.bytes))); }

void Samples::add(std::string_view text) {
  constexpr std::size_t longest = 4096;
  constexpr std::size_t trained_per_judged = 15;
  Texts& texts = for_training_.sizes.size() > trained_per_judged * for_judging_.sizes.size() ? for_judging_
                                                                                             : for_training_;
  // Growing by steps would leave the earlier ones resident in malloc's heap.
  if (texts.bytes.empty() && &texts == &for_training_) texts.bytes.reserve(max_bytes + longest);
  texts.sizes.reserve(std::bit_ceil(texts.sizes.size() + 1));
  texts.bytes.append(text.substr(0, longest));
  texts.sizes.push_back(std::min(text.size(), longest));
}

std::size_t Samples::Texts::compressed_size(const Encoding& encoding) const {
  Compressor compressor;
  std::size_t total = 0;
  std::string_view rest = bytes;
  for (const std::size_t size : sizes) {
    total += std::min(size, compressor.compress(rest.substr(0, size), encoding).size());
    rest.remove_prefix(size);
  }
  return total;
}

std::shared_ptr<const Encoding> Samples::train(const Encoding& current) const {
  constexpr std::size_t sample_bytes_per_byte = 20;
  std::string dictionary(bytes() / sample_bytes_per_byte, '\0');
  // The library's own search for these takes five times as long, and megabytes that malloc then keeps, to
  // gain 1%.
  constexpr ZDICT_fastCover_params_t parameters{.k = 500, .d = 8, .f = 17};
  const std::size_t size = ZDICT_trainFromBuffer_fastCover(
      dictionary.data(), dictionary.size(), for_training_.bytes.data(), for_training_.sizes.data(),
      static_cast<unsigned>(for_training_.sizes.size()), parameters);
  // The samples are too few, or have nothing in common.
  if (ZDICT_isError(size)) return nullptr;
  dictionary.resize(size);
  auto trained = std::make_shared<const Encoding>(Level::usual, std::move(dictionary));
  const std::size_t to_beat = for_judging_.compressed_size(current);
  return for_judging_.compressed_size(*trained) < to_beat - to_beat / 20 ? trained : nullptr;
}

}  // namespace aerie::store::zstd
