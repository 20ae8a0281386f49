#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "store/types/json/limits.h"

namespace re2 {
class RE2;
}

namespace aerie::store::json {

// The regular expressions of one search, each compiled when it is first needed.
class Patterns {
 public:
  Patterns();
  ~Patterns();

  // Whether any part of the text matches. As in RedisJSON, an invalid pattern matches nothing.
  bool matches(std::string_view text, std::string_view pattern, Budget& budget);

 private:
  const re2::RE2& compiled(std::string_view pattern, Budget& budget);

  std::map<std::string, std::unique_ptr<re2::RE2>, std::less<>> compiled_;
};

}  // namespace aerie::store::json
