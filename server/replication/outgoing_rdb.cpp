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

rdb::Format format_for(RdbSupport rdb_support, rdb::Needs needs) {
  if (rdb_support == RdbSupport::redis_7_0) return needs.minimum;
  return rdb_support == RdbSupport::valkey_9 ? rdb::format_for_valkey(needs) : rdb::oldest_format(needs);
}

}  // namespace

OutgoingRdb::OutgoingRdb(const Parts& parts, ReplicationStream& stream, RdbSupport rdb_support,
                         std::optional<std::uint64_t> file_number)
    : persistence_(parts.persistence), rdb_support_(rdb_support) {
  if (file_number) {
    path_ = fmt::format("{}/temp-{}-outgoing-{}.rdb", parts.settings.dir, getpid(), *file_number);
  } else {
    pipe_ = std::make_shared<SnapshotPipe>(persistence_.disk().worker, parts.settings.rdbchecksum
                                                                           ? SnapshotPipe::Trailer::checksum
                                                                           : SnapshotPipe::Trailer::zeros);
  }
  const auto at_instant = [this, &stream](AuxFields& /*fields*/) {
    position_ = stream.position();
    stream.force_select();
  };
  ticket_ = persistence_.snapshots.request(
      {.pipe = pipe_,
       .path = path_,
       .keeps_cache = true,
       .format = [rdb_support](rdb::Needs needs) { return format_for(rdb_support, needs); },
       .at_instant = at_instant,
       .at_end = [this](const SnapshotResult& result) { open(result); }});
}

OutgoingRdb::~OutgoingRdb() {
  persistence_.snapshots.cancel(ticket_);
  // Closing a big file that has been removed takes long.
  if (file_) {
    persistence_.disk().worker.submit([file = std::move(file_)] {}, {});
  } else if (!pipe_) {
    remove_name();
  }
}

void OutgoingRdb::open(const SnapshotResult& result) try {
  error_ = result.error;
  if (!error_.empty() || pipe_) return;
  size_ = result.size;
  file_ = persistence_.disk().files.open(path_, FileSystem::Mode::read);
  remove_name();
} catch (const std::system_error& error) {
  error_ = error.what();
}

void OutgoingRdb::remove_name() {
  const Disk& disk = persistence_.disk();
  disk.worker.submit([&files = disk.files, path = path_] { files.remove(path); }, {});
}

std::string keyless_rdb(Scripting& scripting, bool with_functions) {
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
