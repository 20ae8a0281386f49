#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace aerie::admin {

// A line on standard error, if that is a terminal, once the work has taken a moment. It leaves no trace.
class ProgressBar {
 public:
  ProgressBar(std::string label, std::uint64_t total);
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar();

  // Cheap enough to call for each key.
  void update(std::uint64_t done);

 private:
  std::string label_;
  std::uint64_t total_;
  bool is_terminal_;
  bool is_drawn_ = false;
  std::uint64_t next_step_ = 0;
  std::chrono::steady_clock::time_point next_drawing_;
};

}  // namespace aerie::admin
