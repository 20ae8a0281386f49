#pragma once

#include "admin/common/report.h"
#include "server/config/config.h"

namespace aerie::admin {

// Reports each tls-* setting that the server could not use, and a certificate that is out of date or soon
// will be. With TLS off the server reads none of them, and neither does this.
void check_tls(const Config& config, Report& report);

}  // namespace aerie::admin
