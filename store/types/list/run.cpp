#include "store/types/list/run.h"

namespace aerie::store {

ListRun::Matches ListRun::find(const ListItem& wanted, End from, std::size_t maximum) const {
  Matches matches;
  RunGap gap = gap_at(from == End::front ? 0 : count);
  for (std::size_t left = count; left > 0 && matches.count < maximum; --left) {
    if (from == End::back) {
      if (gap.previous() == wanted) matches = {matches.count + 1, offset_of(gap), gap.before};
    } else if (const RunGap before = gap; gap.next() == wanted && matches.count++ == 0) {
      matches = {1, offset_of(before), before.before};
    }
  }
  return matches;
}

ListRun ListRun::remove(char* data, const ListItem& unwanted, const Matches& matches) const {
  char* out = data + matches.offset;
  RunGap gap{out, matches.tag_before};
  std::uint8_t last_kept = gap.before;
  for (std::size_t left = matches.count; left > 0;) {
    const char* body = gap.link + 1;
    const ListItem item = gap.next();
    if (item == unwanted) {
      --left;
      continue;
    }
    *out = static_cast<char>(last_kept ^ item.tag());
    std::memmove(out + 1, body, item.size() - 1);
    out += item.size();
    last_kept = item.tag();
  }
  const auto rest = static_cast<std::size_t>(data + bytes.size() - gap.link) - 1;
  *out++ = static_cast<char>(last_kept ^ gap.after());
  std::memmove(out, gap.link + 1, rest);
  return {{data, static_cast<std::size_t>(out - data) + rest}, count - matches.count};
}

}  // namespace aerie::store
