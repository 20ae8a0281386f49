#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>

#include "admin/top/canvas.h"

// ncurses's SCREEN.
struct screen;

namespace aerie::admin::top {

// Takes on the environment's locale for characters, though not for numbers.
Charset adopt_locale();

struct Input {
  enum class Kind : std::uint8_t { character, next, previous, resize, hang_up };

  Kind kind = Kind::character;
  char character = 0;
};

// The terminal on standard input and output. It is as it was again once this has gone.
class Terminal {
 public:
  static bool is_present();

  // Throws a std::runtime_error if TERM names none that can show a picture.
  explicit Terminal(Charset charset);

  // A blank one of the terminal's present size.
  Canvas make_canvas() const;
  void show(const Canvas& canvas);
  // Nothing if the time runs out, or a signal comes.
  std::optional<Input> read(std::chrono::milliseconds timeout);

 private:
  struct EndScreen {
    void operator()(screen* ended) const;
  };

  Charset charset_;
  std::unique_ptr<screen, EndScreen> screen_;
};

}  // namespace aerie::admin::top
