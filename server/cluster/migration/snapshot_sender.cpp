#include "server/cluster/migration/snapshot_sender.h"

#include <utility>
#include <vector>

#include "protocol/request_writer.h"
#include "server/net/transport.h"
#include "server/scripting/scripting.h"
#include "store/rdb/command_writer.h"
#include "store/rdb/payload.h"

namespace aerie::cluster {

namespace rdb = store::rdb;

void CommandEncoder::write_small(rdb::Buffer& out, const store::Entry& entry, const Origin& /*origin*/,
                                 bool /*is_awaited*/) {
  rdb::write_as_commands(out, entry, protocol::append_command);
}

std::unique_ptr<rdb::FrozenWriter> CommandEncoder::freeze(rdb::Buffer& /*head*/, const store::Entry& entry,
                                                          const Origin& /*origin*/) {
  return rdb::CommandWriter::freeze(entry, protocol::append_command);
}

void CommandEncoder::write_end(rdb::Buffer& out) {
  out.append(protocol::encode_command({"CLUSTER", "SYNCSLOTS", "SNAPSHOT-EOF"}));
}

SnapshotSender::SnapshotSender(std::shared_ptr<SnapshotPipe> pipe, Scripting& scripting, const Clock& clock)
    : clock_(clock),
      front_("+SLOTSSNAPSHOT\r\n"),
      reader_(std::in_place, std::move(pipe)),
      last_progress_(clock.steady()) {
  std::vector<std::string_view> libraries;
  for (const auto& [name, library] : scripting.functions().libraries()) libraries.push_back(library.code);
  if (!libraries.empty())
    protocol::append_command(
        front_, {"FUNCTION", "RESTORE", rdb::dump_functions(libraries, false).view(), "REPLACE"});
  protocol::append_command(front_, {"SELECT", "0"});
}

std::chrono::nanoseconds SnapshotSender::stalled_for() {
  if (empty()) last_progress_ = clock_.steady();
  return clock_.steady() - last_progress_;
}

ssize_t SnapshotSender::send(Transport& transport) {
  const std::string_view bytes = front_.empty() ? reader_.value().front().substr(0, 512 * kibibyte) : front_;
  iovec part{const_cast<char*>(bytes.data()), bytes.size()};
  const ssize_t count = transport.send_parts({&part, 1});
  if (count <= 0) return count;
  last_progress_ = clock_.steady();
  if (front_.empty()) {
    reader_.value().consume(static_cast<std::size_t>(count));
  } else {
    front_.erase(0, static_cast<std::size_t>(count));
  }
  return count;
}

}  // namespace aerie::cluster
