#pragma once

#include "store/keyspace/event.h"

namespace aerie::events {

inline constexpr Event arset{"arset", NotifyClass::array};
inline constexpr Event armset{"armset", NotifyClass::array};
inline constexpr Event ardel{"ardel", NotifyClass::array};
inline constexpr Event ardelrange{"ardelrange", NotifyClass::array};
inline constexpr Event arinsert{"arinsert", NotifyClass::array};
inline constexpr Event arring{"arring", NotifyClass::array};
inline constexpr Event arseek{"arseek", NotifyClass::array};

}  // namespace aerie::events
