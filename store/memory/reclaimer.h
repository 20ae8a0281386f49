#pragma once

#include <cstddef>
#include <memory>
#include <utility>

namespace aerie::store {

// Something that may be too big to free at once.
class Disposable {
 public:
  virtual ~Disposable() = default;
  // The bytes that it has in the heap. Asked only before it is disposed of.
  virtual std::size_t memory() const = 0;
  // Whether that is no more than an estimate.
  virtual bool memory_is_estimated() const { return false; }
  // Frees a part, in at most about 50 microseconds. Returns false once destroying the rest is as cheap.
  // After the first call the object is good only for more calls and for its destructor, which frees all that
  // is left.
  virtual bool dispose_some() = 0;
};

// Frees a small thing now, and leaves a big one to reclaim_some(). Like the heap, the queue is one for the
// process.
//
// Whoever makes garbage pays for it. Once more waits than 4 MB and a twentieth of the data, the heap must not
// grow: as far as it has, a caller first frees older garbage, up to the size of its own. So deleting huge
// values is instant, and making and dropping them goes at the pace of freeing.
void reclaim(std::unique_ptr<Disposable> garbage) noexcept;

// The same for a standard container whose items are each quick to free, and are not in the heap.
template <class Container>
void reclaim_items(Container items) {
  struct Items final : Disposable {
    std::size_t memory() const override { return 0; }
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
// Frees about this much, if there is so much.
void reclaim_bytes(std::size_t bytes);

// These count only what could not be freed at once.
struct ReclaimCounts {
  std::size_t pending = 0;
  std::size_t finished = 0;
  std::size_t pending_bytes = 0;
  // How many of the pending have only an estimate in `pending_bytes`.
  std::size_t estimated = 0;
};
const ReclaimCounts& reclaim_counts();

}  // namespace aerie::store
