#include "server/engine/batch.h"

#include <new>

#include "base/bytes.h"
#include "server/command/command_table.h"

namespace aerie {
namespace {

bool is_http(std::string_view name) { return is_keyword(name, "post") || is_keyword(name, "host:"); }

}  // namespace

Batch::Result Batch::run(Session& session, protocol::RequestParser& parser, std::string_view input,
                         Clock::Steady deadline) {
  const Result result = run_part(session, parser, part_for(session, parser, input), deadline);
  if (!has_parsed_ahead()) clear();
  return result;
}

bool Batch::parse_ahead(const Session& session, std::string_view input) try {
  if (!has_parsed_ahead()) {
    clear();
  } else if (count_ == max_requests || words_.size() >= max_words || part_count_ == max_parts ||
             session.db != parts_[0].db) {
    return false;
  }
  add_part(session, {}, input);
  return parts_[part_count_ - 1].result.stop != Stop::more_to_parse;
} catch (const std::bad_alloc&) {
  clear();  // The run will meet it again, and can put it down to the client.
  return false;
}

void Batch::clear() {
  words_.clear();
  count_ = prefetched_ = part_count_ = next_part_ = 0;
}

const Batch::Part& Batch::part_for(const Session& session, const protocol::RequestParser& parser,
                                   std::string_view input) {
  while (has_parsed_ahead()) {
    const Part& part = parts_[next_part_++];
    if (part.session == &session && part.input == input.data()) return part;
  }
  clear();
  add_part(session, parser, input);
  return parts_[next_part_++];
}

void Batch::add_part(const Session& session, const protocol::RequestParser& parser, std::string_view input) {
  Part& part = parts_[part_count_];
  part = {.session = &session, .input = input.data(), .db = session.db, .first = count_, .parser = parser};
  part.result = parse(session, part.parser, input);
  part.end = count_;
  ++part_count_;
}

[[gnu::noinline]] Batch::Result Batch::parse(const Session& session, protocol::RequestParser& parser,
                                             std::string_view input) {
  const protocol::RequestLimits limits{
      .max_bulk_length = session.is_from_primary_or_aof() ? SIZE_MAX : settings_.proto_max_bulk_len,
      .authenticated = session.is_authenticated()};
  // AUTH changes the limits for what follows it.
  const std::size_t maximum = limits.authenticated ? max_requests : count_ + 1;
  std::size_t offset = 0;
  std::string_view last_name;
  const Command* last_command = nullptr;
  while (offset < input.size()) {
    if (count_ == maximum || words_.size() >= max_words) return {offset, Stop::more_to_parse};
    const std::size_t first = words_.size();
    const auto [status, length] =
        parser.parse({input.data() + offset, input.size() - offset}, words_, limits);
    if (status == protocol::ParseStatus::incomplete) break;
    if (status == protocol::ParseStatus::error) return {offset, Stop::malformed};
    const Arguments arguments = words_.slice(first, words_.size() - first);
    if (!arguments.empty()) {
      // Pipelines mostly repeat one command.
      const Command* command = last_command;
      if (!command || !same_bytes(arguments[0], last_name)) {
        command = engine_.table().find(arguments);
        last_command = command && !command->parent && command->children.empty() ? command : nullptr;
        last_name = arguments[0];
      }
      requests_[count_++] = {command, first, arguments.size(), offset, 0, 0, false};
    }
    offset += length;
  }
  return {offset, Stop::needs_input};
}

Batch::Result Batch::run_part(Session& session, protocol::RequestParser& parser, const Part& part,
                              Clock::Steady deadline) {
  const auto stop_before = [&](std::size_t index, Stop why) -> Result {
    // What the parser knows of an unfinished request is counted from a place that has not been reached.
    parser = {};
    return {index < part.end ? requests_[index].start : part.result.consumed, why};
  };
  parser = part.parser;
  store::PrefetchedEntries& prefetched = dataset_.prefetched_entries();
  const bool may_have_large_request = part.result.consumed > engine_.large_request_threshold;
  for (std::size_t index = part.first; index < part.end; ++index) {
    if (clock_.steady() > deadline && index > part.first) [[unlikely]]
      return stop_before(index, Stop::more_to_parse);
    if (index >= prefetched_) prefetch(session.db, index);
    const Parsed& request = requests_[index];
    if (!request.command && is_http(words_[request.first_word])) [[unlikely]]
      return stop_before(index, Stop::http);
    prefetched.seek(request.first_prefetched);
    const Gate passed =
        request.has_slot && engine_.gates.settled_slots.contains(request.slot) ? Gate::cluster : Gate::none;
    if (engine_.submit(session, request.command, arguments_of(request), passed) == Engine::Outcome::waiting)
      return stop_before(index, Stop::held_by_gate);
    if (may_have_large_request) [[unlikely]]
      note_size(session, part, index);
    if (!session.takes_requests() || session.output.overflowed()) [[unlikely]]
      return stop_before(index + 1, Stop::session_is_busy);
  }
  return part.result;
}

[[gnu::noinline]] void Batch::note_size(Session& session, const Part& part, std::size_t index) {
  const Parsed& request = requests_[index];
  const std::size_t size =
      (index + 1 < part.end ? requests_[index + 1].start : part.result.consumed) - request.start;
  if (size > engine_.large_request_threshold && request.command && request.command->accepts(request.words))
    engine_.note_large_request({session, *request.command, arguments_of(request)}, size);
}

[[gnu::flatten]] [[gnu::noinline]] void Batch::prefetch(int db, std::size_t from) {
  // With one key there is nothing for a miss to overlap with.
  if (const Command* only = requests_[0].command; count_ == 1 && only && only->first_key == only->last_key)
    return dataset_.prefetched_entries().forget();
  prefetcher_.start(dataset_.database(db));
  std::size_t index = from;
  for (; index < count_ && !prefetcher_.is_full(); ++index) {
    Parsed& request = requests_[index];
    request.first_prefetched = static_cast<std::uint32_t>(prefetcher_.key_count());
    if (!request.command) continue;
    prefetcher_.add(*request.command, arguments_of(request));
    request.has_slot = settings_.cluster_enabled && request.command->has_one_key &&
                       prefetcher_.key_count() > request.first_prefetched;
    if (request.has_slot) request.slot = prefetcher_.slot_of(request.first_prefetched);
  }
  prefetcher_.finish();
  prefetched_ = index;
}

}  // namespace aerie
