#pragma once

#include <chrono>

#include "admin/client/channel.h"
#include "admin/client/url.h"

namespace aerie::admin {

struct TopOptions {
  Url url;
  TlsFiles tls;
  std::chrono::milliseconds interval{1000};
  // For connecting, and for each round trip.
  std::chrono::seconds timeout{5};
  bool tracks_hot_keys = true;
};

}  // namespace aerie::admin
