#include "store/memory/drain.h"

#include <algorithm>

#include "store/memory/slabs.h"

namespace aerie::store::heap {

Drain::Drain(std::size_t max_to_move) : max_to_move_(max_to_move) { enter(Stage::surveying); }

void Drain::enter(Stage stage) {
  stage_ = stage;
  unseen_ = slabs().chunks().size();
}

template <class Visit>
bool Drain::visit_some(Visit visit) {
  constexpr int chunks_per_step = 16;
  unseen_ = std::min(unseen_, slabs().chunks().size());
  for (int left = chunks_per_step; left > 0 && unseen_ > 0; --left) visit(*slabs().chunks()[--unseen_]);
  return unseen_ > 0;
}

bool Drain::choose_some() {
  const bool has_more = visit_some([this](Chunk& chunk) {
    const std::size_t live = chunk.live_bytes();
    if (live == 0) return;
    std::size_t& count = counts_[live / (Chunk::size / grades)];
    if (stage_ == Stage::surveying) {
      ++count;
    } else if (count > 0) {
      --count;
      slabs().set_draining(chunk, true);
      has_chosen_any_ = true;
    }
  });
  if (!has_more) enter(stage_ == Stage::surveying && settle_quotas() ? Stage::marking : Stage::draining);
  return stage_ != Stage::draining;
}

// Whether emptying them would free a chunk.
bool Drain::settle_quotas() {
  constexpr std::size_t fullest_worth_draining = Chunk::size / 100 * 95;
  const std::size_t budget = std::max(slabs().chunks().size() / 8, std::size_t{2}) * Chunk::size;
  std::size_t to_move = 0;
  std::size_t chosen = 0;
  for (std::size_t grade = 0; grade < grades; ++grade) {
    const std::size_t live = (grade + 1) * (Chunk::size / grades);
    const auto wants_another = [&] {
      const bool frees_little = to_move + 2 * Chunk::size > chosen * Chunk::size;
      return to_move + live <= budget && (to_move + live <= max_to_move_ || frees_little);
    };
    std::size_t quota = 0;
    for (; live <= fullest_worth_draining && quota < counts_[grade] && wants_another(); ++quota) {
      to_move += live;
      ++chosen;
    }
    counts_[grade] = quota;
  }
  return to_move + Chunk::size <= chosen * Chunk::size;
}

bool Drain::stop_some() {
  if (stage_ != Stage::stopping) enter(Stage::stopping);
  return has_chosen_any_ && visit_some([](Chunk& chunk) { slabs().set_draining(chunk, false); });
}

}  // namespace aerie::store::heap
