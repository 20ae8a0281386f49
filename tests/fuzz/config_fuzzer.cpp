// Any text either is refused with a one-line message, or loads. What loads survives CONFIG REWRITE.
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "base/text.h"
#include "server/config/config.h"
#include "server/config/directive.h"
#include "server/config/rewrite.h"
#include "server/config/setting_row.h"

namespace {

using namespace aerie;

bool touches_files(std::string_view text) {
  for (const Directive& directive : parse_directives(text, "input")) {
    for (const std::string_view name : {"include", "dir", "locale-collate"}) {
      if (is_keyword(directive.name, name)) return true;
    }
  }
  return false;
}

void check_rewrite(const Settings& settings) {
  const SettingValues values{settings, {}};
  Config again;
  again.load(rewrite_config("", SettingValues(), values, {}), "rewritten");
  const SettingValues values_again{again.settings(), {}};
  for (const SettingRow& row : setting_rows()) {
    if (row.show(values) != row.show(values_again)) std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  Config config;
  try {
    if (touches_files(text)) return 0;
    config.load(text, "input");
  } catch (const ConfigError& error) {
    if (std::string_view(error.what()).find_first_of("\r\n") != std::string_view::npos) std::abort();
    return 0;
  }
  check_rewrite(config.settings());
  return 0;
}
