#include "protocol/request_writer.h"

#include <algorithm>
#include <charconv>
#include <vector>

namespace aerie::protocol {
namespace {

constexpr std::size_t max_digits = 20;
// A header, and the line end after a word.
constexpr std::size_t longest_framing = max_digits + 5;

char* put_line_end(char* out) { return std::copy_n("\r\n", 2, out); }

char* put_header(char* out, char type, std::size_t count) {
  *out++ = type;
  if (count >= 100) [[unlikely]]
    return put_line_end(std::to_chars(out, out + max_digits, count).ptr);
  if (count >= 10) *out++ = static_cast<char>('0' + count / 10);
  *out++ = static_cast<char>('0' + count % 10);
  return put_line_end(out);
}

char* put_bulk(char* out, std::string_view word) {
  return put_line_end(std::copy(word.begin(), word.end(), put_header(out, '$', word.size())));
}

}  // namespace

// Every write comes here while there is a replica or an AOF, so `out` grows once for a whole command.
void append_command(std::string& out, std::initializer_list<Word> head,
                    std::span<const std::string_view> tail) {
  Digits digits;
  std::size_t max_size = (1 + head.size() + tail.size()) * longest_framing;
  for (const Word& word : head) max_size += word.text(digits).size();
  for (const std::string_view word : tail) max_size += word.size();
  const std::size_t start = out.size();
  out.append(max_size, '\0');
  char* end = put_header(out.data() + start, '*', head.size() + tail.size());
  for (const Word& word : head) end = put_bulk(end, word.text(digits));
  for (const std::string_view word : tail) end = put_bulk(end, word);
  out.erase(static_cast<std::size_t>(end - out.data()));
}

void append_command(std::string& out, std::span<const std::string> words) {
  append_command(out, {}, std::vector<std::string_view>(words.begin(), words.end()));
}

}  // namespace aerie::protocol
