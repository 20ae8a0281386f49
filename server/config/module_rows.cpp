// The settings of the modules that are built in.
#include <algorithm>
#include <filesystem>

#include "base/double_text.h"
#include "base/numbers.h"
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
    std::string file = std::filesystem::path(words[0]).filename();
    // So it is called when built from source, and in some packages.
    if (file == "librejson.so") file = "rejson.so";
    if (file.empty() || std::ranges::count(built_in_modules, file, &BuiltInModule::file) == 0)
      throw ConfigError(
          "Aerie loads no modules. It accepts only rejson.so and redisbloom.so, which are built in");
    if (words.size() > 1)
      throw ConfigError("a module's arguments are not supported: use the bf-* and cf-* settings");
    return "";
  }
};

struct ErrorRate {
  static double parse(std::string_view word) {
    const std::optional<double> rate = parse_double(word);
    if (!rate || *rate <= 0 || *rate >= 1) throw ConfigError("argument must be a number above 0 and below 1");
    return *rate;
  }
  static std::string show(double rate) {
    DoubleBuffer buffer;
    return std::string(format_double(rate, buffer));
  }
};

}  // namespace

std::vector<SettingRow> module_rows() {
  using enum SettingRow::Status;
  using enum SettingRow::Trait;
  using S = Settings;
  return {
      {"loadmodule", in_effect, unused("", BuiltInModuleFile{}), file_only},
      {"bf-error-rate", in_effect, member(&S::bf_error_rate, ErrorRate{})},
      {"bf-initial-size", in_effect, member(&S::bf_initial_size, Integer{1, 1 << 30})},
      {"bf-expansion-factor", in_effect, member(&S::bf_expansion_factor, Integer{0, 32768})},
      {"cf-initial-size", in_effect, member(&S::cf_initial_size, Integer{2, 1 << 30})},
      {"cf-bucket-size", in_effect, member(&S::cf_bucket_size, Integer{1, 255})},
      {"cf-max-iterations", in_effect, member(&S::cf_max_iterations, Integer{1, 65535})},
      {"cf-expansion-factor", in_effect, member(&S::cf_expansion_factor, Integer{0, 32768})},
      {"cf-max-expansions", in_effect, member(&S::cf_max_expansions, Integer{1, 65536})},
  };
}

}  // namespace aerie
