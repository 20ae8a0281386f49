#include "server/persistence/aof_reader.h"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <utility>

#include "server/config/settings.h"

namespace aerie {
namespace {

constexpr std::size_t block_size = 256 * kibibyte;

// One pass over one command or comment.
class Scan {
 public:
  Scan(std::string_view input, std::vector<std::string_view>& words) : input_(input) {
    words.clear();
    is_whole = input.starts_with('#') ? take_comment() : take_command(words);
  }

  bool is_whole = false;
  // If it is whole its length, and otherwise the least that its length can be.
  std::uint64_t length = 0;
  // Empty unless no further bytes could make it whole.
  std::string_view fault;

 private:
  bool take_comment() {
    constexpr std::size_t longest = 1024;
    const std::size_t end = input_.substr(0, longest).find_first_of("\n*");
    if (end == std::string_view::npos)
      return input_.size() < longest ? ask_for(input_.size() + 1) : fail("a comment has no end");
    length = end;
    // An overwritten line end would hide the next command's first line.
    return take('\n', "a comment has no end");
  }

  bool take_command(std::vector<std::string_view>& words) {
    std::uint64_t count = 0;
    if (!take('*', "a command does not start with '*'") || !take_number(count)) return false;
    if (count == 0) return fail("a command has no words");
    for (std::uint64_t size = 0; count > 0; --count) {
      if (!take('$', "a word does not start with '$'") || !take_number(size)) return false;
      const std::uint64_t start = std::exchange(length, length + size);
      if (!take_line_end("a word does not end where its length says")) return false;
      words.push_back(input_.substr(start, size));
    }
    return true;
  }

  bool take_number(std::uint64_t& number) {
    constexpr std::uint64_t max_digits = 12;
    const std::uint64_t start = length;
    for (number = 0; length < input_.size() && input_[length] >= '0' && input_[length] <= '9'; ++length) {
      if (length - start == max_digits) return fail("a length is too large");
      number = number * 10 + static_cast<std::uint64_t>(input_[length] - '0');
    }
    if (length == start && length < input_.size()) return fail("a length is not a number");
    return take_line_end("a length is not a number");
  }

  bool take_line_end(std::string_view otherwise) { return take('\r', otherwise) && take('\n', otherwise); }
  bool take(char wanted, std::string_view otherwise) {
    if (length >= input_.size()) return ask_for(length + 1);
    return input_[length++] == wanted || fail(otherwise);
  }
  bool ask_for(std::uint64_t minimum) {
    length = minimum;
    return false;
  }
  bool fail(std::string_view cause) {
    fault = cause;
    return false;
  }

  std::string_view input_;
};

void read_exactly(const File& file, std::uint64_t offset, std::span<char> buffer) {
  if (file.read(offset, buffer) != buffer.size())
    throw std::runtime_error("the file has shrunk while it was being read");
}

std::uint64_t start_of_final_zeros(const File& file, std::uint64_t start, std::uint64_t end) {
  std::string block;
  while (end > start) {
    block.resize(std::min<std::uint64_t>(end - start, 16 * kibibyte));
    end -= block.size();
    read_exactly(file, end, block);
    if (const std::size_t last = block.find_last_not_of('\0'); last != std::string::npos)
      return end + last + 1;
  }
  return start;
}

}  // namespace

AofReader::AofReader(const File& file, std::uint64_t start)
    : file_(file), size_(file.size()), end_(start_of_final_zeros(file, start, size_)), offset_(start) {}

AofReader::Status AofReader::next() {
  while (true) {
    offset_ += length_;
    unread_.remove_prefix(std::exchange(length_, 0));
    if (offset_ == end_) return end_ == size_ ? Status::end : Status::torn;
    const Scan scan(unread_, words_);
    cause_ = scan.fault;
    if (!cause_.empty()) return Status::damaged;
    if (scan.is_whole) {
      length_ = scan.length;
      if (!words_.empty()) return Status::command;
    } else if (!read_more(scan.length)) {
      cause_ = "a word's length reaches past the end of the file, over other commands";
      return ends_with_whole_command() ? Status::damaged : Status::torn;
    }
  }
}

// False if the file is too short for it.
bool AofReader::read_more(std::uint64_t needed) {
  const std::uint64_t left = end_ - offset_;
  if (needed > left) return false;
  // Doubling keeps the scans of a command with very many words linear.
  const std::size_t kept = unread_.size();
  const std::size_t size = std::min(left, std::max<std::uint64_t>(needed, 2 * kept) + block_size);
  if (kept > 0 && unread_.data() != buffer_.data())
    std::copy(unread_.begin(), unread_.end(), buffer_.begin());
  buffer_.resize(size);
  read_exactly(file_, offset_ + kept, std::span(buffer_).subspan(kept));
  unread_ = buffer_;
  return true;
}

// A damaged length in the middle of the file looks like a torn end, but for the whole commands that follow
// it.
bool AofReader::ends_with_whole_command() {
  constexpr ByteCount max_bytes = 16 * mebibyte;
  constexpr int max_tries = 64;
  buffer_.resize(std::min(end_ - offset_, max_bytes));
  read_exactly(file_, end_ - buffer_.size(), buffer_);
  const std::string_view tail = buffer_;
  std::size_t before = tail.size();
  for (int left = max_tries; left > 0; --left) {
    before = tail.substr(0, before).rfind("\r\n*");
    if (before == std::string_view::npos) return false;
    const std::string_view candidate = tail.substr(before + 2);
    if (const Scan scan(candidate, words_); scan.is_whole && scan.length == candidate.size()) return true;
  }
  return false;
}

}  // namespace aerie
