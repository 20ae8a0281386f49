#pragma once

#include <functional>
#include <string_view>

namespace aerie {

// Whether a report may show this key. Names are data, so it is whether the user who asks may read it.
using KeyFilter = std::function<bool(int db, std::string_view key)>;

}  // namespace aerie
