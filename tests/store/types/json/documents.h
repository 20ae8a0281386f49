#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "store/keyspace/value.h"
#include "store/types/json/cbor.h"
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

inline std::string cbor_of(Ref value) {
  std::string bytes;
  for (CborWriter writer(value); !writer.done();) bytes += writer.write_some();
  return bytes;
}

// With a TextReader or a CborReader.
template <class Reader>
BuiltValue read_in_pieces(std::string_view bytes, std::size_t piece_size) {
  Reader reader;
  for (std::size_t at = 0; at < bytes.size(); at += piece_size) reader.read(bytes.substr(at, piece_size));
  return reader.finish();
}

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
