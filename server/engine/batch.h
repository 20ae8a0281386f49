#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "protocol/argument_list.h"
#include "protocol/request_parser.h"
#include "server/engine/engine.h"
#include "server/engine/prefetcher.h"

namespace aerie {

// Runs pipelined requests: parses some, asks for the memory that they will need, then runs them in order.
// One serves all connections, but only one at a time.
class Batch {
 public:
  enum class Stop : std::uint8_t {
    needs_input,
    more_to_parse,
    session_is_busy,  // It has blocked or is ending.
    held_by_gate,
    malformed,  // The parser has the error.
    http,       // A web page may be aiming a browser at the server.
  };
  struct Result {
    std::size_t consumed = 0;
    Stop stop = Stop::needs_input;
  };

  Batch(Engine& engine, const Dataset& dataset, const Settings& settings, const Clock& clock)
      : engine_(engine), dataset_(dataset), settings_(settings), clock_(clock) {}

  // `input` starts with a request, and `parser` is the one that saw it last time, if it was unfinished then.
  // Past `deadline`, it runs only what it has prefetched for.
  Result run(Session& session, protocol::RequestParser& parser, std::string_view input,
             Clock::Steady deadline);
  // A hint, just before several clients' inputs are run: covers those that are exactly one request.
  void prefetch_single_requests(int db, std::span<const std::string_view> inputs);

 private:
  static constexpr std::size_t most_requests = 64;

  struct Parsed {
    const Command* command;
    std::size_t first_word;
    std::size_t words;
    std::size_t start;
  };

  Result parse(const Session& session, protocol::RequestParser& parser, std::string_view input);
  std::size_t prefetch(int db, std::size_t from);
  Arguments arguments_of(const Parsed& request) const {
    return words_.slice(request.first_word, request.words);
  }

  Engine& engine_;
  const Dataset& dataset_;
  const Settings& settings_;
  const Clock& clock_;
  protocol::ArgumentList words_;
  std::size_t count_ = 0;
  std::array<Parsed, most_requests> requests_;
  Prefetcher prefetcher_;
};

}  // namespace aerie
