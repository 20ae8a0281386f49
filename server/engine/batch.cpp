#include "server/engine/batch.h"

#include <algorithm>
#include <new>

#include "server/engine/command_table.h"
#include "store/bytes.h"

namespace aerie {
namespace {

bool is_http(std::string_view name) { return is_keyword(name, "post") || is_keyword(name, "host:"); }

}  // namespace

Batch::Result Batch::run(Session& session, protocol::RequestParser& parser, std::string_view input,
                         Clock::Steady deadline) {
  Result result = parse(session, parser, input);
  const auto stop_before = [&](std::size_t index, Stop why) {
    // What the parser knows of an unfinished request is counted from a place that has not been reached.
    parser = {};
    result = {index < count_ ? requests_[index].start : result.consumed, why};
    count_ = 0;
  };
  for (std::size_t index = 0, prefetched = 0; index < count_; ++index) {
    if (index == prefetched) prefetched = prefetch(session.db, index);
    const Parsed& request = requests_[index];
    if (!request.command && is_http(words_[request.first_word])) [[unlikely]] {
      stop_before(index, Stop::http);
    } else if (engine_.submit(session, request.command, arguments_of(request)) == Engine::Outcome::waiting) {
      stop_before(index, Stop::held_by_gate);
    } else if (!session.takes_requests() || session.output.overflowed()) [[unlikely]] {
      stop_before(index + 1, Stop::session_is_busy);
    } else if (index + 1 == prefetched && prefetched < count_ && clock_.steady() > deadline) [[unlikely]] {
      stop_before(prefetched, Stop::more_to_parse);
    }
  }
  words_.clear();
  return result;
}

Batch::Result Batch::parse(const Session& session, protocol::RequestParser& parser, std::string_view input) {
  const protocol::RequestLimits limits{
      .max_bulk_length = session.is_obeyed() ? SIZE_MAX : settings_.proto_max_bulk_len,
      .authenticated = session.is_authenticated()};
  // AUTH changes the limits for what follows it.
  const std::size_t most = limits.authenticated ? most_requests : 1;
  std::size_t offset = 0;
  std::string_view last_name;
  const Command* last_command = nullptr;
  words_.clear();
  for (count_ = 0; offset < input.size();) {
    if (count_ == most) return {offset, Stop::more_to_parse};
    const std::size_t first = words_.size();
    const auto [status, length] =
        parser.parse({input.data() + offset, input.size() - offset}, words_, limits);
    if (status == protocol::ParseStatus::incomplete) break;
    if (status == protocol::ParseStatus::error) return {offset, Stop::malformed};
    const Arguments arguments = words_.slice(first, words_.size() - first);
    if (!arguments.empty()) {
      // Pipelines mostly repeat one command.
      const Command* command = last_command;
      if (!command || !store::same_bytes(arguments[0], last_name)) {
        command = engine_.table().find(arguments);
        last_command = command && !command->parent && command->children.empty() ? command : nullptr;
        last_name = arguments[0];
      }
      requests_[count_++] = {command, first, arguments.size(), offset};
    }
    offset += length;
  }
  return {offset, Stop::needs_input};
}

void Batch::prefetch_single_requests(int db, std::span<const std::string_view> inputs) try {
  constexpr std::size_t longest_input = 512;
  words_.clear();
  count_ = 0;
  for (const std::string_view input : inputs.first(std::min(inputs.size(), most_requests))) {
    if (input.size() > longest_input || !input.starts_with('*')) continue;
    const std::size_t first = words_.size();
    if (protocol::RequestParser().parse(input, words_, {}).consumed != input.size()) continue;
    const Arguments arguments = words_.slice(first, words_.size() - first);
    if (!arguments.empty()) requests_[count_++] = {engine_.table().find(arguments), first, arguments.size()};
  }
  if (count_ > 1) prefetch(db, 0);
} catch (const std::bad_alloc&) {
  return;  // It was only a hint.
}

// Gives the index of the first request that it has not covered.
[[gnu::flatten]] std::size_t Batch::prefetch(int db, std::size_t from) {
  // With one key there is nothing for a miss to overlap with.
  if (count_ == 1 && requests_[0].command &&
      requests_[0].command->first_key == requests_[0].command->last_key)
    return 1;
  prefetcher_.start(dataset_.keyspace[db]);
  std::size_t index = from;
  for (; index < count_ && !prefetcher_.is_full(); ++index) {
    if (requests_[index].command) prefetcher_.add(*requests_[index].command, arguments_of(requests_[index]));
  }
  prefetcher_.finish();
  return index;
}

}  // namespace aerie
