#include "server/metrics/exposition.h"

#include <array>
#include <charconv>
#include <cmath>

namespace aerie::metrics {
namespace {

char defused(char c) { return c >= ' ' && c <= '~' ? c : '_'; }

}  // namespace

std::string printable(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = defused(c);
  return result;
}

void Exposition::add_part(const Metric& metric, std::string_view suffix, double value, Labels labels) {
  if (metric.name != last_metric_) introduce(metric);
  text_.append(metric.name).append(suffix);
  char separator = '{';
  for (const Label& label : labels) {
    text_ += std::exchange(separator, ',');
    text_.append(label.name).append("=\"");
    append_escaped(label.value);
    text_ += '"';
  }
  text_ += labels.size() > 0 ? "} " : " ";
  append_number(value);
  text_ += '\n';
}

void Exposition::introduce(const Metric& metric) {
  constexpr std::array type_names{"gauge", "counter", "summary", "histogram"};
  last_metric_ = metric.name;
  text_.append("# HELP ").append(metric.name).append(" ").append(metric.help);
  text_.append("\n# TYPE ").append(metric.name).append(" ");
  text_.append(type_names.at(static_cast<std::size_t>(metric.type))) += '\n';
}

void Exposition::append_escaped(std::string_view value) {
  for (const char c : value) {
    if (c == '"' || c == '\\') text_ += '\\';
    text_ += defused(c);
  }
}

// Whole numbers in full, which is also faster.
void Exposition::append_number(double value) {
  std::array<char, 32> digits;
  char* const last = digits.data() + digits.size();
  const bool is_whole = std::abs(value) < 1e18 && value == std::trunc(value);
  const std::to_chars_result end = is_whole
                                       ? std::to_chars(digits.data(), last, static_cast<std::int64_t>(value))
                                       : std::to_chars(digits.data(), last, value);
  text_.append(digits.data(), end.ptr);
}

}  // namespace aerie::metrics
