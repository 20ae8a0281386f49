#pragma once

#include <cstddef>
#include <memory>
#include <utility>

namespace aerie::store {

// Something that may be too big to free at once.
class Disposable {
 public:
  virtual ~Disposable() = default;

  // Frees a part, in at most about 50 microseconds. Returns false once destroying the rest is as cheap.
  // After the first call the object is good only for more calls and for its destructor, which frees all that
  // is left.
  virtual bool dispose_some() = 0;
};

// Frees a small thing now, and leaves a big one to reclaim_some(). Like the heap, the queue is one for the
// process.
void reclaim(std::unique_ptr<Disposable> garbage) noexcept;
// The same for a standard container whose items are each quick to free.
template <class Container>
void reclaim_items(Container items) {
  struct Items final : Disposable {
    bool dispose_some() override {
      for (int count = 0; count < 16 && !left.empty(); ++count) left.erase(left.begin());
      return !left.empty();
    }
    Container left;
  };
  auto garbage = std::make_unique<Items>();
  garbage->left.swap(items);
  reclaim(std::move(garbage));
}
// One dispose_some() of the oldest garbage. False once there is none left.
bool reclaim_some();

struct ReclaimCounts {
  std::size_t pending = 0;
  std::size_t finished = 0;
};
// Counts only what could not be freed at once.
ReclaimCounts reclaim_counts();

}  // namespace aerie::store
