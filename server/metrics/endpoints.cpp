#include "server/metrics/endpoints.h"

#include <string>

#include "server/metrics/readiness.h"

namespace aerie::metrics {

Endpoints::Endpoints(const Sources& sources) : from_(sources) {
  add_server_collectors(collectors_, from_);
  add_info_collectors(collectors_, from_);
  add_replication_collectors(collectors_, from_);
  add_database_collectors(collectors_, from_);
  add_command_collectors(collectors_, from_);
  add_aerie_collectors(collectors_, from_);
}

HttpResponse Endpoints::get(std::string_view path) const {
  if (path == "/metrics")
    return {.stream = Scrape(collectors_), .content_type = "text/plain; version=0.0.4; charset=utf-8"};
  if (path == "/healthz") return {HttpStatus::ok, "OK\n"};
  if (path != "/readyz") return {HttpStatus::not_found, "There are /metrics, /healthz and /readyz\n"};
  if (const auto cause = why_not_ready(from_)) return {HttpStatus::unavailable, std::string(*cause) + '\n'};
  return {HttpStatus::ok, "OK\n"};
}

}  // namespace aerie::metrics
