#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "server/engine/jobs.h"

namespace aerie {

// Frees a flushed ScriptCache or FunctionRegistry in slices. It holds only one, so that flushing again and
// again cannot pile them up.
template <class Owner>
class Flushed final : public Job {
 public:
  // A small one goes at once.
  void take(std::unique_ptr<Owner> owner, std::size_t callables) {
    if (!owner->dispose_some()) return;
    finish();
    owner_ = std::move(owner);
    pending_ = callables + 1;
  }

  std::string_view activity() const override { return "freeing scripts"; }
  bool has_work() override { return owner_ != nullptr; }
  bool step() override {
    if (owner_ && !owner_->dispose_some()) finish();
    return has_work();
  }

  // These count each script or function, and the interpreter.
  std::uint64_t pending() const { return pending_; }
  std::uint64_t freed() const { return freed_; }
  void reset_count() { freed_ = 0; }

 private:
  void finish() {
    owner_.reset();
    freed_ += std::exchange(pending_, 0);
  }

  std::unique_ptr<Owner> owner_;
  std::uint64_t pending_ = 0;
  std::uint64_t freed_ = 0;
};

}  // namespace aerie
