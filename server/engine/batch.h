#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "protocol/argument_list.h"
#include "protocol/request_parser.h"
#include "server/engine/engine.h"
#include "server/engine/prefetcher.h"

namespace aerie {

// Runs pipelined requests: parses some, asks for the memory that they will need, then runs them in order.
// It can parse ahead for several clients, so that their cache misses overlap too.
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

  Batch(Engine& engine, Dataset& dataset, const Settings& settings, const Clock& clock)
      : engine_(engine), dataset_(dataset), settings_(settings), clock_(clock) {}

  // `input` starts with a request, and `parser` is the one that saw it last time, if it was unfinished then.
  // Past `deadline`, it runs only one request.
  Result run(Session& session, protocol::RequestParser& parser, std::string_view input,
             Clock::Steady deadline);

  // Parses for a run() that is to come, of input that no parser has seen. The runs come in the same order,
  // and any may be left out. False once no further client's requests can join.
  bool parse_ahead(const Session& session, std::string_view input);
  bool has_parsed_ahead() const { return next_part_ < part_count_; }
  // Forgets what has been parsed ahead. Needed before any of its input goes.
  void clear();

 private:
  static constexpr std::size_t max_requests = 64;
  // What a deadline cuts off is parsed again, which would multiply the cost of long requests.
  static constexpr std::size_t max_words = 1024;
  static constexpr std::size_t max_parts = 16;

  struct Parsed {
    const Command* command;
    std::size_t first_word;
    std::size_t words;
    std::size_t start;
    std::uint32_t first_prefetched;
    // In a cluster, that of its only key, once prefetching has come upon it.
    Slot slot;
    bool has_slot;
  };
  // One client's requests.
  struct Part {
    const Session* session = nullptr;
    const char* input = nullptr;
    int db = 0;
    std::size_t first = 0;
    std::size_t end = 0;
    Result result;
    protocol::RequestParser parser;
  };

  const Part& part_for(const Session& session, const protocol::RequestParser& parser, std::string_view input);
  void add_part(const Session& session, const protocol::RequestParser& parser, std::string_view input);
  Result parse(const Session& session, protocol::RequestParser& parser, std::string_view input);
  Result run_part(Session& session, protocol::RequestParser& parser, const Part& part,
                  Clock::Steady deadline);
  void note_size(Session& session, const Part& part, std::size_t index);
  void prefetch(int db, std::size_t from);
  Arguments arguments_of(const Parsed& request) const {
    return words_.slice(request.first_word, request.words);
  }

  Engine& engine_;
  Dataset& dataset_;
  const Settings& settings_;
  const Clock& clock_;
  protocol::ArgumentList words_;
  std::size_t count_ = 0;
  // The first request that prefetching has not covered.
  std::size_t prefetched_ = 0;
  std::array<Parsed, max_requests> requests_;
  std::size_t part_count_ = 0;
  std::size_t next_part_ = 0;
  std::array<Part, max_parts> parts_;
  Prefetcher prefetcher_;
};

}  // namespace aerie
