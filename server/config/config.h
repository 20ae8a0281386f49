#pragma once

#include <functional>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/config/config_error.h"
#include "server/config/settings.h"

// Settings has the values, and a SettingRow for each says how it is spelled, in a syntax from syntax.h.
// Config applies the Directives of the files and the command line to them, and rewrite.h writes them back.
namespace aerie {

struct CommandLine;

// Owns the Settings: fills them at start, changes them for CONFIG SET, and writes them back to the file.
// Setting `dir` changes the process's working directory.
class Config {
 public:
  struct Change {
    std::string_view name;
    std::string_view value;
  };
  struct Value {
    std::string name;
    std::string value;
  };
  enum class Protected : bool { refused, allowed };

  Config();
  ~Config();

  // The reference is good for the Config's life, and sees every change.
  const Settings& settings() const { return *settings_; }

  // At the start, when the system allows fewer than were asked for.
  void lower_maxclients(std::uint32_t limit) { settings_->maxclients = limit; }

  // Reads AERIE_DEFAULTS, the file, standard input and the flags, in that order. No hook runs.
  // Throws a ConfigError that names the file, the line and the cause.
  void load(const CommandLine& command_line);

  // The same for text in redis.conf syntax, which messages call `source`.
  void load(std::string_view text, std::string_view source);

  // As the first load(), but goes on after a mistake, and gives them all.
  std::vector<std::string> check(const CommandLine& command_line);
  // What is allowed, and yet unlikely to work on this machine, one line each.
  std::vector<std::string> warnings() const;
  // What the log should say about the loaded settings that have no effect, one line each.
  std::vector<std::string> notes() const;

  // The absolute path of the file that was loaded, or nothing.
  const std::string& file() const;

  // Has `apply` called, once, after a set() that changed any of `names` has succeeded. It cannot refuse.
  void on_change(std::initializer_list<std::string_view> names, std::function<void()> apply);
  // The same before that, for what can fail and can be taken back. To refuse, `attempt` throws any
  // std::exception with the cause, having changed nothing. The old values then come back, and the attempts
  // that succeeded are called again.
  void on_proposal(std::initializer_list<std::string_view> names, std::function<void()> attempt);

  // Makes all of the changes or none. Throws a ConfigError with Redis's text for CONFIG SET, less "ERR ".
  void set(std::span<const Change> changes, Protected access = Protected::allowed);
  void set(std::string_view name, std::string_view value);

  // The settings that match any of the glob patterns, each once.
  std::vector<Value> get(std::span<const std::string_view> patterns) const;

  // Brings the file up to date with the settings, atomically. Throws a ConfigError.
  void rewrite() const;
  // For a setting that is read only at the start, after which a subsystem has the real state: the primary, or
  // the users. `report` writes that into a copy of the settings, for get() and rewrite().
  void keep_elsewhere(std::string_view name, std::function<void(Settings&)> report);

  // Those whose `user` lines rewrite() cannot reach: they are in an included file, or in AERIE_DEFAULTS.
  const std::set<std::string>& users_from_elsewhere() const;

  // Whether the value of this setting must stay out of SLOWLOG and MONITOR.
  static bool is_secret(std::string_view name);
  static bool is_known(std::string_view name);

 private:
  class Loader;
  struct State;

  void load(const CommandLine& command_line, const std::function<void(const std::string&)>& on_mistake);

  std::unique_ptr<State> state_;
  Settings* settings_;
};

}  // namespace aerie
