#include "server/config/config.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "base/glob.h"
#include "base/text.h"
#include "protocol/words.h"
#include "server/config/blame.h"
#include "server/config/command_line.h"
#include "server/config/config_file.h"
#include "server/config/directive.h"
#include "server/config/rewrite.h"
#include "server/config/setting_row.h"
#include "server/config/warnings.h"

namespace aerie {
namespace {

constexpr int max_include_depth = 16;

using Rows = std::set<const SettingRow*>;

struct Hook {
  Hook(std::initializer_list<std::string_view> names, std::function<void()> action)
      : apply(std::move(action)) {
    for (const std::string_view name : names) {
      const SettingRow* row = find_setting(name);
      if (row == nullptr) throw std::logic_error(fmt::format("there is no setting named {}", name));
      rows.insert(row);
    }
  }
  // The first of these that it follows, or null.
  const SettingRow* reason_among(const std::vector<const SettingRow*>& changed) const {
    const auto found = std::ranges::find_first_of(changed, rows);
    return found == changed.end() ? nullptr : *found;
  }

  Rows rows;
  std::function<void()> apply;
};

void refuse_if_unsafe_to_ignore(const SettingRow& row, const SettingValues& values) {
  if (row.status != SettingRow::Status::not_built || !row.is(SettingRow::critical)) return;
  if (row.show(values) == row.show(SettingValues())) return;
  throw ConfigError(fmt::format(
      "Aerie does not support this value of {}, and ignoring it would put data or access at risk", row.name));
}

constexpr std::string_view protected_refusal = "can't set protected config";

[[noreturn]] void refuse_change(std::string_view name, std::string_view cause) {
  throw ConfigError(fmt::format("CONFIG SET failed (possibly related to argument '{}') - {}", name, cause));
}

// The row of each change, once it is sure that all may be made.
std::vector<const SettingRow*> rows_to_change(std::span<const Config::Change> changes,
                                              Config::Protected access) {
  std::vector<const SettingRow*> rows;
  for (const auto& [name, value] : changes) {
    const SettingRow* row = find_setting(name);
    if (row == nullptr || row->is(SettingRow::file_only)) {
      throw ConfigError(fmt::format("Unknown option or number of arguments for CONFIG SET - '{}'", name));
    }
    if (row->is(SettingRow::immutable)) refuse_change(name, "can't set immutable config");
    if (row->is(SettingRow::guarded) && access == Config::Protected::refused) {
      refuse_change(name, protected_refusal);
    }
    for (std::size_t i = 0; i < rows.size(); ++i) {
      // Tools that restore what CONFIG GET gave them send a setting under both of its names.
      const bool is_other_name = changes[i].name.size() != name.size();
      if (rows[i] == row && !is_other_name) refuse_change(name, "duplicate parameter");
    }
    rows.push_back(row);
  }
  return rows;
}

// Calls the hooks again, with the old values back. Returns what to add to the message if that fails too.
std::string undo(const std::vector<const Hook*>& hooks) {
  std::string failures;
  for (const Hook* hook : hooks) {
    try {
      hook->apply();
    } catch (const std::exception& error) {
      failures += fmt::format("; going back to the old value failed too: {}", error.what());
    }
  }
  return failures;
}

}  // namespace

struct Config::State {
  SettingValues values;
  SettingValues defaults;  // with AERIE_DEFAULTS
  std::string file;
  Rows given;
  Rows included;
  std::set<std::string> users_from_elsewhere;
  std::vector<Hook> attempts;
  std::vector<Hook> hooks;
  std::map<const SettingRow*, std::function<void(Settings&)>> kept_elsewhere;

  std::string show(const SettingRow& row) const {
    const auto owner = kept_elsewhere.find(&row);
    if (owner == kept_elsewhere.end()) return row.show(values);
    SettingValues current;
    owner->second(current.settings);
    return row.show(current);
  }
};

// One reading of the configuration, across all of its sources.
class Config::Loader {
 public:
  Loader(State& state, OnMistake on_mistake) : state_(state), on_mistake_(std::move(on_mistake)) {}

  void read(std::string_view text, std::string_view source, int depth = 0) {
    for (const Directive& directive : parse_directives(text, source, on_mistake_)) apply(directive, depth);
  }

