#pragma once

#include <cstddef>

#include "protocol/reply_writer.h"
#include "store/types/list/list.h"

namespace aerie {

// An array of `count` items, after `skip` others at one end.
inline void reply_items(protocol::ReplyWriter& reply, const store::List& list, store::End from,
                        std::size_t skip, std::size_t count) {
  reply.array(count);
  Digits digits;
  list.walk(from, skip, count, [&](const store::ListItem& item) {
    reply.bulk(item.text(digits));
    return !reply.abandoned();
  });
}

}  // namespace aerie
