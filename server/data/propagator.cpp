#include "server/data/propagator.h"

#include <algorithm>
#include <new>

namespace aerie {
namespace {

constexpr std::size_t kept_capacity = std::size_t{64} * 1024;

const std::string multi = protocol::encode_command({"MULTI"});
const std::string exec = protocol::encode_command({"EXEC"});

}  // namespace

void Propagator::record(int db, std::initializer_list<Word> head, Arguments tail, PropagateTo targets) try {
  has_pending_ = true;
  if (without(targets, has_gap_) == PropagateTo::none) [[unlikely]]
    return;
  const std::size_t start = text_.size();
  protocol::append_command(text_, head, tail);
  pending_.push_back({db, targets, start, text_.size() - start});
} catch (const std::bad_alloc&) {
  has_gap_ = has_gap_ | targets;
}

void Propagator::flush() {
  sinks.tell([this](PropagationSink& sink) { flush_to(sink); });
  has_pending_ = false;
  has_gap_ = PropagateTo::none;
  pending_.clear();
  text_.clear();
  if (text_.capacity() > kept_capacity) {
    pending_.shrink_to_fit();
    text_.shrink_to_fit();
  }
}

void Propagator::flush_to(PropagationSink& sink) const try {
  if (has(has_gap_, sink.targets())) [[unlikely]]
    return sink.note_gap();
  const auto is_for_sink = [targets = sink.targets()](const Pending& one) {
    return has(one.targets, targets);
  };
  const bool several = std::count_if(pending_.begin(), pending_.end(), is_for_sink) > 1;
  if (several) sink.feed(any_db, multi);
  for (const Pending& one : pending_) {
    if (is_for_sink(one)) sink.feed(one.db, std::string_view(text_).substr(one.start, one.size));
  }
  if (several) sink.feed(any_db, exec);
} catch (const std::bad_alloc&) {
  sink.note_gap();
}

}  // namespace aerie
