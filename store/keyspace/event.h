#pragma once

#include <cstdint>

#include "base/flags.h"
#include "store/keyspace/notify_class.h"

namespace aerie {

// The ways in which an event may matter less, or more, than an ordinary change.
enum class EventTrait : std::uint8_t {
  none = 0,
  // WATCH and client-side caching pass it over: it only accompanies another event, or concerns bookkeeping.
  keeps_content = 1 << 0,
  // It neither gives a blocked client anything nor takes its key away, so thousands need not run again.
  minor = 1 << 1,
  read_only = 1 << 2,
  // The key, or a field, may now have an expiry time that it did not have.
  may_set_expiry = 1 << 3,
};
void is_bit_set(EventTrait);

// What happened to a key. Each type declares its own events, in the events.h of its folder.
struct Event {
  bool is(EventTrait any) const { return has(traits, any); }

  // As keyspace notifications have it.
  const char* name;
  NotifyClass notify_class;
  EventTrait traits = EventTrait::none;
};

namespace events {

// A change that Redis sends no notification for.
inline constexpr Event unannounced{"", NotifyClass::none};
inline constexpr Event del{"del", NotifyClass::generic};
inline constexpr Event expire{"expire", NotifyClass::generic, EventTrait::minor | EventTrait::may_set_expiry};
inline constexpr Event persist{"persist", NotifyClass::generic, EventTrait::minor};
inline constexpr Event rename_from{"rename_from", NotifyClass::generic};
inline constexpr Event rename_to{"rename_to", NotifyClass::generic, EventTrait::may_set_expiry};
inline constexpr Event move_from{"move_from", NotifyClass::generic};
inline constexpr Event move_to{"move_to", NotifyClass::generic, EventTrait::may_set_expiry};
inline constexpr Event copy_to{"copy_to", NotifyClass::generic, EventTrait::may_set_expiry};
inline constexpr Event restore{"restore", NotifyClass::generic, EventTrait::may_set_expiry};
inline constexpr Event expired{"expired", NotifyClass::expired};
inline constexpr Event evicted{"evicted", NotifyClass::evicted};
inline constexpr Event keymiss{"keymiss", NotifyClass::key_miss,
                               EventTrait::keeps_content | EventTrait::read_only};
inline constexpr Event new_key{"new", NotifyClass::new_key, EventTrait::keeps_content};
inline constexpr Event overwritten{"overwritten", NotifyClass::overwritten, EventTrait::keeps_content};
inline constexpr Event type_changed{"type_changed", NotifyClass::type_changed, EventTrait::keeps_content};

}  // namespace events
}  // namespace aerie
