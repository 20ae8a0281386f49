#include "admin/top/top.h"

#include <fmt/core.h>

#include <csignal>
#include <iostream>
#include <thread>

#include "admin/top/layout.h"
#include "admin/top/terminal.h"
#include "admin/top/watchers.h"

namespace aerie::admin {
namespace top {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

// How long news from a node may wait to be shown.
constexpr std::chrono::milliseconds news_delay = 50ms;

volatile std::sig_atomic_t is_told_to_end = 0;

// So that the terminal is restored and the trackings are removed. A second Ctrl-C does not wait for that.
void catch_end_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    struct sigaction action {};
    action.sa_handler = [](int) { is_told_to_end = 1; };
    action.sa_flags = number == SIGINT ? static_cast<int>(SA_RESETHAND) : 0;
    sigaction(number, &action, nullptr);
  }
}

// A Model that is kept up to date.
class LiveModel {
 public:
  explicit LiveModel(const TopOptions& options)
      : model({options.url.host, options.url.port}, options.interval, steady_clock::now()),
        watchers(options),
        interval_(options.interval) {}

  // Returns whether it may have changed.
  bool update() {
    const TimePoint now = steady_clock::now();
    const bool has_news = watchers.exchange(model, now);
    if (now < next_point_) return has_news;
    model.add_point();
    // A little after the samples are taken, so that they have come in.
    next_point_ = next_multiple(now, interval_) + std::min(interval_ / 2, 500ms);
    return true;
  }

  Model model;
  Watchers watchers;

 private:
  std::chrono::milliseconds interval_;
  TimePoint next_point_;
};

void obey(char key, LiveModel& live, View& view) {
  constexpr char escape = '\x1b';
  if (key >= '1' && key <= '1' + static_cast<int>(PanelKind::nodes)) {
    const auto kind = static_cast<PanelKind>(key - '1');
    view.enlarged = view.enlarged == kind ? std::nullopt : std::optional(kind);
  }
  if (key == '0' || key == escape) view.enlarged.reset();
  if (key == 'r') live.watchers.request_survey(live.model);
  if (key == 'h') live.watchers.request_tracking(live.model);
}

void run_on_terminal(LiveModel& live, Charset charset) {
  Terminal terminal(charset);
  View view;
  std::optional<Input> input;
  while (is_told_to_end == 0) {
    if (live.update() || input) {
      Canvas canvas = terminal.make_canvas();
      draw(canvas, live.model, view, steady_clock::now());
      terminal.show(canvas);
    }
    input = terminal.read(news_delay);
    if (!input) continue;
    switch (input->kind) {
      case Input::Kind::hang_up: return;
      case Input::Kind::resize: break;
      case Input::Kind::next: live.model.move_selection(1); break;
      case Input::Kind::previous: live.model.move_selection(-1); break;
      case Input::Kind::character:
        if (input->character == 'q') return;
        obey(input->character, live, view);
    }
  }
}

void print_one_picture(LiveModel& live, const TopOptions& options, Charset charset) {
  const TimePoint deadline =
      steady_clock::now() + 2 * options.interval + HotKeyTracker::duration + options.timeout;
  for (live.update(); is_measuring(live.model) && steady_clock::now() < deadline; live.update()) {
    if (is_told_to_end != 0) return;
    std::this_thread::sleep_for(news_delay);
  }
  live.model.add_point();
  constexpr int width = 132;
  constexpr int height_without_nodes = 35;
  // The nodes may take half of the panels' lines.
  const int nodes = live.model.is_cluster() ? static_cast<int>(live.model.nodes().size()) + 1 : 0;
  Canvas canvas(width, std::max(height_without_nodes + nodes, 2 * nodes + 12), charset);
  draw(canvas, live.model, {.shows_keys = false}, steady_clock::now());
  std::cout << canvas.text();
}

}  // namespace
}  // namespace top

void run_top(const TopOptions& options) {
  try {
    // A wrong address or password is better told at once than tried for ever.
    const Client first_contact(options.url, options.tls, options.timeout);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}: {}", options.url.address(), error.what()));
  }
  const top::Charset charset = top::adopt_locale();
  top::catch_end_signals();
  top::LiveModel live(options);
  if (top::Terminal::is_present()) {
    top::run_on_terminal(live, charset);
  } else {
    top::print_one_picture(live, options, charset);
  }
}

}  // namespace aerie::admin
