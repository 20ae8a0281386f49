#pragma once

#include "store/keyspace/event.h"

namespace aerie::events {

inline constexpr Event json_set{"json.set", NotifyClass::module_event};
inline constexpr Event json_mset{"json.mset", NotifyClass::module_event};
inline constexpr Event json_merge{"json.merge", NotifyClass::module_event};
inline constexpr Event json_del{"json.del", NotifyClass::module_event};
inline constexpr Event json_clear{"json.clear", NotifyClass::module_event};
inline constexpr Event json_toggle{"json.toggle", NotifyClass::module_event};
inline constexpr Event json_numincrby{"json.numincrby", NotifyClass::module_event};
inline constexpr Event json_nummultby{"json.nummultby", NotifyClass::module_event};
inline constexpr Event json_numpowby{"json.numpowby", NotifyClass::module_event};
inline constexpr Event json_strappend{"json.strappend", NotifyClass::module_event};
inline constexpr Event json_arrappend{"json.arrappend", NotifyClass::module_event};
inline constexpr Event json_arrinsert{"json.arrinsert", NotifyClass::module_event};
inline constexpr Event json_arrpop{"json.arrpop", NotifyClass::module_event};
inline constexpr Event json_arrtrim{"json.arrtrim", NotifyClass::module_event};

}  // namespace aerie::events
