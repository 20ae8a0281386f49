#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "server/net/input_buffer.h"
#include "server/persistence/disk.h"

namespace aerie {

// A primary's snapshot on its way into a temporary file or into memory, which goes with this object. It comes
// as `$<size>` and that many bytes, or as `$EOF:<mark>` and all up to the mark.
class IncomingRdb {
 public:
  // With no path it stays in memory.
  IncomingRdb(Disk disk, std::string path);
  IncomingRdb(const IncomingRdb&) = delete;
  IncomingRdb& operator=(const IncomingRdb&) = delete;
  ~IncomingRdb();

  // Takes what belongs to it from the input. Throws a std::runtime_error if that or the disk is at fault.
  void take_from(InputBuffer& input);
  // False when all has come, and while the disk is behind.
  bool wants_input() const;
  bool has_arrived() const { return has_arrived_; }
  bool is_written() const;

  bool has_failed_to_write() const;
  // Once it is written.
  std::shared_ptr<File> file() const;
  // Nothing if the primary has not said.
  std::optional<std::uint64_t> size() const { return size_; }
  std::uint64_t received() const { return received_; }

 private:
  struct Output;

  bool take_header(InputBuffer& input);
  void write(std::string_view bytes);

  Disk disk_;
  std::string path_;
  std::shared_ptr<Output> output_;
  std::optional<std::uint64_t> size_;
  std::string end_mark_;
  std::uint64_t received_ = 0;
  bool has_arrived_ = false;
};

}  // namespace aerie
