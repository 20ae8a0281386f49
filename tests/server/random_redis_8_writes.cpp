// RandomWrites' part for the types that came with Redis 8.
#include "tests/server/random_writes.h"

namespace aerie::test {

using std::to_string;
using Words = RandomWrites::Words;

std::vector<Words> RandomWrites::recipe_of_redis_8_type(const std::string& type) {
  const auto with_items = [&](Words words) {
    for (std::size_t index = 0; index < items_; ++index) words.push_back(item(index));
    return words;
  };
  if (type == "array") return {with_items({"ARINSERT", type}), {"ARSET", type, "1000000000000", "far"}};
  if (type == "bloom")
    return {{"BF.RESERVE", type, "1e-30", to_string(items_ * 3)}, with_items({"BF.MADD", type})};
  if (type == "cuckoo")
    return {{"CF.RESERVE", type, to_string(items_ * 50)}, with_items({"CF.INSERT", type, "ITEMS"})};
  if (type == "cms") return {{"CMS.INITBYDIM", type, to_string(items_ * 4), "4"}};
  if (type == "topk")
    return {{"TOPK.RESERVE", type, "20", to_string(items_ * 2), "4", "0.9"}, with_items({"TOPK.ADD", type})};
  if (type == "tdigest") return {{"TDIGEST.CREATE", type}, {"TDIGEST.ADD", type, "1", "2", "3"}};
  std::vector<Words> recipe;
  if (type == "json") {
    recipe.push_back({"JSON.SET", type, "$", R"({"list":[],"map":{}})"});
    for (std::size_t index = 0; index < items_ / 2; ++index) {
      recipe.push_back({"JSON.ARRAPPEND", type, "$.list", any_json()});
      recipe.push_back({"JSON.SET", type, "$.map.m" + to_string(index), any_json()});
    }
    return recipe;
  }
  // An element has a hundred bytes of links too.
  for (std::size_t index = 0; index < items_ / 4; ++index) recipe.push_back(add_vector(item(index)));
  return recipe;
}

Words RandomWrites::in_redis_8_type(const std::string& type) {
  if (type == "array") return in_array();
  if (type == "json") return in_json();
  if (type == "vset") return in_vector_set();
  if (type == "bloom") return {"BF.MADD", type, any_item(), random_.bytes(8)};
  if (type == "cuckoo") return {random_.pick(std::array{"CF.ADD", "CF.ADDNX", "CF.DEL"}), type, any_item()};
  if (type == "cms") return {"CMS.INCRBY", type, any_item(), number(100)};
  if (type == "topk") return {"TOPK.INCRBY", type, any_item(), to_string(1 + random_.below(20))};
  // A query compresses, which changes later answers.
  if (random_.one_in(10)) return {"TDIGEST.QUANTILE", type, "0.5"};
  return {"TDIGEST.ADD", type, number(100'000), number(100)};
}

Words RandomWrites::in_array() {
  const std::size_t index = random_.below(random_.one_in(5) ? 1'000'000'000 : items_);
  switch (random_.below(6)) {
    case 0: return {"ARDEL", "array", to_string(index), number(items_)};
    case 1: return {"ARDELRANGE", "array", to_string(index), to_string(index + any_count())};
    case 2: return {"ARINSERT", "array", any_item(), number(1000)};
    case 3: return {"ARSEEK", "array", to_string(index)};
    default: return {"ARSET", "array", to_string(index), any_item(), number(1000), "0.5"};
  }
}

std::string RandomWrites::any_json() { return R"({"n":)" + number(1000) + R"(,"s":")" + any_item() + "\"}"; }

Words RandomWrites::in_json() {
  const std::string index = number(items_ / 2);
  const std::string path = random_.one_in(2) ? "$.list[" + index + "]" : "$.map.m" + index;
  switch (random_.below(8)) {
    case 0: return {"JSON.DEL", "json", path};
    case 1: return {"JSON.NUMINCRBY", "json", random_.one_in(30) ? "$..n" : path + ".n", "1"};
    case 2: return {"JSON.STRAPPEND", "json", path + ".s", R"("more")"};
    case 3: return {"JSON.ARRINSERT", "json", "$.list", index, any_json()};
    case 4: return {"JSON.ARRPOP", "json", "$.list", index};
    case 5: return {"JSON.MERGE", "json", path, R"({"s":null,"new":[1.5]})"};
    default: return {"JSON.SET", "json", path, any_json()};
  }
}

Words RandomWrites::add_vector(const std::string& name) {
  return {"VADD", "vset", "VALUES", "3", number(100), number(100), number(100), name, "EF", "8", "M", "4"};
}

Words RandomWrites::in_vector_set() {
  const std::string name = item(random_.below(items_ / 3));
  switch (random_.below(4)) {
    case 0: return {"VREM", "vset", name};
    case 1: return {"VSETATTR", "vset", name, random_.one_in(4) ? "" : any_json()};
    default: return add_vector(name);
  }
}

}  // namespace aerie::test
