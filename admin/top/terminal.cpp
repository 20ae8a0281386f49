#include "admin/top/terminal.h"

// Otherwise move(), erase() and other common words are macros.
#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <langinfo.h>
#include <poll.h>
#include <unistd.h>

#include <clocale>
#include <cstdlib>
#include <stdexcept>
#include <string_view>

namespace aerie::admin::top {
namespace {

enum ColorPair : short { cyan = 1, green, red };

// A pair that has not been set up has the terminal's own colours.
void set_up_colors() {
  const char* no_color = std::getenv("NO_COLOR");
  if ((no_color != nullptr && *no_color != '\0') || !has_colors()) return;
  start_color();
  use_default_colors();
  constexpr short own_background = -1;
  init_pair(cyan, COLOR_CYAN, own_background);
  init_pair(green, COLOR_GREEN, own_background);
  init_pair(red, COLOR_RED, own_background);
}

void use(Style style) {
  const auto set = [](attr_t attributes, short pair) {
    attr_set(attributes, COLORS > 0 ? pair : short{0}, nullptr);
  };
  switch (style) {
    case Style::plain: set(A_NORMAL, 0); break;
    case Style::strong: set(A_BOLD, 0); break;
    case Style::faint: set(A_DIM, 0); break;
    case Style::heading: set(A_REVERSE, cyan); break;
    case Style::graph: set(A_NORMAL, green); break;
    case Style::alarm: set(A_BOLD, red); break;
    case Style::selected: set(A_REVERSE, 0); break;
  }
}

std::optional<Input> input_of(int key) {
  switch (key) {
    case KEY_RESIZE: return Input{Input::Kind::resize};
    case KEY_DOWN:
    case KEY_RIGHT:
    case '\t': return Input{Input::Kind::next};
    case KEY_UP:
    case KEY_LEFT:
    case KEY_BTAB: return Input{Input::Kind::previous};
    default: break;
  }
  if (key <= 0 || key >= 0x80) return std::nullopt;
  return Input{Input::Kind::character, static_cast<char>(key)};
}

}  // namespace

Charset adopt_locale() {
  static_cast<void>(std::setlocale(LC_CTYPE, ""));
  return std::string_view(nl_langinfo(CODESET)) == "UTF-8" ? Charset::utf8 : Charset::ascii;
}

bool Terminal::is_present() { return isatty(STDIN_FILENO) == 1 && isatty(STDOUT_FILENO) == 1; }

Terminal::Terminal(Charset charset) : charset_(charset), screen_(newterm(nullptr, stdout, stdin)) {
  if (!screen_ || tigetstr("cup") == nullptr) {
    throw std::runtime_error(
        "TERM names no known terminal that can move its cursor. For one picture as text, add: | cat");
  }
  cbreak();
  noecho();
  keypad(stdscr, true);
  nodelay(stdscr, true);
  set_escdelay(50);
  curs_set(0);
  set_up_colors();
}

void Terminal::EndScreen::operator()(screen* ended) const {
  endwin();
  delscreen(ended);
}

Canvas Terminal::make_canvas() const { return {COLS, LINES, charset_}; }

void Terminal::show(const Canvas& canvas) {
  erase();
  for (int y = 0; y < canvas.height(); ++y) {
    for (int x = 0; x < canvas.width(); ++x) {
      const Canvas::Cell& cell = canvas.at(x, y);
      if (cell.character == L'\0') continue;
      use(cell.style);
      mvaddnwstr(y, x, &cell.character, 1);
    }
  }
  refresh();
}

std::optional<Input> Terminal::read(std::chrono::milliseconds timeout) {
  int key = getch();
  if (key == ERR) {
    // ncurses would not tell a terminal that has gone from one on which nothing is typed.
    pollfd keyboard{STDIN_FILENO, POLLIN, 0};
    poll(&keyboard, 1, static_cast<int>(timeout.count()));
    if ((keyboard.revents & (POLLHUP | POLLERR | POLLNVAL)) != 0) return Input{Input::Kind::hang_up};
    key = getch();
  }
  if (constexpr int control_l = '\f'; key == control_l) clearok(curscr, true);
  return input_of(key);
}

}  // namespace aerie::admin::top
