#include "store/rdb/command_writer.h"

#include "store/compression/strings.h"
#include "store/keyspace/value.h"
#include "store/rdb/codec.h"
#include "store/rdb/payload.h"

namespace aerie::store::rdb {

void write_as_commands(Buffer& out, const Entry& entry, AppendCommand append) {
  const ReadOnlyValue value(entry);
  const Expiry expiry = entry.expiry();
  std::string commands;
  if (entry.is(Type::string)) {
    TextBuffer buffer;
    append(commands, {"SET", entry.key(), compressed::text_of(value, buffer)}, {});
  } else {
    append(commands, {"RESTORE", entry.key(), "0", dump_value(value, false).view()}, {});
  }
  if (expiry) append(commands, {"PEXPIREAT", entry.key(), *expiry}, {});
  out.append(commands);
}

std::unique_ptr<FrozenWriter> CommandWriter::freeze(const Entry& entry, AppendCommand append) {
  return is_big(entry) ? codec_of(entry.type()).freeze_as_commands(entry, append) : nullptr;
}

bool CommandWriter::write_items(Output& out) {
  // A step may pass over items and add nothing.
  constexpr int max_steps = 256;
  bool has_more = true;
  for (int left = max_steps; left > 0 && has_more && has_time(); --left) has_more = write_commands();
  if (items_.size() > 0) add_command({adding_, key_}, items_.views());
  if (!has_more && expiry_) add_command({"PEXPIREAT", key_, *expiry_});
  out.take_whole_slice().append(commands_);
  items_.clear();
  commands_.clear();
  return has_more;
}

}  // namespace aerie::store::rdb
