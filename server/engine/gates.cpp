#include "server/engine/gates.h"

#include <algorithm>
#include <span>

namespace aerie {
namespace {

using enum Gate;

// The orders are Redis's, which decide the error where several apply.
constexpr std::array of_requests{authentication, not_in_transaction, acl,
                                 cluster,        redirect,           memory,
                                 disk_error,     too_few_replicas,   read_only_replica,
                                 subscribed,     primary_down,       loading,
                                 busy_script,    from_replica,       pause,
                                 slow_snapshot,  transaction};
constexpr std::array of_exec{acl};
constexpr std::array of_scripts{primary_down, acl, read_only_script, cluster};
constexpr std::array of_first_writes{
    primary_down, acl, read_only_script, read_only_replica, disk_error, too_few_replicas, cluster, memory};

std::span<const Gate> before(Gate end, std::span<const Gate> gates) {
  return {gates.begin(), std::ranges::find(gates, end)};
}

std::span<const Gate> gates_of(Path path) {
  switch (path) {
    case Path::request: return of_requests;
    case Path::retry: return before(pause, of_requests);
    case Path::exec: return of_exec;
    case Path::script: return of_scripts;
    case Path::first_write_of_script: return of_first_writes;
    case Path::first_write_of_allow_oom_script: return before(memory, of_first_writes);
    case Path::replay: break;
  }
  return {};
}

}  // namespace

Verdict Gates::admit(const Request& request, Path path, Gate passed) const {
  const Gate on = without(for_everyone_ | request.session.gates, passed);
  for (const Gate gate : gates_of(path)) {
    if (!has(on, gate)) continue;
    Verdict verdict = keepers_[index_of(gate)](request);
    if (!verdict.passes()) return verdict;
  }
  return {};
}

}  // namespace aerie
