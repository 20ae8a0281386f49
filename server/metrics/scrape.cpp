#include "server/metrics/scrape.h"

#include <algorithm>
#include <utility>

namespace aerie::metrics {

Collector all_of(std::vector<void (*)(Exposition&, const Sources&)> writers, const Sources& from) {
  return {[&from, writers = std::move(writers)](Exposition& text, std::size_t /*item*/) {
    for (const auto write : writers) write(text, from);
  }};
}

bool Scrape::operator()(std::string& piece) {
  const Collector& collector = collectors_->at(collector_);
  const std::size_t end = std::min(collector.items, item_ + items_per_piece);
  while (item_ < end && text_.size() < piece_size) collector.write(text_, item_++);
  if (item_ == collector.items) {
    ++collector_;
    item_ = 0;
  }
  piece += text_.take();
  return collector_ < collectors_->size();
}

}  // namespace aerie::metrics
