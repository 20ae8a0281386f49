#pragma once

#include "store/keyspace/event.h"

namespace aerie::events {

inline constexpr Event lpush{"lpush", NotifyClass::list};
inline constexpr Event rpush{"rpush", NotifyClass::list};
inline constexpr Event lpop{"lpop", NotifyClass::list};
inline constexpr Event rpop{"rpop", NotifyClass::list};
inline constexpr Event linsert{"linsert", NotifyClass::list};
inline constexpr Event lset{"lset", NotifyClass::list};
inline constexpr Event lrem{"lrem", NotifyClass::list};
inline constexpr Event ltrim{"ltrim", NotifyClass::list};
inline constexpr Event sortstore{"sortstore", NotifyClass::list};

}  // namespace aerie::events
