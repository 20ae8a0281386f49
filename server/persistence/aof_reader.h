#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "server/command/arguments.h"
#include "server/persistence/disk.h"

namespace aerie {

// Reads the commands of an AOF: RESP arrays of bulk strings, between which `#` starts a line of comment.
// Unlike a client's parser it checks every byte. It never holds more than the file has.
class AofReader {
 public:
  enum class Status : std::uint8_t {
    command,
    end,
    torn,  // The rest is the start of a command, or zeros, or one and then the other: what a crash leaves.
    damaged,
  };

  // The file must outlast the reader.
  AofReader(const File& file, std::uint64_t start);

  // Only after `command` may it be called again.
  Status next();
  // These last until then.
  Arguments words() const { return words_; }
  // Where the command starts, or what should have been one.
  std::uint64_t offset() const { return offset_; }
  // Why it is `damaged`.
  std::string_view cause() const { return cause_; }

 private:
  bool read_more(std::uint64_t needed);
  bool ends_with_whole_command();

  const File& file_;
  std::uint64_t size_;
  // Where the zeros at the end begin.
  std::uint64_t end_;
  std::uint64_t offset_;
  std::size_t length_ = 0;
  std::string buffer_;
  // The part of the buffer from `offset_` on.
  std::string_view unread_;
  std::vector<std::string_view> words_;
  std::string_view cause_;
};

}  // namespace aerie
