#include "server/replication/outgoing_rdb.h"

#include <fmt/core.h>
#include <unistd.h>

#include <system_error>
#include <utility>

#include "server/persistence/persistence.h"
#include "server/scripting/scripting.h"
#include "store/rdb/crc64.h"
#include "store/rdb/writer.h"

namespace aerie {
namespace {

namespace rdb = store::rdb;

rdb::Format format_for(Readership readership, rdb::Needs needs) {
  if (readership == Readership::redis_7_0) needs.consumer_activity = false;
  return readership == Readership::valkey_9 ? rdb::format_for_valkey(needs) : rdb::oldest_format(needs);
}

}  // namespace

OutgoingCopy::OutgoingCopy(const ReplicationParts& parts, History& history, Readership readership,
                           std::uint64_t number)
    : persistence_(parts.persistence),
      readership_(readership),
      path_(fmt::format("{}/temp-{}-outgoing-{}.rdb", parts.settings.dir, getpid(), number)) {
  const auto at_instant = [this, &history](AuxFields& /*fields*/) {
    position_ = history.position();
    history.select_anew();
  };
  ticket_ = persistence_.snapshots.request(
      {.path = path_,
       .keeps_cache = true,
       .format = [readership](rdb::Needs needs) { return format_for(readership, needs); },
       .at_instant = at_instant,
       .at_end = [this](const SnapshotResult& result) { open(result); }});
}

OutgoingCopy::~OutgoingCopy() {
  persistence_.snapshots.cancel(ticket_);
  // Closing a big file that has been removed takes long.
  file_ ? persistence_.disk().worker.submit([file = std::move(file_)] {}, {}) : remove_name();
}

void OutgoingCopy::open(const SnapshotResult& result) try {
  error_ = result.error;
  if (!error_.empty()) return;
  size_ = result.size;
  file_ = persistence_.disk().files.open(path_, FileSystem::Mode::read);
  remove_name();
} catch (const std::system_error& error) {
  error_ = error.what();
}

void OutgoingCopy::remove_name() {
  const Disk& disk = persistence_.disk();
  disk.worker.submit([&files = disk.files, path = path_] { files.remove(path); }, {});
}

std::string keyless_copy(Scripting& scripting, bool with_functions) {
  rdb::Buffer bytes;
  rdb::write_header(bytes, rdb::Format::redis_7_0);
  if (with_functions) {
    for (const auto& [name, library] : scripting.functions().libraries())
      rdb::write_function(bytes, library.code, rdb::Compression::off);
  }
  rdb::write_end_mark(bytes);
  rdb::write_checksum(bytes, rdb::crc64(0, bytes.view()));
  return std::string(bytes.view());
}

}  // namespace aerie
