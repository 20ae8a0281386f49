#include "store/compression/strings.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>

#include "base/invariant.h"
#include "store/keyspace/frozen_string.h"

namespace aerie::store::compressed {
namespace {

struct Known {
  std::optional<zstd::Decompressor> decompressor;
  std::size_t references = 0;
};

// By number. The first stands for no dictionary.
std::array<Known, Dictionary::max_count> known{Known{zstd::Decompressor()}};
Totals all_totals;

Known& dictionary_of(std::string_view bytes) { return known[static_cast<std::uint8_t>(bytes.front())]; }

std::ptrdiff_t memory_of(const auto& part) { return static_cast<std::ptrdiff_t>(part.memory()); }

std::uint8_t add_decompressor(std::string_view dictionary) {
  const auto free = std::ranges::find_if(known, [](const Known& one) { return !one.decompressor; });
  invariant(free != known.end(), "a dictionary is made only if there is room");
  heap::count_foreign(memory_of(free->decompressor.emplace(dictionary)));
  ++all_totals.dictionaries;
  return static_cast<std::uint8_t>(free - known.begin());
}

}  // namespace

bool Dictionary::has_room() { return all_totals.dictionaries + 1 < max_count; }

void Dictionary::drop_unused() {
  for (Known& one : std::span(known).subspan(1)) {
    if (!one.decompressor || one.references > 0) continue;
    heap::count_foreign(-memory_of(*one.decompressor));
    one.decompressor.reset();
    --all_totals.dictionaries;
  }
}

Dictionary::Dictionary() : Dictionary(std::make_shared<zstd::Encoding>(zstd::Level::usual), 0) {}

Dictionary::Dictionary(const std::shared_ptr<const zstd::Encoding>& encoding)
    : Dictionary(encoding, add_decompressor(encoding->dictionary())) {
  heap::count_foreign(counted_bytes_ = memory_of(*encoding_));
}

Dictionary::Dictionary(const Dictionary& other, zstd::Level level)
    : Dictionary(std::make_shared<zstd::Encoding>(level, other.encoding_->dictionary()), other.number_) {}

Dictionary::Dictionary(std::shared_ptr<const zstd::Encoding> encoding, std::uint8_t number)
    : encoding_(std::move(encoding)), number_(number) {
  ++known[number].references;
}

Dictionary::~Dictionary() {
  --known[number_].references;
  heap::count_foreign(-counted_bytes_);
}

bool compress(Value& value, const Dictionary& dictionary, zstd::Compressor& compressor) {
  TextBuffer buffer;
  const std::string_view text = text_of(value, buffer);
  // A snapshot is halfway through it.
  if (FrozenString::of(text)) return false;
  // A HyperLogLog is read and changed where it lies.
  if (!text.starts_with("HYLL")) {
    const std::string_view frame = compressor.compress(text, *dictionary.encoding());
    // Reads of a plain string are cheaper, which is worth an eighth.
    const std::size_t to_beat = value.is_compressed() ? value.bytes().size() : text.size() - text.size() / 8;
    if (1 + frame.size() < to_beat) {
      value.assign_compressed(std::string(1, static_cast<char>(dictionary.number())).append(frame));
      return true;
    }
  }
  if (!value.is_compressed()) value.set_variant(true);
  return false;
}

void expand(Value& value) {
  TextBuffer buffer;
  value.assign(text_of(value, buffer));
}

[[gnu::noinline]] std::string_view text_of(std::string_view bytes, TextBuffer& buffer) {
  const std::span<char> text = buffer.room(text_size(bytes));
  const std::optional<zstd::Decompressor>& decompressor = dictionary_of(bytes).decompressor;
  invariant(decompressor.has_value(), "a dictionary outlives its strings");
  decompressor->decompress(bytes.substr(1), text);
  return {text.data(), text.size()};
}

void count_reference(std::string_view bytes, int change) noexcept {
  const auto times = static_cast<std::size_t>(change);
  dictionary_of(bytes).references += times;
  all_totals.strings += times;
  all_totals.text_bytes += times * text_size(bytes);
  all_totals.stored_bytes += times * bytes.size();
}

const Totals& totals() { return all_totals; }

}  // namespace aerie::store::compressed
