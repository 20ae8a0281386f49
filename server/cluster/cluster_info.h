#pragma once

#include "server/info/info.h"

namespace aerie::cluster {

class Cluster;

// The fields of CLUSTER INFO.
InfoFields cluster_info(const Cluster& cluster);

}  // namespace aerie::cluster
