#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/glob.h"
#include "server/engine/call.h"
#include "store/table/directory.h"

// What SCAN, SSCAN, HSCAN and ZSCAN share.
namespace aerie {

store::Cursor to_cursor(std::string_view word, store::Cursor limit = store::Directory::cursor_limit);

struct ScanOptions {
  enum class Extra : std::uint8_t { none, type, novalues, noscores };

  // Reads the rest of the request, which may also hold the `extra` option.
  static ScanOptions read(ArgumentReader& args, Extra extra = Extra::none);
  bool matches(std::string_view name) const { return !pattern || glob_match(*pattern, name); }
  bool matches(store::Type actual) const;

  std::optional<std::string_view> pattern;
  std::size_t count = 10;
  std::optional<std::string_view> type;
  // Or no scores.
  bool novalues = false;
};

// What one step of a walk did.
struct ScanStep {
  store::Cursor next = 0;
  std::size_t visited = 0;  // Matching or not.
  std::size_t replied = 0;  // Elements of the reply.
};

// May remove the entry, if it has expired.
bool is_live(Call& call, const store::Entry& entry);
// Replies with the matching keys of one bucket of the selected database.
ScanStep scan_keys(Call& call, store::Cursor cursor, const ScanOptions& options);

void finish_scan_reply(ReplyWriter& reply, ReplyWriter::Placeholder start, store::Cursor next,
                       std::size_t elements);

// The whole reply. step(cursor) replies with the elements of one bucket, or of all of a packed value, and
// gives a ScanStep.
template <class Step>
void reply_with_scan(ReplyWriter& reply, store::Cursor cursor, const ScanOptions& options, Step step) {
  const ReplyWriter::Placeholder start = reply.defer();
  std::size_t visited = 0;
  std::size_t replied = 0;
  do {
    const ScanStep done = step(cursor);
    cursor = done.next;
    visited += done.visited;
    replied += done.replied;
  } while (cursor != 0 && visited < options.count);
  finish_scan_reply(reply, start, cursor, replied);
}

// The reply for a key that is missing.
inline void reply_with_empty_scan(ReplyWriter& reply) { finish_scan_reply(reply, reply.defer(), 0, 0); }

}  // namespace aerie
