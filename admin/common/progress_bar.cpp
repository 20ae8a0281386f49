#include "admin/common/progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

namespace aerie::admin {

using namespace std::chrono_literals;

ProgressBar::ProgressBar(std::string label, std::uint64_t total)
    : label_(std::move(label)),
      total_(std::max<std::uint64_t>(total, 1)),
      is_terminal_(isatty(STDERR_FILENO) == 1),
      next_drawing_(std::chrono::steady_clock::now() + 300ms) {}

ProgressBar::~ProgressBar() {
  if (is_drawn_) std::fputs("\r\x1b[K", stderr);
}

void ProgressBar::update(std::uint64_t done) {
  constexpr std::uint64_t width = 30;
  if (!is_terminal_ || done < next_step_) return;
  next_step_ = done + total_ / 1000;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_drawing_) return;
  next_drawing_ = now + 100ms;
  const std::uint64_t percent = std::min(done, total_) * 100 / total_;
  const std::string filled(percent * width / 100, '#');
  std::fputs(fmt::format("\r{} [{:<{}}] {:3}%", label_, filled, width, percent).c_str(), stderr);
  is_drawn_ = true;
}

}  // namespace aerie::admin
