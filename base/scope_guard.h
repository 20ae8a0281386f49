#pragma once

#include <utility>

namespace aerie {

// Runs an action when its scope ends, however that happens, unless it has been dismissed. The action must not
// throw.
template <class Action>
class [[nodiscard]] ScopeGuard {
 public:
  explicit ScopeGuard(Action action) : action_(std::move(action)) {}
  ScopeGuard(const ScopeGuard&) = delete;
  ScopeGuard& operator=(const ScopeGuard&) = delete;
  ~ScopeGuard() {
    if (is_armed_) action_();
  }

  void dismiss() { is_armed_ = false; }

 private:
  Action action_;
  bool is_armed_ = true;
};

}  // namespace aerie
