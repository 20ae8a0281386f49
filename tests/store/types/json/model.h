#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "store/types/json/encoding.h"
#include "tests/support/random.h"

namespace aerie::store::json {

// A JSON value in plain containers.
struct Model {
  bool is_container() const { return kind == Kind::array || kind == Kind::object; }
  void print(std::string& out) const {
    if (!is_container()) {
      out += scalar;
      return;
    }
    out += kind == Kind::array ? '[' : '{';
    for (std::size_t index = 0; index < items.size(); ++index) {
      if (index > 0) out += ',';
      if (kind == Kind::object) out.append(1, '"').append(names[index]).append("\":");
      items[index].print(out);
    }
    out += kind == Kind::array ? ']' : '}';
  }
  std::string text() const {
    std::string out;
    print(out);
    return out;
  }

  Kind kind = Kind::null;
  std::string scalar = "null";
  std::vector<std::string> names;
  std::vector<Model> items;
};

// Makes values of sizes on both sides of each limit of packing.
class ModelMaker {
 public:
  explicit ModelMaker(test::Random& random) : random_(random) {}

  // Of about this many scalars.
  Model make(std::size_t size) {
    if (size <= 1) return scalar();
    Model model{random_.one_in(2) ? Kind::array : Kind::object};
    const std::size_t length = random_.one_in(2) ? size : 1 + random_.below(6);
    for (std::size_t index = 0; index < length; ++index) {
      if (model.kind == Kind::object)
        model.names.push_back(index < 4 ? "name" + std::to_string(index) : new_name());
      model.items.push_back(make(size / (length + 1)));
    }
    return model;
  }
  std::string new_name() {
    return std::string(random_.one_in(500) ? 3000 : 1, 'n') + std::to_string(++names_);
  }

 private:
  Model scalar() {
    const std::int64_t integer = static_cast<std::int64_t>(random_.next()) >> random_.below(64);
    switch (random_.below(8)) {
      case 0: return {};
      case 1: return {Kind::boolean, random_.one_in(2) ? "true" : "false"};
      case 2: return {Kind::number, std::to_string(integer % 100000) + ".37"};
      case 3: return {random_.one_in(2) ? Kind::array : Kind::object};
      case 4:
        return {Kind::string, '"' + std::string(random_.below(random_.one_in(30) ? 3000 : 20), 's') + '"'};
      default: return {Kind::number, std::to_string(integer)};
    }
  }

  test::Random& random_;
  int names_ = 0;
};

}  // namespace aerie::store::json
