#pragma once

#include <cstdint>
#include <string_view>

#include "server/config/settings.h"

namespace aerie {

// What happened to a key, as keyspace notifications name it.
enum class Event : std::uint8_t {
  unannounced,  // A change that Redis sends no notification for.
  del,
  expire,
  persist,
  rename_from,
  rename_to,
  move_from,
  move_to,
  copy_to,
  restore,
  set,
  setrange,
  incrby,
  incrbyfloat,
  append,
  setbit,
  pfadd,
  lpush,
  rpush,
  lpop,
  rpop,
  linsert,
  lset,
  lrem,
  ltrim,
  sortstore,
  sadd,
  srem,
  spop,
  sinterstore,
  sunionstore,
  sdiffstore,
  hset,
  hdel,
  hincrby,
  hincrbyfloat,
  hexpire,
  hpersist,
  hexpired,
  zadd,
  zincr,
  zrem,
  zremrangebyscore,
  zremrangebyrank,
  zremrangebylex,
  zinterstore,
  zunionstore,
  zdiffstore,
  zrangestore,
  zpopmin,
  zpopmax,
  georadiusstore,
  geosearchstore,
  xadd,
  xtrim,
  xdel,
  xsetid,
  xgroup_create,
  xgroup_createconsumer,
  xgroup_delconsumer,
  xgroup_destroy,
  xgroup_setid,
  expired,
  evicted,
  keymiss,
  new_key,
  overwritten,
  type_changed,
};

std::string_view name_of(Event event);
NotifyClass class_of(Event event);
// Whether WATCH and client-side caching count it as a change. Some events only accompany another, and a
// stream's consumer groups are not its content.
bool changes_content(Event event);

}  // namespace aerie
