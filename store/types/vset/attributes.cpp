#include "store/types/vset/attributes.h"

#include <simdjson.h>

#include <algorithm>
#include <new>
#include <string>
#include <vector>

namespace aerie::store::vset {

namespace json = simdjson::ondemand;

class AttributeReader::State {
 public:
  explicit State(std::span<const std::string_view> names) : names_(names), fields_(names.size()) {}

  bool read(std::string_view text) {
    if (names_.empty()) return true;
    ++reads_;
    // simdjson reads past the end.
    padded_.assign(text).append(simdjson::SIMDJSON_PADDING, ' ');
    json::document document;
    const simdjson::error_code error =
        parser_.iterate(padded_.data(), text.size(), padded_.size()).get(document);
    if (error == simdjson::MEMALLOC) throw std::bad_alloc();
    json::object object;
    return !error && !document.get_object().get(object) && read_fields(object);
  }

  const Operand& field(std::size_t index) const { return fields_[index].value; }

 private:
  struct Field {
    Operand value;
    std::vector<Operand> items;
    std::size_t last_found_in = 0;
  };

  bool read_fields(json::object& object) {
    std::size_t missing = names_.size();
    for (auto member : object) {
      std::string_view name;
      if (member.unescaped_key().get(name)) return false;
      const auto wanted = std::lower_bound(names_.begin(), names_.end(), name);
      if (wanted == names_.end() || *wanted != name) continue;
      Field& field = fields_[static_cast<std::size_t>(wanted - names_.begin())];
      // Of two members with one name, the first counts.
      if (field.last_found_in == reads_) continue;
      field.last_found_in = reads_;
      json::value value;
      if (member.value().get(value) || !read_field(value, field)) return false;
      if (--missing == 0) return true;
    }
    return false;
  }

  static bool read_field(json::value& value, Field& field) {
    if (!read_shallow(value, field.value)) return false;
    if (field.value.kind != Operand::Kind::list) return true;
    field.items.clear();
    field.value = Operand::of(field.items);
    json::array array;
    if (value.get_array().get(array)) return false;
    for (auto next : array) {
      json::value item;
      if (next.get(item) || !read_shallow(item, field.items.emplace_back())) return false;
    }
    return true;
  }

  // It gives any array as an empty list. No operator looks into a list that is in another.
  static bool read_shallow(json::value& value, Operand& operand) {
    static const std::vector<Operand> unread;
    json::json_type type{};
    if (value.type().get(type)) return false;
    switch (type) {
      case json::json_type::number:
        operand = Operand::of(0.0);
        return !value.get_double().get(operand.number);
      case json::json_type::string:
        operand = Operand::of(std::string_view());
        return !value.get_string().get(operand.text);
      case json::json_type::boolean: {
        bool truth = false;
        if (value.get_bool().get(truth)) return false;
        operand = Operand::of(truth ? 1.0 : 0.0);
        return true;
      }
      case json::json_type::null: operand = {}; return true;
      case json::json_type::array: operand = Operand::of(unread); return true;
      default: return false;
    }
  }

  std::span<const std::string_view> names_;
  std::vector<Field> fields_;
  std::size_t reads_ = 0;
  std::string padded_;
  json::parser parser_;
};

AttributeReader::AttributeReader(std::span<const std::string_view> names)
    : state_(std::make_unique<State>(names)) {}

AttributeReader::~AttributeReader() = default;

bool AttributeReader::read(std::string_view text) { return state_->read(text); }

const Operand& AttributeReader::field(std::size_t index) const { return state_->field(index); }

}  // namespace aerie::store::vset
