#include "server/data/propagator.h"

#include <algorithm>
#include <charconv>
#include <new>

namespace aerie {
namespace {

constexpr std::size_t kept_capacity = std::size_t{64} * 1024;

constexpr std::size_t most_digits = 20;
// A header, and the line end after a word.
constexpr std::size_t longest_framing = most_digits + 5;

char* put_line_end(char* out) { return std::copy_n("\r\n", 2, out); }

char* put_header(char* out, char type, std::size_t count) {
  *out++ = type;
  if (count >= 100) [[unlikely]]
    return put_line_end(std::to_chars(out, out + most_digits, count).ptr);
  if (count >= 10) *out++ = static_cast<char>('0' + count / 10);
  *out++ = static_cast<char>('0' + count % 10);
  return put_line_end(out);
}

char* put_bulk(char* out, std::string_view word) {
  return put_line_end(std::copy(word.begin(), word.end(), put_header(out, '$', word.size())));
}

}  // namespace

// Every write comes here while there is a replica or an AOF, so the text grows once for a whole command.
void Propagator::record(int db, std::initializer_list<Word> head, Arguments tail, Audience audience) try {
  has_pending_ = true;
  if (without(audience, has_gap_) == Audience::none) [[unlikely]]
    return;
  const std::size_t start = text_.size();
  store::Digits room;
  std::size_t most = (1 + head.size() + tail.size()) * longest_framing;
  for (const Word& word : head) most += word.text(room).size();
  for (const std::string_view word : tail) most += word.size();
  text_.append(most, '\0');
  char* out = put_header(text_.data() + start, '*', head.size() + tail.size());
  for (const Word& word : head) out = put_bulk(out, word.text(room));
  for (const std::string_view word : tail) out = put_bulk(out, word);
  text_.erase(static_cast<std::size_t>(out - text_.data()));
  pending_.push_back({db, audience, start, text_.size() - start});
} catch (const std::bad_alloc&) {
  has_gap_ = has_gap_ | audience;
}

void Propagator::flush() {
  sinks.tell([this](PropagationSink& sink) { flush_to(sink); });
  has_pending_ = false;
  has_gap_ = Audience::none;
  pending_.clear();
  text_.clear();
  if (text_.capacity() > kept_capacity) {
    pending_.shrink_to_fit();
    text_.shrink_to_fit();
  }
}

void Propagator::flush_to(PropagationSink& sink) const try {
  if (has(has_gap_, sink.audience())) [[unlikely]]
    return sink.note_gap();
  const auto is_for_sink = [audience = sink.audience()](const Pending& one) {
    return has(one.audience, audience);
  };
  const bool several = std::count_if(pending_.begin(), pending_.end(), is_for_sink) > 1;
  if (several) sink.feed(any_db, "*1\r\n$5\r\nMULTI\r\n");
  for (const Pending& one : pending_) {
    if (is_for_sink(one)) sink.feed(one.db, std::string_view(text_).substr(one.start, one.size));
  }
  if (several) sink.feed(any_db, "*1\r\n$4\r\nEXEC\r\n");
} catch (const std::bad_alloc&) {
  sink.note_gap();
}

}  // namespace aerie
