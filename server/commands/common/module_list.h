#pragma once

#include "protocol/reply_writer.h"
#include "server/config/built_in_modules.h"

namespace aerie {

// For MODULE LIST and HELLO.
inline void write_module_list(protocol::ReplyWriter& reply) {
  reply.array(built_in_modules.size());
  for (const BuiltInModule& module : built_in_modules) {
    reply.map(4);
    reply.bulk("name");
    reply.bulk(module.name);
    reply.bulk("ver");
    reply.integer(module.version);
    // Redis too gives no path for what is built in.
    reply.bulk("path");
    reply.bulk("");
    reply.bulk("args");
    reply.array(0);
  }
}

}  // namespace aerie
