#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace aerie::metrics {

struct Metric {
  enum class Type : std::uint8_t { gauge, counter, summary, histogram };

  std::string_view name;
  Type type;
  // One line, without a backslash.
  std::string_view help;
};

struct Label {
  std::string_view name;
  // Any bytes, which are made printable().
  std::string_view value;
};
using Labels = std::initializer_list<Label>;

// With '_' for each byte that is not printable ASCII, since one bad byte would fail a whole scrape.
std::string printable(std::string_view text);

// Writes Prometheus's text format. A metric's samples must come together, and the first brings its HELP and
// TYPE lines.
class Exposition {
 public:
  void add(const Metric& metric, double value, Labels labels = {}) { add_part(metric, "", value, labels); }
  // For the "_bucket", "_sum" or "_count" of a histogram or a summary.
  void add_part(const Metric& metric, std::string_view suffix, double value, Labels labels);

  std::size_t size() const { return text_.size(); }
  // What has been written since the last call.
  std::string take() { return std::exchange(text_, {}); }

 private:
  void introduce(const Metric& metric);
  void append_escaped(std::string_view value);
  void append_number(double value);

  std::string text_;
  std::string last_metric_;
};

}  // namespace aerie::metrics