  void apply(const Directive& directive, int depth = 0) {
    const SettingRow* row = find_setting(directive.name);
    const bool may_be_its_secret =
        std::exchange(lacks_secret_, row && row->is(SettingRow::secret) && directive.words.empty());
    if (!row && may_be_its_secret)
      return on_mistake_(directive.origin + ": a value must be on its setting's line");
    std::vector<Included> files;
    try {
      if (row != nullptr) {
        assign(*row, directive, depth);
      } else if (is_keyword(directive.name, "include")) {
        files = read_included(directive, depth);
      } else {
        throw ConfigError("unknown setting");
      }
    } catch (const ConfigError& error) {
      on_mistake_(blame(directive, error.what()));
    }
    for (const Included& file : files) read(file.text, protocol::quote_if_needed(file.path), depth + 1);
  }

  // Only the last word on a setting counts, so that a flag can switch off what the file asks for.
  void finish() const {
    for (const auto& [row, directive] : last_) {
      try {
        refuse_if_unsafe_to_ignore(*row, state_.values);
      } catch (const ConfigError& error) {
        on_mistake_(blame(directive, error.what()));
      }
    }
    if (state_.values.settings.cluster_enabled) fit_to_cluster(state_.values.settings);
  }

 private:
  void fit_to_cluster(Settings& settings) const {
    settings.databases = 1;
    const auto primary = last_.find(find_setting("replicaof"));
    if (settings.replicaof && primary != last_.end())
      on_mistake_(blame(primary->second, "replicaof directive not allowed in cluster mode"));
  }

  struct Included {
    std::string path;
    std::string text;
  };

  void assign(const SettingRow& row, const Directive& directive, int depth) {
    Settings& settings = state_.values.settings;
    row.assign_line(state_.values, directive.words, !last_.contains(&row));
    // These two are checked only once the commands are known.
    if (row.name == "user") settings.user_origins[directive.words[0]] = directive.origin;
    if (row.name == "rename-command") settings.rename_command.back().origin = directive.origin;
    // At once, since the paths that follow are relative to it.
    if (row.name == "dir") settings.dir = config_file::enter_directory(settings.dir);
    last_[&row] = directive;
    state_.given.insert(&row);
    if (depth > 0) state_.included.insert(&row);
    if (depth > 0 && row.name == "user") state_.users_from_elsewhere.insert(directive.words[0]);
  }

  static std::vector<Included> read_included(const Directive& directive, int depth) {
    if (directive.words.size() != 1) syntax::wrong_number_of_arguments();
    if (depth == max_include_depth) {
      throw ConfigError(fmt::format("nested more than {} deep: does a file include itself?", depth));
    }
    std::vector<Included> files;
    for (const std::string& path : config_file::expand(directive.words[0])) {
      files.push_back({path, config_file::read(path)});
    }
    return files;
  }

  State& state_;
  OnMistake on_mistake_;
  // The last line has named a secret setting, and given no value.
  bool lacks_secret_ = false;
  std::map<const SettingRow*, Directive> last_;
};

Config::Config() : state_(std::make_unique<State>()), settings_(&state_->values.settings) {
  on_proposal({"dir"}, [this] { settings_->dir = config_file::enter_directory(settings_->dir); });
}

Config::~Config() = default;

void Config::load(const CommandLine& command_line) { load(command_line, throw_mistake); }

std::vector<std::string> Config::check(const CommandLine& command_line) {
  std::vector<std::string> mistakes;
  try {
    load(command_line, [&](const std::string& message) { mistakes.push_back(message); });
  } catch (const ConfigError& error) {
    mistakes.emplace_back(error.what());  // The file cannot be read at all.
  }
  return mistakes;
}

void Config::load(const CommandLine& command_line, const OnMistake& on_mistake) {
  if (!command_line.file.empty()) state_->file = config_file::absolute(command_line.file);
  if (const char* defaults = std::getenv("AERIE_DEFAULTS")) load(defaults, "AERIE_DEFAULTS");
  state_->defaults = state_->values;
  for (const std::vector<std::string>& words : settings_->user) state_->users_from_elsewhere.insert(words[0]);

  Loader loader(*state_, on_mistake);
  if (!file().empty()) loader.read(config_file::read(file()), protocol::quote_if_needed(command_line.file));
  if (command_line.reads_standard_input) loader.read(config_file::read_standard_input(), "standard input");
  for (const Directive& flag : command_line.flags) loader.apply(flag);
  loader.finish();
  settings_->dir = config_file::enter_directory(".");
}

void Config::load(std::string_view text, std::string_view source) {
  Loader loader(*state_, throw_mistake);
  loader.read(text, source);
  loader.finish();
}

std::vector<std::string> Config::notes() const {
  std::vector<std::string> notes;
  const auto list = [&](SettingRow::Status status, std::string_view opening) {
    std::string names;
    for (const SettingRow* row : state_->given) {
      // Stock files spell out many defaults, which ask for nothing.
      if (row->status == status && !row->is(SettingRow::critical) &&
          row->show(state_->values) != row->show(SettingValues()))
        names += fmt::format("{}{}", names.empty() ? "" : ", ", row->name);
    }
    if (!names.empty()) notes.push_back(fmt::format("{}: {}", opening, names));
  };
  list(SettingRow::Status::irrelevant, "These settings tune nothing in Aerie and have no effect");
  list(SettingRow::Status::not_built, "These settings are for features that Aerie lacks and have no effect");
  return notes;
}

std::vector<std::string> Config::warnings() const { return warnings_for(settings(), SystemLimits::read()); }

const std::string& Config::file() const { return state_->file; }

void Config::on_change(std::initializer_list<std::string_view> names, std::function<void()> apply) {
  state_->hooks.emplace_back(names, std::move(apply));
}

void Config::on_proposal(std::initializer_list<std::string_view> names, std::function<void()> attempt) {
  state_->attempts.emplace_back(names, std::move(attempt));
}

void Config::keep_elsewhere(std::string_view name, std::function<void(Settings&)> report) {
  state_->kept_elsewhere[find_setting(name)] = std::move(report);
}

void Config::set(std::span<const Change> changes, Protected access) {
  const std::vector<const SettingRow*> rows = rows_to_change(changes, access);
  SettingValues other = state_->values;
  std::vector<const SettingRow*> changed;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const SettingRow& row = *rows[i];
    try {
      const std::string word(changes[i].value);
      if (row.type.accumulates) row.assign(other, {});
      row.assign(other, {&word, 1});
      refuse_if_unsafe_to_ignore(row, other);
    } catch (const ConfigError& error) {
      refuse_change(changes[i].name, error.what());
    }
    const bool differs = row.show(other) != row.show(state_->values);
    if (row.is(SettingRow::reread) && differs && access == Protected::refused)
      refuse_change(changes[i].name, protected_refusal);
    if (row.is(SettingRow::reread) || differs) changed.push_back(&row);
  }

