#pragma once

#include <cstdint>
#include <string>

#include "store/rdb/output.h"
#include "store/types/stream/stream.h"

// A stream is saved as follows. Each part is there from the type whose number it shows.
//
//   stream:    count, (ID, node)..., size, last ID, [19] first ID, greatest deleted ID, entries added,
//              count, group..., [26] duration, max size, count, producer..., added, duplicates
//   node:      a listpack: live count, deleted count, count, field..., 0, entry...
//   entry:     flags, ID less the node's (2), value... or count, (field, value)..., number of these items
//   group:     name, last ID, [19] entries read, count, (ID, time, deliveries)..., count, consumer...,
//              [27] count, released ID...
//   consumer:  name, time seen, [21] time active, count, pending ID...
//   producer:  name, count, (iid, ID)...
//
// The IDs of nodes and of pending entries are 16 bytes, big-endian. The others are two lengths.
namespace aerie::store::rdb {

// Writes one stream in slices. It keeps only names and IDs between them.
class StreamWriter {
 public:
  explicit StreamWriter(Code type) : type_(type) {}

  // Says whether the stream is complete.
  bool write_some(Output& out, const Stream& stream);

 private:
  enum class Part : std::uint8_t {
    start,
    nodes,
    group,
    pending,
    consumer,
    consumers_pending,
    released,
    producers,
    done
  };

  // Each writes some of its part, and gives the part to go on with.
  Part step(Output& out, const Stream& stream);
  Part write_node(Output& out, const Stream& stream);
  Part write_group(Output& out, const Stream& stream);
  Part write_pending(Output& out, const StreamGroup& group);
  Part write_consumer(Output& out, const StreamGroup& group);
  Part write_consumers_pending(Output& out, const StreamGroup& group);
  Part write_released(Output& out, const StreamGroup& group);
  Part write_producer(Output& out, const StreamIdempotency& idempotency);

  Part leave_group();

  Code type_;
  Part part_ = Part::start;
  // Where to go on: at the first of each that is not before these.
  StreamId id_;
  std::string group_;
  std::string consumer_;
  std::string producer_;
  std::uint64_t turn_ = 0;
  Buffer node_;
};

}  // namespace aerie::store::rdb
