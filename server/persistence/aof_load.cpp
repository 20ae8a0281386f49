#include "server/persistence/aof_load.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "base/scope_guard.h"
#include "server/command/command_table.h"
#include "server/command/renaming.h"
#include "server/config/log_privacy.h"
#include "server/engine/engine.h"
#include "server/persistence/rdb_load.h"
#include "server/process/log.h"
#include "server/scripting/scripting.h"

namespace aerie {
namespace {

using Mode = FileSystem::Mode;

// A command can fail for what the data is, as when a script kept some of its writes out of the AOF. With one
// of these errors, though, it cannot have been written so, or cannot be carried out here.
bool loses_data(std::string_view error) {
  constexpr std::array<std::string_view, 5> starts{errors::syntax, errors::no_such_database, "OOM",
                                                   "ERR DUMP payload", "ERR Bad data format"};
  return std::ranges::any_of(starts, [&](std::string_view start) { return error.starts_with(start); });
}

std::string unused_side_path(FileSystem& files, const std::string& path) {
  for (int number = 1;; ++number) {
    std::string side = fmt::format("{}.cut-{}", path, number);
    if (!files.exists(side)) return side;
  }
}

// Gives the words for the log on what has become of the bytes. A full disk is the usual cause of a torn file,
// so a failure must not stop the start.
std::string keep_tail(FileSystem& files, const File& from, std::uint64_t offset, const std::string& path) {
  std::string side_path;
  try {
    side_path = unused_side_path(files, path);
    const std::shared_ptr<File> to = files.open(side_path, Mode::create);
    std::string block(256 * kibibyte, '\0');
    for (std::uint64_t done = 0; const std::size_t count = from.read(offset + done, block); done += count)
      to->write(done, {block.data(), count});
    to->sync();
    files.sync_folder(folder_of(path));
    return "kept in " + side_path;
  } catch (const std::system_error& error) {
    if (!side_path.empty()) try_to_remove(files, side_path);
    return fmt::format("dropped, since no copy can be made ({})", error.what());
  }
}

}  // namespace

bool belongs_in_aof(const Command& command) {
  if (command.is(CommandFlag::admin))
    return command.name == "pfdebug" || command.full_name == "cluster|syncslots";
  return command.is(CommandFlag::write | CommandFlag::may_replicate | CommandFlag::readonly) ||
         command.group == Group::scripting || command.name == "select" || command.name == "ping";
}

AofLoad::AofLoad(const Parts& parts, std::vector<std::string> paths)
    : parts_(parts), paths_(std::move(paths)) {
  for (const std::string& path : paths_) {
    sizes_.push_back(parts.disk.files.open(path, Mode::read)->size());
    total_bytes_ += sizes_.back();
  }
}

std::uint64_t AofLoad::loaded_bytes() const {
  return finished_bytes_ + (preamble_ ? preamble_->loaded_bytes() : (reader_ ? reader_->offset() : 0));
}

bool AofLoad::step() {
  if (index_ == paths_.size()) return false;
  if (!file_) {
    open_next();
  } else if (preamble_) {
    if (preamble_->step()) return true;
    result_ = preamble_->result();
    // The fields tell of the base's instant, which the increments leave behind. INFO still shows one.
    std::erase_if(result_.fields, [](const auto& field) { return field.first != "used-mem"; });
    reader_.emplace(*file_, preamble_->loaded_bytes());
    preamble_.reset();
  } else if (!replay_some()) {
    reader_.reset();
    drop_cache_soon(parts_.disk, std::exchange(file_, nullptr));
    finished_bytes_ += sizes_[index_++];
  }
  return true;
}

void AofLoad::open_next() {
  file_ = parts_.disk.files.open(paths_[index_], Mode::read);
  session_.db = 0;
  if (index_ == 0) {
    std::array<char, 6> start{};
    if (store::rdb::Reader::recognises({start.data(), file_->read(0, start)})) {
      preamble_ =
          std::make_unique<RdbLoad>(RdbLoad::Parts{parts_.settings, parts_.disk, parts_.clock, parts_.dataset,
                                                   parts_.scripting, parts_.compression},
                                    file_, paths_[0], RdbLoad::Options{.keeps_expired = true});
      return;
    }
    parts_.dataset.flush(std::nullopt);
    parts_.scripting.flush_functions();
  }
  reader_.emplace(*file_, 0);
}

bool AofLoad::replay_some() {
  constexpr int commands_per_step = 64;
  // What is replayed is in the AOF already, and replicas have had it.
  Observers<PropagationSink> sinks = std::exchange(parts_.propagator.sinks, {});
  const ScopeGuard restore_sinks([&] { parts_.propagator.sinks = std::move(sinks); });
  parts_.dataset.set_time(parts_.clock.now());
  for (int left = commands_per_step; left > 0; --left) {
    const AofReader::Status status = reader_->next();
    if (status != AofReader::Status::command) {
      end_file(status);
      return false;
    }
    take(reader_->words());
  }
  if (!parts_.engine.is_running()) parts_.engine.settle();
  return true;
}

void AofLoad::take(Arguments words) {
  const Command* command = find_despite_renaming(parts_.engine.table(), words);
  if (!command)
    refuse(fmt::format("the command '{}' is unknown", word_for_log(excerpt(words[0], 64), parts_.settings)));
  if (!command->accepts(words.size()))
    refuse(fmt::format("'{}' has the wrong number of arguments", command->full_name));

  if (command->full_name == "multi") {
    // Older Redises really wrote a MULTI inside a transaction, and an EXEC outside one.
    if (!transaction_start_) transaction_start_ = reader_->offset();
  } else if (is_exec(*command)) {
    transaction_start_.reset();
    for (const QueuedCommand& queued : transaction_) run(*queued.command, queued.arguments.view());
    transaction_.clear();
  } else if (!belongs_in_aof(*command)) {
    refuse(fmt::format("'{}' has no place in an append-only file", command->full_name));
  } else if (transaction_start_) {
    transaction_.push_back({command, OwnedArguments(words)});
  } else {
    run(*command, words);
  }
}

void AofLoad::run(const Command& command, Arguments words) {
  constexpr std::uint64_t max_warnings = 10;
  parts_.engine.run_inner({session_, command, words}, Path::replay);
  if (const std::string_view reply = session_.output.front(); reply.starts_with('-')) {
    const std::string_view error = reply.substr(1, reply.find('\r') - 1);
    const std::string cause =
        fmt::format("'{}' fails with \"{}\"", command.full_name, error_for_log(error, parts_.settings));
    if (loses_data(error) || parts_.settings.propagation_error_behavior == PropagationErrors::panic)
      refuse(cause);
    if (++failed_commands_ <= max_warnings)
      log::warning("{}: {} at offset {}", paths_[index_], cause, reader_->offset());
  }
  session_.output.clear();
}

void AofLoad::end_file(AofReader::Status status) {
  using enum AofReader::Status;
  if (status == end && !transaction_start_) return;
  const Settings& settings = parts_.settings;
  const std::uint64_t sound_size = transaction_start_.value_or(reader_->offset());
  const std::uint64_t rest = sizes_[index_] - sound_size;
  const std::string_view cause = status == damaged    ? reader_->cause()
                                 : transaction_start_ ? "the file ends inside a transaction"
                                                      : "the file ends inside a command, or in zeros";
  if (finished_bytes_ + sizes_[index_] < total_bytes_) refuse(cause, ", and later files depend on it");
  if (status == damaged && rest > settings.aof_load_corrupt_tail_max_size) {
    refuse(
        cause,
        fmt::format(". To start without the last {0} bytes, set 'aof-load-corrupt-tail-max-size {0}'", rest));
  }
  if (status != damaged && !settings.aof_load_truncated)
    refuse(cause, ". To start without that end, set 'aof-load-truncated yes'");
  cut(sound_size, cause);
  transaction_start_.reset();
  transaction_.clear();
}

void AofLoad::cut(std::uint64_t offset, std::string_view cause) {
  FileSystem& files = parts_.disk.files;
  const std::string& path = paths_[index_];
  const std::shared_ptr<File> file = files.open(path, Mode::write);
  const std::string fate = keep_tail(files, *file, offset, path);
  file->truncate(offset);
  file->sync();
  log::warning("{}: {}. It is cut back to offset {}, and the {} bytes from there on are {}", path, cause,
               offset, sizes_[index_] - offset, fate);
}

void AofLoad::refuse(std::string_view cause, std::string_view advice) const {
  throw std::runtime_error(
      fmt::format("{}: {} at offset {}{}", paths_[index_], cause, reader_->offset(), advice));
}

}  // namespace aerie
