#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "store/types/json/limits.h"

namespace aerie::store::json {

// The regular expressions of one search, each compiled when it is first needed.
class Patterns {
 public:
  Patterns();
  ~Patterns();

  // Whether any part of the text matches. As in RedisJSON, an invalid pattern matches nothing.
  bool matches(std::string_view text, std::string_view pattern, Budget& budget);

 private:
  struct Compiled;

  std::map<std::string, std::unique_ptr<Compiled>, std::less<>> compiled_;
};

}  // namespace aerie::store::json