  std::swap(state_->values, other);
  std::vector<const Hook*> succeeded;
  for (const Hook& attempt : state_->attempts) {
    const SettingRow* reason = attempt.reason_among(changed);
    if (reason == nullptr) continue;
    try {
      attempt.apply();
      succeeded.push_back(&attempt);
    } catch (const std::exception& error) {
      std::swap(state_->values, other);
      refuse_change(reason->name, error.what() + undo(succeeded));
    }
  }
  for (const Hook& hook : state_->hooks) {
    if (hook.reason_among(changed)) hook.apply();
  }
}

void Config::set(std::string_view name, std::string_view value) {
  const Change change{name, value};
  set({&change, 1});
}

std::vector<Config::Value> Config::get(std::span<const std::string_view> patterns) const {
  std::vector<Value> values;
  std::set<std::string_view> seen;
  for (const std::string_view pattern : patterns) {
    const bool is_name = pattern.find_first_of("*?[") == std::string_view::npos;
    for (const SettingRow& row : setting_rows()) {
      if (row.is(SettingRow::file_only) || (row.is(SettingRow::hidden) && !is_name)) continue;
      if (row.is(SettingRow::valkey) && pattern == "*") continue;
      for (const std::string_view name : {row.name, row.alias, pattern == "*" ? "" : row.valkey_name}) {
        const bool matches =
            is_name ? is_keyword(pattern, name) : glob_match(pattern, name, Case::insensitive);
        if (name.empty() || !matches || !seen.insert(name).second) continue;
        values.push_back({std::string(is_name ? pattern : name), state_->show(row)});
      }
    }
  }
  return values;
}

void Config::rewrite() const {
  if (file().empty()) throw ConfigError("The server is running without a config file");
  SettingValues current = state_->values;
  for (const auto& [row, report] : state_->kept_elsewhere) report(current.settings);
  try {
    const std::string text = config_file::exists(file()) ? config_file::read(file()) : "";
    config_file::replace(file(), rewrite_config(text, state_->defaults, current, state_->included));
  } catch (const ConfigError& error) {
    throw ConfigError(fmt::format("Rewriting config file: {}", error.what()));
  }
}

const std::set<std::string>& Config::users_from_elsewhere() const { return state_->users_from_elsewhere; }

bool Config::is_known(std::string_view name) { return find_setting(name) != nullptr; }

bool Config::is_secret(std::string_view name) {
  const SettingRow* row = find_setting(name);
  return row != nullptr && row->is(SettingRow::secret);
}

}  // namespace aerie
