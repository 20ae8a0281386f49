// The settings of the modules that are built in.
#include <algorithm>
#include <filesystem>

#include "server/config/built_in_modules.h"
#include "server/config/config_error.h"
#include "server/config/setting_row.h"

namespace aerie {
namespace {

using namespace syntax;

// The file is not opened: its name says which module is meant.
struct BuiltInModuleFile : Text {
  static std::string parse(Words words) {
    if (words.empty()) wrong_number_of_arguments();
    const std::string file = std::filesystem::path(words[0]).filename();
    if (file.empty() || std::ranges::count(built_in_modules, file, &BuiltInModule::file) == 0)
      throw ConfigError(
          "Aerie loads no modules. It accepts only rejson.so and redisbloom.so, which are built in");
    if (words.size() > 1)
      throw ConfigError("a module's arguments are not supported: use the bf-* and cf-* settings");
    return "";
  }
};

}  // namespace

std::vector<SettingRow> module_rows() {
  using enum SettingRow::Status;
  using enum SettingRow::Trait;
  return {
      {"loadmodule", in_effect, unused("", BuiltInModuleFile{}), file_only},
  };
}

}  // namespace aerie
