#include "admin/preflight/preflight.h"

#include <fmt/core.h>

#include "admin/preflight/feature_checks.h"

namespace aerie::admin {
namespace {

InfoReply check_server(Survey& survey) {
  const std::optional<Reply> reply =
      survey.ask({"INFO"}, "server", "the version, the mode and the databases");
  if (!reply) return {};
  InfoReply info(reply->text);
  const std::string valkey = info.text("valkey_version");
  survey.report.set("server", valkey.empty() ? "Redis " + info.text("redis_version") : "Valkey " + valkey);
  survey.report.set("used_memory", Size{info.number("used_memory")});
  survey.report.set("uptime_seconds", info.number("uptime_in_seconds"));
  const std::string mode = info.text("redis_mode") + info.text("server_mode");
  if (mode == "cluster" && !valkey.empty()) {
    survey.report.add(Severity::problem, "server",
                      "the server runs in Valkey's cluster mode, and Aerie joins only Redis's");
  } else if (!mode.empty() && mode != "standalone" && mode != "cluster") {
    survey.report.add(Severity::problem, "server",
                      fmt::format("the server runs in {} mode, which Aerie lacks", shown_key(mode)));
  }
  return info;
}

std::string verdict_on(const Report& report) {
  const std::uint64_t obstacles = report.count(Severity::problem);
  const std::string found = obstacles == 0 ? "Found no obstacle" : "Found " + counted(obstacles, "obstacle");
  if (report.count(Severity::unchecked) == 0) return found + " to moving to Aerie.";
  return found + " in what could be read, but not everything could be.";
}

}  // namespace

Report preflight(const PreflightOptions& options) try {
  Client source(options.url, options.tls, options.timeout);
  if (const Reply pong = source.call({"PING"}); pong.is_unavailable())
    throw std::runtime_error("the server answers " + pong.text);
  OfflineServer aerie;
  Report report;
  report.set("address", options.url.address());
  Survey survey{source, aerie, report};
  const InfoReply info = check_server(survey);
  check_commands(survey);
  check_modules(survey);
  check_search_indexes(survey);
  check_functions(survey);
  check_settings(survey);
  check_users(survey);
  sample_keys(survey, info, options.sample);
  report.summary = verdict_on(report);
  return report;
} catch (const std::runtime_error& error) {
  throw std::runtime_error(fmt::format("{}: {}", options.url.address(), error.what()));
}

}  // namespace aerie::admin
