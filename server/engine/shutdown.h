#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "eventloop/event_loop.h"
#include "server/config/settings.h"

namespace aerie {

// The orderly end of the server, for SHUTDOWN and signals alike.
class Shutdown {
 public:
  // Something that must be done first, such as a last save. It logs the cause and returns false to refuse.
  using Step = std::function<bool(ShutdownFlag)>;

  explicit Shutdown(eventloop::EventLoop& loop) : loop_(loop) {}

  void add_step(Step step) { steps_.push_back(std::move(step)); }

  // One that only looks, and so goes before the others.
  void add_check(Step check) { steps_.insert(steps_.begin(), std::move(check)); }

  // Runs the steps in the order they were added, then stops the loop. False if one refuses and `force` is not
  // among the flags: the server then carries on.
  bool request(ShutdownFlag flags);
  // Once it is, no further command may run: what it changed would not be saved.
  bool is_stopping() const { return is_stopping_; }

 private:
  eventloop::EventLoop& loop_;
  std::vector<Step> steps_;
  bool is_stopping_ = false;
};

}  // namespace aerie
