#pragma once

#include <cstdint>
#include <string>

#include "store/rdb/command_writer.h"
#include "store/types/stream/frozen.h"
#include "store/types/stream/stream.h"

namespace aerie::store::rdb {

// Writes a big stream as commands, in these parts:
//
//   outline   one RESTORE of the groups, their consumers and the idempotency records
//   orphans   pending entries whose stream entry has gone. XCLAIM takes no such ID, so each gets a
//   placeholder,
//             which is then trimmed away
//   entries   XADD for each, and then XSETID
//   pending   XCLAIM for each that has a consumer
//   released  XNACK for the others, in their order
class StreamCommandWriter final : public CommandWriter {
 public:
  StreamCommandWriter(const Entry& entry, AppendCommand append)
      : CommandWriter(entry, append), view_(*entry.object()) {}

 private:
  enum class Part : std::uint8_t { outline, orphans, entries, pending, released, done };

  Frozen& view() override { return view_; }
  bool write_commands() override;

  // Each writes some of its part, and says whether that is complete.
  bool write_part(const Stream& stream);
  void write_outline(const Stream& stream);
  bool write_entries(const StreamLog& log);
  bool write_of_groups(const Stream& stream);
  bool write_pending(const StreamGroup& group, const StreamLog& log);
  bool write_released(const StreamGroup& group);
  void make_pending(const StreamGroup& group, const PendingEntry& entry);

  FrozenStream view_;
  Part part_ = Part::outline;
  // Where to go on: at the first of each that is not before these.
  std::string group_;
  StreamId id_;
  std::uint64_t turn_ = 0;
  Words words_;
};

}  // namespace aerie::store::rdb
