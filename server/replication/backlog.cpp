#include "server/replication/backlog.h"

#include <algorithm>
#include <utility>

#include "base/invariant.h"
#include "store/memory/reclaimer.h"

namespace aerie {

void Backlog::append_across_blocks(std::string_view bytes) {
  while (!bytes.empty()) {
    if (space_ == 0) add_block();
    const std::string_view part = bytes.substr(0, space_);
    put(part);
    bytes.remove_prefix(part.size());
  }
}

void Backlog::add_block() {
  constexpr std::size_t max_spare = 16;
  if (spare_.empty()) {
    spare_.reserve(max_spare);
    spare_.push_back(std::make_unique_for_overwrite<Block>());
  }
  blocks_.push_back(std::move(spare_.back()));
  spare_.pop_back();
  ++blocks_added_;
  cursor_ = blocks_.back()->data();
  space_ = block_size;
}

std::size_t Backlog::gather(Offset from, std::span<iovec> parts) const {
  invariant(holds(from), "a replica is sent only what the backlog holds");
  const auto end = static_cast<std::size_t>(end_ - start_);
  std::size_t count = 0;
  for (auto at = static_cast<std::size_t>(from - start_); at < end && count < parts.size(); ++count) {
    const std::size_t size = std::min(block_size - at % block_size, end - at);
    parts[count] = {blocks_[at / block_size]->data() + at % block_size, size};
    at += size;
  }
  return count;
}

void Backlog::trim(Offset keep_from) {
  // More than the last turn has added, or a busy primary would never get back down.
  const auto max_blocks = 8 + 2 * std::exchange(blocks_added_, 0);
  constexpr auto step = static_cast<Offset>(block_size);
  for (int left = max_blocks; left > 0 && blocks_.size() > 1 && start_ + step <= keep_from; --left) {
    if (spare_.size() < spare_.capacity()) spare_.push_back(std::move(blocks_.front()));
    blocks_.pop_front();
    start_ += step;
  }
}

void Backlog::restart_at(Offset offset) {
  store::reclaim_items(std::exchange(blocks_, {}));
  spare_.clear();
  cursor_ = nullptr;
  space_ = 0;
  start_ = end_ = offset;
}

}  // namespace aerie
