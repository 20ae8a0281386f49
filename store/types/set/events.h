#pragma once

#include "store/keyspace/event.h"

namespace aerie::events {

inline constexpr Event sadd{"sadd", NotifyClass::set};
inline constexpr Event srem{"srem", NotifyClass::set};
inline constexpr Event spop{"spop", NotifyClass::set};
inline constexpr Event sinterstore{"sinterstore", NotifyClass::set};
inline constexpr Event sunionstore{"sunionstore", NotifyClass::set};
inline constexpr Event sdiffstore{"sdiffstore", NotifyClass::set};

}  // namespace aerie::events
