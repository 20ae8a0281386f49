#pragma once

#include "store/keyspace/event.h"

namespace aerie::events {

inline constexpr Event hset{"hset", NotifyClass::hash};
inline constexpr Event hdel{"hdel", NotifyClass::hash};
inline constexpr Event hincrby{"hincrby", NotifyClass::hash};
inline constexpr Event hincrbyfloat{"hincrbyfloat", NotifyClass::hash};
inline constexpr Event hexpire{"hexpire", NotifyClass::hash, EventTrait::may_set_expiry};
inline constexpr Event hpersist{"hpersist", NotifyClass::hash};
inline constexpr Event hexpired{"hexpired", NotifyClass::hash};

}  // namespace aerie::events
