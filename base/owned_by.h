#pragma once

#include <type_traits>
#include <utility>

namespace aerie {

// A member that anyone may read, and that only the class `Owner` may change.
template <class Owner, class State>
class OwnedBy {
 public:
  OwnedBy() = default;
  OwnedBy(const OwnedBy&) = delete;
  OwnedBy& operator=(const OwnedBy&) = delete;

  // NOLINTNEXTLINE(google-explicit-constructor): it reads as the plain member would.
  operator const State&() const { return state_; }
  const State& get() const { return state_; }
  // For a pointer, what it points to.
  auto operator->() const {
    if constexpr (std::is_pointer_v<State>) {
      return state_;
    } else {
      return &state_;
    }
  }

 private:
  friend Owner;

  State& edit() { return state_; }
  OwnedBy& operator=(State state) {
    state_ = std::move(state);
    return *this;
  }

  State state_{};
};

}  // namespace aerie
