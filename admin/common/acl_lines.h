#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "server/acl/user.h"

namespace aerie::admin {

struct AclLineError {
  std::size_t line = 0;  // From 1.
  // It never repeats what could be a password.
  std::string cause;
};

// The first mistake of each line of an ACL file. The server stops at the first line that has one.
std::vector<AclLineError> acl_line_errors(std::string_view text, const RuleContext& context);

}  // namespace aerie::admin
