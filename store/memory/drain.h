#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace aerie::store::heap {

// One round of compaction, as the heap sees it: the emptiest chunks are chosen, their blocks should_move(),
// and then they are opened again. Moving them needs at most an eighth more memory for a while. Each call
// looks at a few chunks, and the heap may change between calls.
class Drain {
 public:
  // It moves more than `max_to_move` bytes only where less would not free two chunks.
  explicit Drain(std::size_t max_to_move = SIZE_MAX);
  Drain(const Drain&) = delete;
  ~Drain() {
    while (stop_some()) continue;
  }

  // False once the choice is made.
  bool choose_some();
  // False if nothing would be gained.
  bool has_chosen_any() const { return has_chosen_any_; }
  // False once no chunk is draining.
  bool stop_some();

 private:
  enum class Stage : std::uint8_t { surveying, marking, draining, stopping };
  static constexpr std::size_t grades = 128;

  template <class Visit>
  bool visit_some(Visit visit);
  void enter(Stage stage);
  bool settle_quotas();

  std::size_t max_to_move_;
  Stage stage_ = Stage::surveying;
  // The chunks below this index are yet to be seen. A chunk that goes is replaced by the last, so none is
  // missed.
  std::size_t unseen_ = 0;
  // By how full they are: how many chunks there are, and then how many are still to be chosen.
  std::array<std::size_t, grades> counts_{};
  bool has_chosen_any_ = false;
};

}  // namespace aerie::store::heap
