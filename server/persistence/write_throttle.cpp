#include "server/persistence/write_throttle.h"

#include <algorithm>
#include <utility>

#include "server/engine/engine.h"
#include "server/info/info.h"
#include "server/process/log.h"
#include "server/session/sessions.h"

namespace aerie {

WriteThrottle::WriteThrottle(const Parts& parts, const SnapshotSink& sink,
                             std::function<std::size_t()> growth)
    : parts_(parts), sink_(sink), growth_(std::move(growth)), data_size_(parts.dataset.memory()) {
  parts.engine.gates.install(Gate::slow_snapshot, [this](const Request& request) { return admit(request); });
}

WriteThrottle::~WriteThrottle() {
  parts_.engine.gates.set_for_everyone(Gate::slow_snapshot, false);
  resume_writers();
}

std::size_t WriteThrottle::limit() const {
  const Settings& settings = parts_.settings;
  if (settings.snapshot_memory_limit > 0) return settings.snapshot_memory_limit;
  const ByteCount usual = std::max<ByteCount>(data_size_ / 4, 256 * mebibyte);
  return settings.maxmemory > 0 ? std::min(usual, settings.maxmemory / 2) : usual;
}

bool WriteThrottle::is_over_limit() const {
  const std::uint64_t written = is_on_ ? sink_.written() - written_when_on_ : 0;
  const double part_written =
      std::min(static_cast<double>(written) / static_cast<double>(data_size_ + 1), 1.0);
  const auto rise = static_cast<std::size_t>(static_cast<double>(limit()) * part_written / 4);
  // A file that has failed holds nothing for long.
  return !sink_.has_failed() && growth_() > std::max(limit(), growth_when_on_) + rise;
}

void WriteThrottle::update() {
  if (!is_over_limit()) return resume_writers();
  if (std::exchange(is_on_, true)) return;
  written_when_on_ = sink_.written();
  growth_when_on_ = growth_();
  parts_.engine.gates.set_for_everyone(Gate::slow_snapshot, true);
  log::warning(
      "Slowing writes to the pace of the disk or the replica: old versions that wait for the snapshot have "
      "passed "
      "snapshot-memory-limit ({})",
      human_bytes(limit()));
}

Verdict WriteThrottle::admit(const Request& request) {
  const Session& session = request.session;
  const bool is_queued = session.in_transaction() && !is_exec(request.command);
  // A script may write whatever its row says, and a message changes no key.
  const CommandFlag writes = request.command.group == Group::pubsub
                                 ? CommandFlag::write
                                 : CommandFlag::write | CommandFlag::may_replicate;
  if (session.origin != Session::Origin::client || is_queued || !is_over_limit() || !request.is(writes))
    return {};
  waiting_.push_back(session.id);
  return {Verdict::Kind::wait};
}

void WriteThrottle::resume_writers() {
  if (waiting_.empty()) return;
  // They take turns to be first, since one pipeline can use up all the room that there is.
  std::rotate(waiting_.begin(), waiting_.begin() + 1, waiting_.end());
  parts_.sessions.resume_all(std::exchange(waiting_, {}));
}

}  // namespace aerie
