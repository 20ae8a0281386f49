#pragma once

#include "store/keyspace/event.h"

namespace aerie::events {

inline constexpr Event zadd{"zadd", NotifyClass::zset};
inline constexpr Event zincr{"zincr", NotifyClass::zset};
inline constexpr Event zrem{"zrem", NotifyClass::zset};
inline constexpr Event zremrangebyscore{"zremrangebyscore", NotifyClass::zset};
inline constexpr Event zremrangebyrank{"zremrangebyrank", NotifyClass::zset};
inline constexpr Event zremrangebylex{"zremrangebylex", NotifyClass::zset};
inline constexpr Event zinterstore{"zinterstore", NotifyClass::zset};
inline constexpr Event zunionstore{"zunionstore", NotifyClass::zset};
inline constexpr Event zdiffstore{"zdiffstore", NotifyClass::zset};
inline constexpr Event zrangestore{"zrangestore", NotifyClass::zset};
inline constexpr Event zpopmin{"zpopmin", NotifyClass::zset};
inline constexpr Event zpopmax{"zpopmax", NotifyClass::zset};
inline constexpr Event georadiusstore{"georadiusstore", NotifyClass::zset};
inline constexpr Event geosearchstore{"geosearchstore", NotifyClass::zset};

}  // namespace aerie::events
