#pragma once

#include "server/cluster/gossip/environment.h"

namespace aerie::cluster {

// For a replica, at each tick: the primary that it should move to, or null. That is one which has lost all
// its working replicas. Of the replicas of the best-supplied primaries, the one with the least ID goes.
Node* primary_in_need(const Environment& environment);

}  // namespace aerie::cluster
