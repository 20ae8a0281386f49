#include <benchmark/benchmark.h>

#include <string>

#include "protocol/reply_writer.h"
#include "protocol/request_parser.h"
#include "protocol/request_writer.h"

namespace aerie::protocol {
namespace {

constexpr int batch = 64;
const std::string value(32, 'v');

std::string batch_of(std::initializer_list<Word> command) {
  std::string bytes;
  for (int i = 0; i < batch; ++i) append_command(bytes, command);
  return bytes;
}

void parse(benchmark::State& state, const std::string& bytes) {
  RequestParser parser;
  ArgumentList arguments;
  for ([[maybe_unused]] auto round : state) {
    arguments.clear();
    for (std::string_view input = bytes; !input.empty();)
      input.remove_prefix(parser.parse(input, arguments, {}).consumed);
    benchmark::DoNotOptimize(arguments.data());
  }
  state.SetItemsProcessed(state.iterations() * batch);
}
BENCHMARK_CAPTURE(parse, get, batch_of({"GET", "key:000000123456"}));
BENCHMARK_CAPTURE(parse, set, batch_of({"SET", "key:000000123456", value}));

template <class Write>
void write(benchmark::State& state, Write write_one) {
  OutputBuffer buffer;
  ReplyWriter reply(buffer);
  for ([[maybe_unused]] auto round : state) {
    for (int i = 0; i < batch; ++i) write_one(reply, i);
    benchmark::DoNotOptimize(buffer.front());
    buffer.consume(buffer.size());
  }
  state.SetItemsProcessed(state.iterations() * batch);
}
BENCHMARK_CAPTURE(write, ok, [](ReplyWriter& reply, int) { reply.ok(); });
BENCHMARK_CAPTURE(write, bulk, [](ReplyWriter& reply, int) { reply.bulk(value); });
BENCHMARK_CAPTURE(write, integer, [](ReplyWriter& reply, int i) { reply.integer(i * 1000); });
BENCHMARK_CAPTURE(write, real, [](ReplyWriter& reply, int i) { reply.real(i + 0.37); });
BENCHMARK_CAPTURE(write, deferred, [](ReplyWriter& reply, int) {
  const auto slot = reply.defer();
  reply.bulk(value);
  reply.finish_array(slot, 1);
});

}  // namespace
}  // namespace aerie::protocol
