#pragma once

#include <string>
#include <vector>

#include "admin/common/report.h"

namespace aerie::admin {

struct CheckConfigOptions {
  // As aerie-server would be given them.
  std::vector<std::string> server_arguments;
};

// Like the server, it enters the folder that `dir` names. It writes nothing, and opens no data file.
Report check_config(const CheckConfigOptions& options);

}  // namespace aerie::admin
