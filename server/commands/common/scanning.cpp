#include "server/commands/common/scanning.h"

#include <optional>
#include <string>

#include "store/keyspace/type_descriptor.h"

namespace aerie {

store::Cursor to_cursor(std::string_view word, store::Cursor limit) {
  const std::optional<std::uint64_t> cursor = parse_unsigned(excerpt(word));
  if (!cursor) fail("ERR invalid cursor");
  return *cursor % limit;
}

ScanOptions ScanOptions::read(ArgumentReader& args, Extra extra) {
  ScanOptions options;
  while (!args.done()) {
    if (args.accept("count", 1)) {
      const std::int64_t count = args.next_integer();
      if (count < 1) args.reject();
      options.count = static_cast<std::size_t>(count);
    } else if (args.accept("match", 1)) {
      options.pattern = args.next();
      if (options.pattern == "*") options.pattern.reset();
    } else if (extra == Extra::type && args.accept("type", 1)) {
      options.type = args.next();
    } else if (args.accept("novalues")) {
      if (extra != Extra::novalues) args.reject("ERR NOVALUES option can only be used in HSCAN");
      options.novalues = true;
    } else if (extra == Extra::noscores && args.accept("noscores")) {
      options.novalues = true;
    } else {
      args.reject_next();
    }
  }
  return options;
}

bool ScanOptions::matches(store::Type actual) const {
  return !type || is_keyword(*type, store::name_of(actual));
}

bool is_live(Call& call, const store::Entry& entry) {
  if (!entry.expired_by(call.now())) return true;
  const std::string name(entry.key());
  return static_cast<bool>(call.read(name, Use::peek));
}

ScanStep scan_keys(Call& call, store::Cursor cursor, const ScanOptions& options) {
  ScanStep step;
  step.next = call.dataset().database(call.session.db).scan(cursor, [&](const store::Entry& entry) {
    ++step.visited;
    if (!options.matches(entry.key()) || !is_live(call, entry)) return;
    if (!options.matches(entry.type())) return;
    call.reply.bulk(entry.key());
    ++step.replied;
  });
  return step;
}

void finish_scan_reply(ReplyWriter& reply, ReplyWriter::Placeholder start, store::Cursor next,
                       std::size_t elements) {
  reply.finish_array(start, elements);
  const std::string cursor = std::to_string(next);
  reply.buffer().insert(start, "*2\r\n$" + std::to_string(cursor.size()) + "\r\n" + cursor + "\r\n");
}

}  // namespace aerie
