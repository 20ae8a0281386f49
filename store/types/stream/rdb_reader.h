#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "store/rdb/input.h"
#include "store/rdb/words.h"
#include "store/types/stream/stream.h"

namespace aerie::store::rdb {

class ListpackReader;

// Reads one stream, which rdb_writer.h draws, a few nodes, groups or producers at a time.
class StreamReader {
 public:
  StreamReader(Input& in, Code type) : in_(in), type_(type), left_(in.count()) {}

  // Says whether the stream is complete.
  bool read_some(Stream stream);

 private:
  enum class Part : std::uint8_t { nodes, groups, producers, done };
  struct Pending {
    StreamId id;
    Time delivered;
    std::int64_t deliveries;
    // A place among the group's consumers, in the order of the file.
    std::optional<std::size_t> owner;
  };

  void read_item(Stream& stream);
  void finish_part(Stream& stream);

  void read_node(Stream& stream);
  void read_entry_words(ListpackReader& node, bool shares_fields, StreamWords fields);
  void read_marks(StreamLog& log);
  void read_group(Stream& stream);
  void read_pending();
  void read_consumers(StreamGroup& group);
  void read_released(StreamGroup& group);
  Pending& next_unowned();
  void read_limits(StreamIdempotency& idempotency);
  void read_producer(StreamIdempotency& idempotency);

  StreamId read_id() { return {in_.length(), in_.length()}; }

  Input& in_;
  Code type_;
  Part part_ = Part::nodes;
  // Of this part's items.
  std::uint64_t left_;
  Words fields_;
  Words words_;
  std::vector<Pending> pending_;
};

}  // namespace aerie::store::rdb
