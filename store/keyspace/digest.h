#pragma once

#include "base/digest.h"
#include "store/keyspace/keyspace.h"
#include "store/keyspace/value.h"

namespace aerie::store {

// Covers the type, the content and the expiry time.
Digest digest_of(const Value& value);
// Keys that have expired count until they are removed.
Digest digest_of(const Keyspace& keyspace);

}  // namespace aerie::store
