#include <string>

#include "store/types/json/containers.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/store/types/json/documents.h"

using namespace aerie;
namespace json = store::json;

namespace {

const std::string& sample() {
  static const std::string text = R"({"a":[1,2.5,"x",null,true,{"a":{"b":[[]]}}],"b":"^x","c":)" +
                                  json::array_text(130, [](int index) { return std::to_string(index); }) +
                                  "}";
  return text;
}

}  // namespace

// The input is a path. Each match lies where its location says, and all can be removed.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  const json::Path path(test::as_text(data, size));
  const store::OwnedValue value = json::make_document(sample());
  const auto& document = value.object<json::Document>();
  json::Budget budget(0);
  json::Matches matches(document.root(), path.steps(), budget, json::Matches::Purpose::write);
  matches.keep_outermost();
  json::Revision revision(document);
  for (const json::Match& match : matches) {
    json::Ref found = document.root();
    for (const std::uint32_t slot : matches.location_of(match)) found = json::slot_at(found, slot);
    test::require(found.data() == match.value.data());
    if (!path.is_root()) revision.remove(matches.location_of(match));
  }
  test::require(json::text_of(value) == sample());
  test::require(json::are_equal(revision.root(), document.root()) == (matches.empty() || path.is_root()));
  return 0;
} catch (const json::Refusal&) {
  return 0;
}
