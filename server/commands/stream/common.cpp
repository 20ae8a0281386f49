#include "server/commands/stream/common.h"

#include <algorithm>
#include <array>
#include <functional>
#include <limits>

#include "store/types/stream/events.h"

namespace aerie::streams {
namespace {

bool is_exclusive(std::string_view word) { return word.size() > 1 && word[0] == '('; }

std::string in_quotes(std::string_view word) { return "'" + std::string(excerpt(word)) + "'"; }

StreamConsumer& find_or_add_consumer(Call& call, Write<Stream>& stream, StreamGroup& group,
                                     std::string_view name) {
  if (StreamConsumer* found = group.find_consumer(name)) return *found;
  StreamConsumer& added = group.add_consumer(name, call.now());
  stream.changed(events::xgroup_createconsumer);
  call.propagate({"XGROUP", "CREATECONSUMER", stream.key(), group.name(), name});
  return added;
}

}  // namespace

std::optional<StreamId> parse_id(std::string_view word, std::uint64_t missing_sequence) {
  constexpr std::size_t longest = 127;
  if (word.size() > longest) return std::nullopt;
  word = excerpt(word);
  const std::size_t dash = word.find('-');
  const auto ms = parse_unsigned(word.substr(0, dash));
  const auto sequence =
      dash == std::string_view::npos ? missing_sequence : parse_unsigned(word.substr(dash + 1));
  if (!ms || !sequence) return std::nullopt;
  return StreamId{*ms, *sequence};
}

StreamId to_id(std::string_view word, std::uint64_t missing_sequence) {
  const std::optional<StreamId> id = parse_id(word, missing_sequence);
  if (!id) fail("ERR Invalid stream ID specified as stream command argument");
  return *id;
}

std::vector<StreamId> to_ids(Arguments words) {
  std::vector<StreamId> ids;
  ids.reserve(words.size());
  for (const std::string_view word : words) ids.push_back(to_id(word));
  return ids;
}

StreamId to_bound(std::string_view word, std::uint64_t missing_sequence) {
  if (word == "-") return {};
  return word == "+" ? StreamId::max() : to_id(word, missing_sequence);
}

StreamId to_start(std::string_view word) {
  const auto id = is_exclusive(word) ? to_id(word.substr(1)).next() : to_bound(word);
  if (!id) fail("ERR invalid start ID for the interval");
  return *id;
}

StreamId to_end(std::string_view word) {
  const auto id =
      is_exclusive(word) ? to_id(word.substr(1), StreamId::top).previous() : to_bound(word, StreamId::top);
  if (!id) fail("ERR invalid end ID for the interval");
  return *id;
}

bool accept_references(ArgumentReader& args, std::optional<References>& references) {
  if (references) return false;
  if (args.accept("KEEPREF")) {
    references = References::keep;
  } else if (args.accept("DELREF")) {
    references = References::remove;
  } else if (args.accept("ACKED")) {
    references = References::respect;
  }
  return references.has_value();
}

std::string no_key_or_group_error(std::string_view key, std::string_view group) {
  return "NOGROUP No such key " + in_quotes(key) + " or consumer group " + in_quotes(group);
}

std::string no_group_error(std::string_view key, std::string_view group) {
  return "NOGROUP No such consumer group " + in_quotes(group) + " for key name " + in_quotes(key);
}

Stream create_stream(const Call& call, Write<Stream>& stream) {
  if (!stream) {
    store::StreamIdempotency& idempotency = stream.create().idempotency();
    idempotency.set_limits(call.settings().stream_idmp_duration, call.settings().stream_idmp_maxsize);
  }
  return *stream;
}

void reply_fields(ReplyWriter& reply, const StreamEntry& entry) {
  StreamEntry::Reader reader = entry.read();
  reply.array(2 * reader.pairs());
  for (std::size_t i = 0; i < reader.pairs(); ++i) {
    reply.bulk(reader.field());
    reply.bulk(reader.value());
  }
}

void reply_entry(ReplyWriter& reply, const StreamEntry& entry) {
  reply.array(2);
  reply_id(reply, entry.id());
  reply_fields(reply, entry);
}

void reply_range(ReplyWriter& reply, const store::StreamLog& log, StreamId low, StreamId high,
                 std::uint64_t count, Direction direction) {
  const ReplyWriter::Placeholder placeholder = reply.defer();
  std::size_t written = 0;
  const auto write = [&](const StreamEntry& entry) {
    reply_entry(reply, entry);
    return ++written != count && !reply.abandoned();
  };
  if (direction == Direction::forwards) {
    log.visit(low, high, std::cref(write));
  } else {
    log.visit_backwards(low, high, std::cref(write));
  }
  reply.finish_array(placeholder, written);
}

void propagate_ids(Call& call, std::initializer_list<Word> head, std::span<const StreamId> ids,
                   Arguments options) {
  constexpr std::size_t max_per_command = 1000;
  while (!ids.empty() && call.is_propagating()) {
    const auto some = ids.first(std::min(ids.size(), max_per_command));
    const std::vector<StreamIdText> texts(some.begin(), some.end());
    std::vector<std::string_view> tail;
    tail.reserve(texts.size() + options.size());
    for (const StreamIdText& text : texts) tail.push_back(text.view());
    tail.insert(tail.end(), options.begin(), options.end());
    call.propagate(head, tail);
    ids = ids.subspan(some.size());
  }
}

bool acknowledge_everywhere(Call& call, Write<Stream>& stream, std::span<const StreamId> ids) {
  store::PendingRange& range = stream->pending_range();
  if (std::ranges::none_of(ids, [&](StreamId id) { return range.contains(id); })) return false;
  bool found_any = false;
  std::vector<StreamId> found;
  store::PendingRange exact = store::PendingRange::none();
  stream->for_each_group([&](StreamGroup& group) {
    if (group.pending().empty()) return;
    found.clear();
    for (const StreamId id : ids) {
      if (group.acknowledge(id)) found.push_back(id);
    }
    if (!group.pending().empty()) {
      exact.include(group.pending().front().id);
      exact.include(group.pending().back().id);
    }
    if (found.empty()) return;
    found_any = true;
    propagate_ids(call, {"XACK", stream.key(), group.name()}, found);
  });
  range = exact;
  return found_any;
}

Claimant::Claimant(Call& call, Write<Stream>& stream, StreamGroup& group, std::string_view name)
    : call_(call),
      key_(stream.key()),
      group_(group),
      pending_range_(stream->pending_range()),
      consumer_(find_or_add_consumer(call, stream, group, name)),
      first_position_(group.last_delivered) {
  if (!is_imported()) consumer_.seen = call.now();
}

bool Claimant::is_imported() const { return call_.session.origin == Session::Origin::import; }

void Claimant::take(StreamId id, Time delivered, std::int64_t deliveries) {
  pending_range_.include(id);
  group_.assign(id, consumer_, delivered, deliveries);
  if (!call_.is_propagating()) return;
  if (delivered != run_time_ || deliveries != run_deliveries_) propagate_run();
  run_time_ = delivered;
  run_deliveries_ = deliveries;
  run_.push_back(id);
}

void Claimant::propagate_run() {
  if (run_.empty()) return;
  Digits time;
  Digits count;
  const std::array<std::string_view, 6> options{
      "TIME",       time.print(run_time_.time_since_epoch().count()),
      "RETRYCOUNT", count.print(run_deliveries_),
      "FORCE",      "JUSTID"};
  propagate_ids(call_, {"XCLAIM", key_, group_.name(), consumer_.name(), "0"}, run_, options);
  run_.clear();
}

void Claimant::finish() {
  propagate_run();
  if (group_.last_delivered == first_position_) return;
  call_.propagate({"XGROUP", "SETID", key_, group_.name(), StreamIdText(group_.last_delivered).view(),
                   "ENTRIESREAD", group_.entries_read.value_or(-1)});
}

std::int64_t one_more(std::int64_t deliveries) {
  return deliveries == std::numeric_limits<std::int64_t>::max() ? deliveries : deliveries + 1;
}

std::int64_t age_of(Time time, Time now) { return (now - std::clamp(time, Time(), now)).count(); }

}  // namespace aerie::streams
