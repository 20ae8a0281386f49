#pragma once

#include "store/keyspace/event.h"

namespace aerie::events {

inline constexpr Event set{"set", NotifyClass::string};
inline constexpr Event setrange{"setrange", NotifyClass::string};
inline constexpr Event incrby{"incrby", NotifyClass::string};
inline constexpr Event incrbyfloat{"incrbyfloat", NotifyClass::string};
inline constexpr Event append{"append", NotifyClass::string};
inline constexpr Event setbit{"setbit", NotifyClass::string};
inline constexpr Event pfadd{"pfadd", NotifyClass::string};

}  // namespace aerie::events
