#include "server/replication/incoming_rdb.h"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "base/numbers.h"
#include "server/config/settings.h"
#include "server/replication/handshake.h"
#include "server/replication/memory_file.h"

namespace aerie {

// It lasts as long as the worker has jobs for it.
struct IncomingRdb::Output {
  // The worker's.
  std::shared_ptr<File> file;
  // The loop's.
  std::size_t unfinished_jobs = 0;
  std::string error;
};

IncomingRdb::IncomingRdb(Disk disk, std::string path)
    : disk_(disk), path_(std::move(path)), output_(std::make_shared<Output>()) {}

IncomingRdb::~IncomingRdb() {
  disk_.worker.submit(
      [&files = disk_.files, path = path_, output = output_] {
        output->file.reset();
        if (!path.empty()) files.remove(path);
      },
      {});
}

bool IncomingRdb::wants_input() const {
  constexpr std::size_t max_unfinished_jobs = 64;
  return !has_arrived_ && output_->unfinished_jobs < max_unfinished_jobs;
}

bool IncomingRdb::is_written() const {
  return has_arrived_ && output_->unfinished_jobs == 0 && output_->error.empty();
}

bool IncomingRdb::has_failed_to_write() const { return !output_->error.empty(); }

std::shared_ptr<File> IncomingRdb::file() const { return output_->file; }

bool IncomingRdb::take_header(InputBuffer& input) {
  constexpr std::string_view marked = "$EOF:";
  constexpr std::size_t mark_length = 40;
  const std::optional<std::string> line = take_line(input);
  if (!line) return false;
  if (line->starts_with(marked) && line->size() == marked.size() + mark_length) {
    end_mark_ = line->substr(marked.size());
    return true;
  }
  const std::int64_t size = parse_integer(std::string_view(*line).substr(1)).value_or(0);
  if (!line->starts_with('$') || size <= 0)
    throw std::runtime_error("in place of a snapshot it sends " + line->substr(0, 200));
  size_ = size;
  return true;
}

void IncomingRdb::take_from(InputBuffer& input) {
  if (!output_->error.empty()) throw std::runtime_error(output_->error);
  if (has_arrived_ || (!size_ && end_mark_.empty() && !take_header(input)) || input.empty()) return;
  const std::string_view bytes = input.view();
  std::size_t count = 0;
  if (size_) {
    count = std::min<std::uint64_t>(bytes.size(), *size_ - received_);
    has_arrived_ = received_ + count == *size_;
  } else if (const void* mark = memmem(bytes.data(), bytes.size(), end_mark_.data(), end_mark_.size())) {
    count = static_cast<std::size_t>(static_cast<const char*>(mark) - bytes.data());
    has_arrived_ = true;
  } else {
    // The last bytes may be the start of the mark.
    count = bytes.size() - std::min(bytes.size(), end_mark_.size() - 1);
  }
  if (count == 0 && !has_arrived_) return;
  write(bytes.substr(0, count));
  input.consume(count + (has_arrived_ ? end_mark_.size() : 0));
}

void IncomingRdb::write(std::string_view bytes) {
  const auto job = [&files = disk_.files, path = path_, output = output_, offset = received_,
                    piece = std::make_shared<std::string>(bytes)] {
    if (!output->file)
      output->file =
          path.empty() ? std::make_shared<MemoryFile>() : files.open(path, FileSystem::Mode::create);
    output->file->write(offset, *piece);
  };
  disk_.worker.submit(job, [output = output_](const std::string& error) {
    --output->unfinished_jobs;
    if (output->error.empty()) output->error = error;
  });
  ++output_->unfinished_jobs;
  received_ += bytes.size();
}

}  // namespace aerie
