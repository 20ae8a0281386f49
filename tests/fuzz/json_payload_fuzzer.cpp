#include <optional>
#include <string>

#include "store/types/json/cbor.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/store/types/json/documents.h"

using namespace aerie;
namespace json = store::json;

namespace {

// Nothing if it is refused.
std::optional<std::string> printed(const auto& read) try {
  return json::text_of(read().ref());
} catch (const json::Refusal&) {
  return std::nullopt;
}

void check(const auto& read_whole, const auto& read_in_pieces) {
  const std::optional<std::string> text = printed(read_whole);
  test::require(printed(read_in_pieces) == text);
  if (!text) return;
  const json::BuiltValue value = json::parse(*text);
  test::require(json::text_of(value.ref()) == *text);
  test::require(json::text_of(json::CborReader().finish(json::cbor_of(value.ref())).ref()) == *text);
}

}  // namespace

// The input is a payload's field, in either version. It is read alike whole and in pieces, and what is read
// comes back the same from both versions.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view field = test::as_text(data, size);
  const std::size_t piece_size = 1 + size % 23;
  check([&] { return json::CborReader().finish(field); },
        [&] { return json::read_in_pieces<json::CborReader>(field, piece_size); });
  check([&] { return json::parse(field); },
        [&] { return json::read_in_pieces<json::TextReader>(field, piece_size); });
  return 0;
}
