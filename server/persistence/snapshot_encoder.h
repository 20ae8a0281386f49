#pragma once

#include <cstddef>
#include <memory>
#include <set>

#include "store/keyspace/entry.h"
#include "store/rdb/frozen_writer.h"
#include "store/rdb/writer.h"

namespace aerie {

// What a SnapshotWalk turns keys into: an RDB file, or a migrating slot's commands.
class SnapshotEncoder {
 public:
  // A database as it was at the instant.
  struct Origin {
    int number;
    std::size_t keys;
    std::size_t keys_with_expiry;
  };

  virtual ~SnapshotEncoder() = default;

  // `is_awaited` if a writer waits for this.
  virtual void write_small(store::rdb::Buffer& out, const store::Entry& entry, const Origin& origin,
                           bool is_awaited) = 0;
  // Null if the value is to go by write_small(). Otherwise `head` is given what comes before its slices.
  virtual std::unique_ptr<store::rdb::FrozenWriter> freeze(store::rdb::Buffer& head,
                                                           const store::Entry& entry,
                                                           const Origin& origin) = 0;
  // A big value comes between the last small key and the next.
  virtual void note_big_value() {}
  virtual void write_end(store::rdb::Buffer& out) = 0;
};

class RdbEncoder final : public SnapshotEncoder {
 public:
  explicit RdbEncoder(const store::rdb::WriteOptions& options) : options_(options) {}

 private:
  void write_small(store::rdb::Buffer& out, const store::Entry& entry, const Origin& origin,
                   bool is_awaited) override;
  std::unique_ptr<store::rdb::FrozenWriter> freeze(store::rdb::Buffer& head, const store::Entry& entry,
                                                   const Origin& origin) override;
  void note_big_value() override { selected_ = -1; }
  void write_end(store::rdb::Buffer& out) override { store::rdb::write_end_mark(out); }

  store::rdb::WriteOptions options_;
  int selected_ = -1;
  // The databases whose size has been written.
  std::set<int> announced_;
};

}  // namespace aerie
