#include "store/keyspace/event.h"

#include <array>
#include <cstddef>

namespace aerie {
namespace {

struct Description {
  Event event;
  std::string_view name;
  NotifyClass notify_class;
};

constexpr auto descriptions = std::to_array<Description>({
    {Event::unannounced, "", NotifyClass::generic},
    {Event::del, "del", NotifyClass::generic},
    {Event::expire, "expire", NotifyClass::generic},
    {Event::persist, "persist", NotifyClass::generic},
    {Event::rename_from, "rename_from", NotifyClass::generic},
    {Event::rename_to, "rename_to", NotifyClass::generic},
    {Event::move_from, "move_from", NotifyClass::generic},
    {Event::move_to, "move_to", NotifyClass::generic},
    {Event::copy_to, "copy_to", NotifyClass::generic},
    {Event::restore, "restore", NotifyClass::generic},
    {Event::set, "set", NotifyClass::string},
    {Event::setrange, "setrange", NotifyClass::string},
    {Event::incrby, "incrby", NotifyClass::string},
    {Event::incrbyfloat, "incrbyfloat", NotifyClass::string},
    {Event::append, "append", NotifyClass::string},
    {Event::setbit, "setbit", NotifyClass::string},
    {Event::pfadd, "pfadd", NotifyClass::string},
    {Event::lpush, "lpush", NotifyClass::list},
    {Event::rpush, "rpush", NotifyClass::list},
    {Event::lpop, "lpop", NotifyClass::list},
    {Event::rpop, "rpop", NotifyClass::list},
    {Event::linsert, "linsert", NotifyClass::list},
    {Event::lset, "lset", NotifyClass::list},
    {Event::lrem, "lrem", NotifyClass::list},
    {Event::ltrim, "ltrim", NotifyClass::list},
    {Event::sortstore, "sortstore", NotifyClass::list},
    {Event::sadd, "sadd", NotifyClass::set},
    {Event::srem, "srem", NotifyClass::set},
    {Event::spop, "spop", NotifyClass::set},
    {Event::sinterstore, "sinterstore", NotifyClass::set},
    {Event::sunionstore, "sunionstore", NotifyClass::set},
    {Event::sdiffstore, "sdiffstore", NotifyClass::set},
    {Event::hset, "hset", NotifyClass::hash},
    {Event::hdel, "hdel", NotifyClass::hash},
    {Event::hincrby, "hincrby", NotifyClass::hash},
    {Event::hincrbyfloat, "hincrbyfloat", NotifyClass::hash},
    {Event::hexpire, "hexpire", NotifyClass::hash},
    {Event::hpersist, "hpersist", NotifyClass::hash},
    {Event::hexpired, "hexpired", NotifyClass::hash},
    {Event::zadd, "zadd", NotifyClass::zset},
    {Event::zincr, "zincr", NotifyClass::zset},
    {Event::zrem, "zrem", NotifyClass::zset},
    {Event::zremrangebyscore, "zremrangebyscore", NotifyClass::zset},
    {Event::zremrangebyrank, "zremrangebyrank", NotifyClass::zset},
    {Event::zremrangebylex, "zremrangebylex", NotifyClass::zset},
    {Event::zinterstore, "zinterstore", NotifyClass::zset},
    {Event::zunionstore, "zunionstore", NotifyClass::zset},
    {Event::zdiffstore, "zdiffstore", NotifyClass::zset},
    {Event::zrangestore, "zrangestore", NotifyClass::zset},
    {Event::zpopmin, "zpopmin", NotifyClass::zset},
    {Event::zpopmax, "zpopmax", NotifyClass::zset},
    {Event::georadiusstore, "georadiusstore", NotifyClass::zset},
    {Event::geosearchstore, "geosearchstore", NotifyClass::zset},
    {Event::xadd, "xadd", NotifyClass::stream},
    {Event::xtrim, "xtrim", NotifyClass::stream},
    {Event::xdel, "xdel", NotifyClass::stream},
    {Event::xsetid, "xsetid", NotifyClass::stream},
    {Event::xgroup_create, "xgroup-create", NotifyClass::stream},
    {Event::xgroup_createconsumer, "xgroup-createconsumer", NotifyClass::stream},
    {Event::xgroup_delconsumer, "xgroup-delconsumer", NotifyClass::stream},
    {Event::xgroup_destroy, "xgroup-destroy", NotifyClass::stream},
    {Event::xgroup_setid, "xgroup-setid", NotifyClass::stream},
    {Event::expired, "expired", NotifyClass::expired},
    {Event::evicted, "evicted", NotifyClass::evicted},
    {Event::keymiss, "keymiss", NotifyClass::key_miss},
    {Event::new_key, "new", NotifyClass::new_key},
    {Event::overwritten, "overwritten", NotifyClass::overwritten},
    {Event::type_changed, "type_changed", NotifyClass::type_changed},
});

constexpr bool is_in_order() {
  for (std::size_t index = 0; index < descriptions.size(); ++index) {
    if (descriptions[index].event != static_cast<Event>(index)) return false;
  }
  return descriptions.back().event == Event::type_changed;
}
static_assert(is_in_order());

}  // namespace

std::string_view name_of(Event event) { return descriptions[static_cast<std::size_t>(event)].name; }

NotifyClass class_of(Event event) { return descriptions[static_cast<std::size_t>(event)].notify_class; }

bool changes_content(Event event) {
  const bool is_bookkeeping = event >= Event::xsetid && event <= Event::xgroup_setid;
  return !is_bookkeeping && event < Event::keymiss;
}

}  // namespace aerie
