#pragma once

#include "store/keyspace/event.h"

namespace aerie::events {

inline constexpr Event xadd{"xadd", NotifyClass::stream};
inline constexpr Event xtrim{"xtrim", NotifyClass::stream, EventTrait::minor};
inline constexpr Event xdel{"xdel", NotifyClass::stream, EventTrait::minor};
inline constexpr Event xsetid{"xsetid", NotifyClass::stream, EventTrait::keeps_content};
inline constexpr Event xgroup_create{"xgroup-create", NotifyClass::stream,
                                     EventTrait::keeps_content | EventTrait::minor};
inline constexpr Event xgroup_createconsumer{"xgroup-createconsumer", NotifyClass::stream,
                                             EventTrait::keeps_content | EventTrait::minor};
inline constexpr Event xgroup_delconsumer{"xgroup-delconsumer", NotifyClass::stream,
                                          EventTrait::keeps_content | EventTrait::minor};
inline constexpr Event xgroup_destroy{"xgroup-destroy", NotifyClass::stream, EventTrait::keeps_content};
inline constexpr Event xgroup_setid{"xgroup-setid", NotifyClass::stream, EventTrait::keeps_content};

}  // namespace aerie::events
