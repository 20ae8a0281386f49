#pragma once

#include <cstddef>
#include <deque>
#include <span>
#include <vector>

#include "store/keyspace/flat_arrays.h"
#include "store/keyspace/frozen_pages.h"

namespace aerie::store {

// A frozen view of a collection's FlatArrays. It keeps the old bytes of each page that changes, and takes
// over the arrays and blocks that the collection drops.
class FrozenArrays final : public Frozen {
 public:
  FrozenArrays(Collection& collection, FlatArrays& arrays);
  ~FrozenArrays() override { dispose(); }

  void read(std::size_t index, std::size_t offset, std::span<char> out) const {
    parts_[index].read(offset, out);
  }
  // Nothing before this, in this array or an earlier one, will be read again.
  void pass(std::size_t index, std::size_t offset);

  // The rest is for FlatArrays.
  void before_change(std::size_t index, std::size_t offset, std::size_t size) noexcept;
  // These say whether the view has taken it. If not, the caller frees it.
  bool take_array(std::size_t index, std::span<char> array) noexcept;
  bool take_block(std::span<char> block) noexcept;

 private:
  class Part final : public FrozenPages {
   public:
    explicit Part(std::span<char> bytes) : FrozenPages(bytes) {}
    ~Part() override { dispose(); }

    using FrozenPages::pass;
    using FrozenPages::read;

   private:
    void detach() override {}
    bool release_some() override { return release_some_pages(); }
  };

  void detach() override { arrays_.view_ = nullptr; }
  bool release_some() override;

  FlatArrays& arrays_;
  std::deque<Part> parts_;
  // Changes matter from the first array that is still needed, up to the last that the collection still has.
  std::size_t first_needed_ = 0;
  std::size_t shared_count_;
  std::vector<std::span<char>> taken_;
};

}  // namespace aerie::store
