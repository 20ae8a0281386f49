#include <optional>
#include <string>

#include "store/types/json/cbor.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/store/types/json/documents.h"

using namespace aerie;
namespace json = store::json;

namespace {

template <class Reader>
std::optional<json::BuiltValue> read_all(std::string_view bytes) try {
  Reader reader(bytes);
  while (true) {
    if (std::optional<json::BuiltValue> value = reader.read_some()) return value;
  }
} catch (const json::Refusal&) {
  return std::nullopt;
}

void check_round_trips(const std::optional<json::BuiltValue>& value) {
  if (!value) return;
  const std::string text = json::text_of(value->ref());
  test::require(json::text_of(json::parse(text).ref()) == text);
  std::string cbor;
  for (json::CborWriter writer(value->ref()); !writer.done();) cbor += writer.write_some();
  test::require(json::text_of(read_all<json::CborReader>(cbor).value().ref()) == text);
}

}  // namespace

// The input is a payload's field, in either version. What is read comes back the same from both.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  check_round_trips(read_all<json::CborReader>(test::as_text(data, size)));
  check_round_trips(read_all<json::TextReader>(test::as_text(data, size)));
  return 0;
}
