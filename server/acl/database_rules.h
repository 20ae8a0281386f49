#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "server/acl/denial.h"
#include "server/command/command.h"

namespace aerie {

// The databases that Valkey's rules `alldbs`, `resetdbs` and `db=0,2` leave allowed. At first all are.
class DatabaseRules {
 public:
  // False if the rule is none of those. Throws a RuleError.
  bool apply(std::string_view rule);
  std::optional<Denial> check(const Request& request) const;
  bool allows(int db) const { return !allowed_ || allowed_->contains(db); }
  bool allows_all() const { return !allowed_; }
  // Empty while all are allowed, so that Redis can read the user too.
  std::string rule() const;

 private:
  std::optional<std::set<std::int64_t>> allowed_;
};

// The database in which a request will run. In MULTI, that follows from the queue.
int database_of(const Request& request);

}  // namespace aerie
