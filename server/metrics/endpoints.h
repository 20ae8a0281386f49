#pragma once

#include <string_view>

#include "server/metrics/http_message.h"
#include "server/metrics/scrape.h"
#include "server/metrics/sources.h"

// What `metrics-port` serves.
//
//   HTTP     The HttpServer has an HttpConnection for each peer, whose HttpReader parses the requests.
//   paths    Endpoints answers them from the Sources, which are all const: no request can run a command.
//   metrics  A Scrape goes through the Collectors a piece at a time, and they write to its Exposition.
namespace aerie::metrics {

class Endpoints {
 public:
  // The table of commands is complete.
  explicit Endpoints(const Sources& sources);
  Endpoints(const Endpoints&) = delete;

  // The response may refer to this object.
  HttpResponse get(std::string_view path) const;

 private:
  Sources from_;
  Collectors collectors_;
};

}  // namespace aerie::metrics
