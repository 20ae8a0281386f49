#pragma once

#include <chrono>

#include "admin/client/channel.h"
#include "admin/client/url.h"
#include "admin/common/report.h"
#include "admin/preflight/key_sampler.h"

// A Client, on a Channel, reads the source: the Redis or Valkey that is to be left. feature_checks.h and
// key_sampler.h try what it has on an OfflineServer. No command that is sent changes anything beyond its own
// connection.
namespace aerie::admin {

struct PreflightOptions {
  Url url;
  TlsFiles tls;
  SampleLimits sample;
  // For connecting, and for each round trip.
  std::chrono::seconds timeout{10};
};

Report preflight(const PreflightOptions& options);

}  // namespace aerie::admin
