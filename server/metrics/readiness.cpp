#include "server/metrics/readiness.h"

#include "server/cluster/cluster.h"
#include "server/persistence/persistence.h"
#include "server/replication/replication.h"

namespace aerie::metrics {

std::optional<std::string_view> why_not_ready(const Sources& from) {
  const ReplicaRole& role = from.replication.role;
  if (from.persistence.loader.is_loading() && !role.serves_during_full_sync())
    return "LOADING The data is being loaded";
  if (from.gates.is_on_for_everyone(Gate::busy_script)) return "BUSY A script has been running for too long";
  if (from.gates.is_on_for_everyone(Gate::disk_error)) return "MISCONF The data cannot be saved";
  if (role.is_replica() && !role.has_synced())
    return "MASTERDOWN This replica has yet to sync with a primary";
  if (from.gates.is_on_for_everyone(Gate::primary_down))
    return "MASTERDOWN The link to the primary is down, and replica-serve-stale-data is no";
  if (from.cluster && !from.cluster->member.is_cluster_up()) return "CLUSTERDOWN The cluster is down";
  return std::nullopt;
}

}  // namespace aerie::metrics
