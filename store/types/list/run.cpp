#include "store/types/list/run.h"

#include <algorithm>

namespace aerie::store {

std::size_t ListRun::count_of(const ListItem& item) const {
  std::size_t matches = 0;
  RunGap gap = gap_at(0);
  for (std::size_t i = 0; i < count; ++i) matches += gap.next() == item;
  return matches;
}

ListRun ListRun::remove(char* data, const ListItem& unwanted, End from, std::size_t maximum) const {
  const std::size_t matches = count_of(unwanted);
  if (matches == 0) return *this;

  const std::size_t removed = std::min(matches, maximum);
  const std::size_t first_removed = from == End::front ? 0 : matches - removed;
  std::size_t match = 0;
  std::uint8_t last_kept = 0;
  char* out = data;
  RunGap gap = gap_at(0);
  for (std::size_t i = 0; i < count; ++i) {
    const char* body = gap.link + 1;
    const ListItem item = gap.next();
    if (item == unwanted && ++match > first_removed && match <= first_removed + removed) continue;
    *out = static_cast<char>(last_kept ^ item.tag());
    std::memmove(out + 1, body, item.size() - 1);
    out += item.size();
    last_kept = item.tag();
  }
  *out++ = static_cast<char>(last_kept);
  return {{data, static_cast<std::size_t>(out - data)}, count - removed};
}

}  // namespace aerie::store
