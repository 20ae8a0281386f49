#include "admin/preflight/feature_checks.h"

#include <fmt/core.h>

#include <set>

#include "admin/common/acl_lines.h"
#include "base/text.h"
#include "protocol/words.h"
#include "server/command/command_table.h"
#include "server/config/built_in_modules.h"
#include "server/config/config.h"
#include "server/config/setting_row.h"
#include "server/config/syntax.h"

namespace aerie::admin {
namespace {

constexpr const char* list_indexes = "FT._LIST";

bool shapes_encodings(std::string_view setting) {
  return setting.find("-max-listpack-") != std::string_view::npos ||
         setting.find("-max-intset-") != std::string_view::npos || setting.starts_with("stream-node-");
}

void check_setting(Survey& survey, const SettingRow& row, const std::string& value) {
  const std::string usual = row.show(SettingValues());
  // Loading `dir` would enter it, and it is a folder of another machine.
  if (value == usual || row.name == "dir") return;
  try {
    Config trial;
    trial.load(fmt::format("{} {}", row.name, protocol::quote(value)), "CONFIG GET");
    if (shapes_encodings(row.name)) survey.aerie.config().set(row.name, value);
    if (row.status == SettingRow::Status::not_built && !row.is(SettingRow::secret) &&
        trial.get({&row.name, 1}).at(0).value != usual) {
      survey.report.add(Severity::warning, "settings",
                        fmt::format("{} {} will have no effect: Aerie lacks the feature", row.name,
                                    protocol::quote_if_needed(value)));
    }
  } catch (const ConfigError& error) {
    survey.report.add(Severity::problem, "settings", error.what());
  }
}

}  // namespace

void check_commands(Survey& survey) {
  const std::optional<Reply> reply = survey.ask({"INFO", "commandstats"}, "commands", "the commands in use");
  if (!reply) return;
  const auto calls_by_name = InfoReply(reply->text).parts("cmdstat_", "calls");
  for (const auto& [name, calls] : calls_by_name) {
    // An earlier preflight may have been the caller.
    if (calls == 0 || is_keyword(name, list_indexes) || survey.aerie.commands().find_by_full_name(name))
      continue;
    survey.report.add(Severity::problem, "commands",
                      fmt::format("Aerie lacks the command {}, which has had {}", shown_key(uppercase(name)),
                                  counted(calls, "call")));
  }
  survey.report.set("commands_in_use", std::uint64_t{calls_by_name.size()});
}

void check_modules(Survey& survey) {
  const std::optional<Reply> reply = survey.ask({"MODULE", "LIST"}, "modules", "the modules");
  if (!reply) return;
  for (const Reply& module : reply->elements) {
    const std::string name = shown_key(module.field("name").text);
    if (std::ranges::count(built_in_modules, name, &BuiltInModule::name) > 0) continue;
    // Valkey lists its Lua here, with no file. Before 7.0 no path is given.
    const bool has_path = module.elements.size() > 4;
    if (has_path && module.field("path").text.find_first_of("/.") == std::string::npos) continue;
    survey.report.add(Severity::problem, "modules",
                      fmt::format("the module {} is loaded, and Aerie lacks it. If no command or key "
                                  "needs it, it is enough to drop its loadmodule line",
                                  name));
  }
}

void check_search_indexes(Survey& survey) {
  const Reply reply = survey.source.call({list_indexes});
  if (reply.is_unknown_command()) return;
  if (reply.is_error) return survey.report_refusal({list_indexes}, reply, "search", "the search indexes");
  for (const Reply& index : reply.elements) {
    survey.report.add(
        Severity::problem, "search",
        fmt::format("there is a search index {}, and Aerie has no search", shown_key(index.text)));
  }
}

void check_functions(Survey& survey) {
  const std::optional<Reply> reply =
      survey.ask({"FUNCTION", "LIST", "WITHCODE"}, "functions", "the functions");
  if (!reply) return;
  for (const Reply& library : reply->elements) {
    if (const auto error = survey.aerie.library_error(library.field("library_code").text)) {
      survey.report.add(Severity::problem, "functions",
                        fmt::format("the library {} does not load: {}",
                                    shown_key(library.field("library_name").text), *error));
    }
  }
}

void check_settings(Survey& survey) {
  const std::optional<Reply> reply = survey.ask({"CONFIG", "GET", "*"}, "settings", "the settings");
  if (!reply) return;
  // By name, since a setting comes under each of its aliases.
  std::map<std::string_view, std::string> known;
  std::set<std::string> unknown;
  for (std::size_t i = 0; i + 1 < reply->elements.size(); i += 2) {
    const std::string& name = reply->elements[i].text;
    if (const SettingRow* row = find_setting(name)) {
      known[row->name] = reply->elements[i + 1].text;
    } else {
      unknown.insert(shown_key(name));
    }
  }
  for (const auto& [name, value] : known) check_setting(survey, *find_setting(name), value);
  if (unknown.empty()) return;
  // CONFIG GET does not say which are at their defaults. Their values may be secrets.
  std::string names;
  for (const std::string& name : unknown) names += (names.empty() ? "" : ", ") + name;
  survey.report.add(Severity::warning, "settings",
                    "Aerie does not know these settings, which matters only if the configuration file has "
                    "them, as check-config will tell: " +
                        names);
}

void check_users(Survey& survey) {
  const std::optional<Reply> reply = survey.ask({"ACL", "LIST"}, "acl", "the ACL users");
  if (!reply) return;
  const RuleContext context{survey.aerie.commands(), survey.aerie.config().settings()};
  for (const Reply& line : reply->elements) {
    const std::vector<std::string> words = syntax::split_at_spaces(line.text);
    for (const AclLineError& error : acl_line_errors(line.text, context)) {
      survey.report.add(Severity::problem, "acl",
                        fmt::format("user {}: {}", words.size() > 1 ? shown_key(words[1]) : "", error.cause));
    }
  }
  survey.report.set("users", std::uint64_t{reply->elements.size()});
}

}  // namespace aerie::admin
