#include "admin/invocation.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "admin/data/moment.h"
#include "protocol/words.h"

namespace aerie::admin {
namespace {

constexpr const char* path_help = "An RDB file, an AOF's folder or manifest, or a single AOF file";

// main() has taken --json out already, wherever it stood. It is declared for the sake of --help.
void describe(CLI::App& app, const std::string& footer) {
  app.add_flag("--json")->description("Print the report as JSON");
  app.footer(footer);
}

void add_renames(CLI::App& command, Renames& renames) {
  command.add_option("--rename-command", renames, "As the server that wrote the AOF has it. May be repeated")
      ->type_name("COMMAND NAME")
      ->allow_extra_args(false);
}

std::optional<std::string> password_from_environment() {
  for (const char* name : {"AERIE_ADMIN_PASSWORD", "REDISCLI_AUTH"}) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return value;
  }
  return std::nullopt;
}

void add_check_config(CLI::App& app) {
  CLI::App& command =
      *app.add_subcommand("check-config", "Find every problem in the configuration, ACL and TLS files");
  command.add_option("FILE", "A redis.conf. Any --setting value may follow, as for aerie-server");
  describe(command, R"(It binds no port and touches no data. Run it as the server's user.

Examples:
  aerie-admin check-config /etc/redis/redis.conf
  aerie-admin check-config redis.conf --maxmemory 2gb --aclfile users.acl)");
}

void add_check_data(CLI::App& app, Invocation& result) {
  const auto options = std::make_shared<CheckDataOptions>();
  CLI::App& command =
      *app.add_subcommand("check-data", "Verify a snapshot or an AOF, and show what it holds");
  command.add_option("PATH", options->path, path_help)->required();
  command.add_option("--top", options->top, "How many prefixes and big keys to list")
      ->check(CLI::Range(std::size_t{1}, CheckDataOptions::max_top))
      ->capture_default_str();
  command.add_option("--separator", options->separator, "What ends a key's prefix")->capture_default_str();
  add_renames(command, options->renames);
  describe(command, R"(Examples:
  aerie-admin check-data dump.rdb
  aerie-admin check-data appendonlydir --top 20 --json)");
  command.callback([options, &result] { result = *options; });
}

void add_repair(CLI::App& app, Invocation& result) {
  const auto options = std::make_shared<RepairOptions>();
  CLI::App& command = *app.add_subcommand("repair", "Salvage what is whole from a damaged snapshot or AOF");
  command.add_option("PATH", options->path, path_help)->required();
  command
      .add_option_function<std::string>(
          "--into", [options](const std::string& folder) { options->into = folder; },
          "A new or empty folder for the salvaged data")
      ->type_name("FOLDER");
  add_renames(command, options->renames);
  describe(command, R"(PATH is never changed. Without --into, it only shows what would be kept.

Examples:
  aerie-admin repair appendonlydir
  aerie-admin repair dump.rdb --into salvaged)");
  command.callback([options, &result] { result = *options; });
}

void add_restore(CLI::App& app, Invocation& result) {
  const auto options = std::make_shared<RestoreOptions>();
  const auto take_time = [options](const std::string& text) {
    options->to = parse_moment(text);
    if (!options->to)
      throw std::runtime_error("--to takes Unix time in seconds, or ISO 8601 such as 2026-03-01T09:30:00Z");
  };
  const auto take_command = [options](const std::string& text) {
    options->before_last = protocol::split_words(text).value_or(std::vector<std::string>());
    if (options->before_last.empty())
      throw std::runtime_error("--before-last takes a command, such as FLUSHALL or 'DEL mykey'");
  };
  CLI::App& command = *app.add_subcommand("restore", "Get the data of an earlier moment from an AOF");
  command.add_option("PATH", options->path, "An AOF's folder or manifest, or a single AOF file")->required();
  command.add_option_function<std::string>("--to", take_time, "Keep the writes up to the end of this second")
      ->type_name("TIME");
  command
      .add_option_function<std::string>("--before-last", take_command,
                                        "Keep the writes before the last of these")
      ->type_name("COMMAND");
  command.add_option("--into", options->into, "A new or empty folder for the restored data")
      ->type_name("FOLDER")
      ->required();
  add_renames(command, options->renames);
  describe(command, R"(PATH is never changed. TIME is Unix time in seconds, or ISO 8601, which is local time
unless it has a zone. --to needs an AOF that was written with aof-timestamp-enabled yes.

Examples:
  aerie-admin restore appendonlydir --before-last FLUSHALL --into restored
  aerie-admin restore appendonlydir --before-last 'DEL orders' --into restored
  aerie-admin restore appendonlydir --to 2026-03-01T09:30:00Z --into restored)");
  command.callback([options, &result] {
    if (options->to.has_value() != options->before_last.empty())
      throw std::runtime_error("restore needs either --to or --before-last");
    result = *options;
  });
}

template <class Duration>
void add_duration(CLI::App& command, const std::string& name, Duration& value, const std::string& help,
                  int min) {
  constexpr int max = 86'400;
  command
      .add_option_function<int>(
          name, [&value](int count) { value = Duration(count); }, help)
      ->check(CLI::Range(min, max))
      ->default_str(std::to_string(value.count()));
}

void add_url(CLI::App& command, Url& url) {
  command
      .add_option_function<std::string>(
          "URL", [&url](const std::string& text) { url = Url::parse(text, password_from_environment()); },
          "redis://[[user]:password@]host[:port], or rediss://")
      ->required();
}

void add_tls_files(CLI::App& command, TlsFiles& files) {
  command.add_option("--cacert", files.ca_certificate, "The authorities to trust, in place of the system's")
      ->type_name("FILE");
  CLI::Option* certificate = command.add_option("--cert", files.certificate, "A client certificate");
  CLI::Option* key = command.add_option("--key", files.key, "Its private key");
  certificate->type_name("FILE")->needs(key);
  key->type_name("FILE")->needs(certificate);
}

void check_tls_files(const Url& url, const TlsFiles& files) {
  if (!url.uses_tls && !(files.ca_certificate.empty() && files.key.empty()))
    throw std::runtime_error("--cacert, --cert and --key need a URL that starts with rediss://");
}

void add_preflight(CLI::App& app, Invocation& result) {
  const auto options = std::make_shared<PreflightOptions>();
  CLI::App& command =
      *app.add_subcommand("preflight", "List the obstacles to moving a live Redis or Valkey to Aerie");
  add_url(command, options->url);
  command.add_option("--sample", options->sample.max_keys, "The most keys to look at")
      ->check(CLI::Range(std::uint64_t{1}, SampleLimits::highest_max_keys))
      ->capture_default_str();
  add_duration(command, "--time-limit", options->sample.max_time, "Seconds after which sampling stops", 1);
  add_duration(command, "--pause", options->sample.pause,
               "Milliseconds to wait after each round trip for keys", 0);
  add_duration(command, "--timeout", options->timeout,
               "Seconds to wait for the connection, and for each reply", 1);
  add_tls_files(command, options->tls);
  describe(command, R"(It only reads. The password may come from AERIE_ADMIN_PASSWORD or REDISCLI_AUTH.

Examples:
  aerie-admin preflight redis://127.0.0.1:6379
  AERIE_ADMIN_PASSWORD=secret aerie-admin preflight rediss://auditor@localhost:6380 --cacert ca.crt)");
  command.callback([options, &result] {
    check_tls_files(options->url, options->tls);
    result = *options;
  });
}

void add_top(CLI::App& app, Invocation& result) {
  const auto options = std::make_shared<TopOptions>();
  CLI::App& command = *app.add_subcommand("top", "Watch a live server, or all nodes of a cluster");
  add_url(command, options->url);
  add_duration(command, "--interval", options->interval, "Milliseconds between samples", 100);
  add_duration(command, "--timeout", options->timeout, "Seconds to wait for a connection, and for each reply",
               1);
  command.add_flag_callback(
      "--no-tracking", [options] { options->tracks_hot_keys = false; }, "Never send HOTKEYS START");
  add_tls_files(command, options->tls);
  command.footer(R"(Without a terminal it prints one picture as text, and ends. The password may come from
AERIE_ADMIN_PASSWORD or REDISCLI_AUTH.

Examples:
  aerie-admin top redis://127.0.0.1:6379
  aerie-admin top rediss://watcher@localhost:6380 --cacert ca.crt --interval 5000
  aerie-admin top redis://127.0.0.1:6379 > now.txt)");
  command.callback([options, &result] {
    check_tls_files(options->url, options->tls);
    result = *options;
  });
}

// CLI11 quotes the words that it cannot use, and a stray one may be a password.
std::string safe_message(const CLI::ParseError& error, const CLI::App& app) {
  const std::string message = error.what();
  if (dynamic_cast<const CLI::ExtrasError*>(&error) == nullptr)
    return message.find('@') == std::string::npos ? message : "an option lacks its value";
  for (const std::string& word : app.remaining(true)) {
    if (word.starts_with("--")) return "there is no option " + word.substr(0, word.find('='));
  }
  return "there are more arguments than the subcommand takes";
}

}  // namespace

Invocation parse_invocation(std::span<const std::string> arguments) {
  // Its arguments are the server's, whose rules are not CLI11's.
  const auto asks_for_help = [](const std::string& word) { return word == "--help" || word == "-h"; };
  if (!arguments.empty() && arguments[0] == "check-config" && std::ranges::none_of(arguments, asks_for_help))
    return CheckConfigOptions{{arguments.begin() + 1, arguments.end()}};

  CLI::App app("Checks and recovers Aerie's files, watches a server, and prepares a move from Redis.",
               "aerie-admin");
  Invocation result;
  app.set_version_flag("-v,--version", "aerie-admin " AERIE_VERSION);
  app.require_subcommand(1);
  add_check_config(app);
  add_check_data(app, result);
  add_repair(app, result);
  add_restore(app, result);
  add_preflight(app, result);
  add_top(app, result);
  describe(app, R"(Exit codes: 0 fine, 1 problems found, 2 wrong usage or cannot run.

Examples:
  aerie-admin check-config redis.conf
  aerie-admin check-data dump.rdb
  aerie-admin restore appendonlydir --before-last FLUSHALL --into restored
  aerie-admin preflight redis://127.0.0.1:6379
  aerie-admin top redis://127.0.0.1:6379
  aerie-admin restore --help)");
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text, text);
    return HelpText{text.str()};
  } catch (const CLI::ParseError& error) {
    throw std::runtime_error(safe_message(error, app) + ". See --help");
  }
  return result;
}

}  // namespace aerie::admin
