#include "server/command/key_spec.h"

#include <optional>

namespace aerie {
namespace {

std::optional<std::int64_t> after_keyword(const KeySpec& spec, Arguments arguments) {
  const std::int64_t size = std::ssize(arguments);
  const int direction = spec.index > 0 ? 1 : -1;
  for (std::int64_t at = spec.index > 0 ? spec.index : size + spec.index; at >= 1 && at < size - 1;
       at += direction) {
    if (is_keyword(arguments[static_cast<std::size_t>(at)], spec.keyword)) return at + 1;
  }
  return std::nullopt;
}

}  // namespace

bool find_keys(const KeySpec& spec, Arguments arguments, std::vector<KeyPosition>& keys) {
  if (spec.extent == KeySpec::Extent::unknown) return false;
  const std::optional<std::int64_t> start =
      spec.keyword.empty() ? spec.index : after_keyword(spec, arguments);
  if (!start) return true;
  const std::int64_t size = std::ssize(arguments);
  std::int64_t first = *start;
  if (first >= size) return false;

  std::int64_t last = first + spec.last;
  if (spec.extent == KeySpec::Extent::counted) {
    const auto count = parse_integer(arguments[static_cast<std::size_t>(first++)]);
    if (!count || *count < 0 || *count > size) return false;
    if (*count == 0) return true;
    last = first + (*count - 1) * spec.step;
  } else if (spec.last < 0) {
    last = (spec.limit > 1 ? first + (size - first) / spec.limit : size) + spec.last;
  }
  if (last >= size || last < first) return false;
  for (std::int64_t at = first; at <= last; at += spec.step)
    keys.push_back({static_cast<std::size_t>(at), spec.use});
  return true;
}

}  // namespace aerie
