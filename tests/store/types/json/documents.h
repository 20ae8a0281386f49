#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "store/keyspace/value.h"
#include "store/types/json/document.h"
#include "store/types/json/printer.h"
#include "store/types/json/text_reader.h"

namespace aerie::store::json {

inline std::string text_of(Ref value) {
  Budget budget = Budget::unlimited();
  Printer printer(budget);
  printer.value(value);
  return std::string(printer.text());
}
inline std::string text_of(const Value& value) { return text_of(value.object<Document>().root()); }

inline OwnedValue make_document(std::string_view text) {
  OwnedValue value(Type::json);
  Revision revision;
  revision.replace_root(parse(text).fragment);
  value.object<Document>().commit(std::move(revision));
  return value;
}

// A JSON array of what element(index) gives.
template <class Element>
std::string array_text(int count, Element element) {
  std::string text = "[";
  for (int index = 0; index < count; ++index) text += (index > 0 ? "," : "") + element(index);
  return text + "]";
}

}  // namespace aerie::store::json
