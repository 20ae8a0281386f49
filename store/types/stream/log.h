#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include "store/keyspace/encoding_limits.h"
#include "store/types/stream/entry_block.h"
#include "store/types/stream/id.h"
#include "store/types/stream/tree.h"

namespace aerie::store {

// Which of the oldest entries are to go: those beyond a length, or else those before an ID.
struct StreamTrim {
  std::optional<std::uint64_t> max_length;
  StreamId min_id;
  // Only whole blocks go.
  bool is_approximate = false;
  // Unless 0: a block that could take the number of removed entries past this is left alone.
  std::uint64_t limit = 0;
  // With `may_go`: it refuses every later entry, so later blocks are not looked at.
  StreamId newest_candidate = StreamId::max();
};

// A stream's entries, and what it remembers of those that have gone.
class StreamLog {
 public:
  // The most bytes that one entry's words may have together.
  static constexpr std::size_t largest_entry = std::size_t{1} << 30;
  using Visit = std::function<bool(const StreamEntry&)>;

  std::uint64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  // For saving: a walk can resume with visit_from(block.key().next()).
  const streams::Tree<StreamBlock>& blocks() const { return blocks_; }

  // 0-0 if there is no entry.
  StreamId first_id() const;
  std::optional<StreamEntry> first_from(StreamId id) const;
  std::optional<StreamEntry> last() const;
  std::optional<StreamEntry> find(StreamId id) const;
  // These go through the entries from `low` to `high` until `visit` returns false.
  void visit(StreamId low, StreamId high, const Visit& visit) const;
  void visit_backwards(StreamId low, StreamId high, const Visit& visit) const;

  // `id` must be greater than every entry's. It becomes last_id, and counts in entries_added.
  void append(StreamId id, StreamWords words, const EncodingLimits& limits);
  // False if there is no such entry. It counts in max_deleted_id, which trimming does not.
  bool erase(StreamId id);
  // These give the number removed. The second asks `may_go` about each entry, and is never approximate.
  // As in Redis, it ends with the first block that the rule does not want gone whole, whatever was spared.
  std::uint64_t trim(const StreamTrim& rule);
  std::uint64_t trim(const StreamTrim& rule, const std::function<bool(StreamId)>& may_go);

  // How many entries were ever added up to `id`, if the deletions let that be known.
  std::optional<std::int64_t> added_up_to(StreamId id) const;
  bool may_have_gaps_from(StreamId id) const {
    return !empty() && max_deleted_id != StreamId{} && id <= max_deleted_id;
  }

  std::size_t memory() const { return blocks_.memory(); }
  std::uint64_t relocate_some(std::uint64_t cursor) { return blocks_.relocate_some(cursor); }
  bool dispose(std::size_t& budget) { return blocks_.dispose(budget); }

  // A loader sets these after the entries. last_id is never below an entry's.
  StreamId last_id;
  StreamId max_deleted_id;
  std::uint64_t entries_added = 0;

 private:
  bool is_beyond(const StreamTrim& rule, StreamId id, std::uint64_t count) const;
  std::uint64_t trim_block(StreamBlock& block, const StreamTrim& rule,
                           const std::function<bool(StreamId)>& may_go);
  void remove(StreamBlock& block, std::size_t from, std::size_t to, std::size_t count);

  streams::Tree<StreamBlock> blocks_;
  std::uint64_t size_ = 0;
};

}  // namespace aerie::store
