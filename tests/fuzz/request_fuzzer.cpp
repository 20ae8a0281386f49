#include "protocol/request_writer.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/protocol/transcript.h"

using namespace aerie;

// The first byte chooses the limits and the size of the pieces. The outcome must not depend on that size.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const protocol::RequestLimits limits{.max_bulk_length = (data[0] & 64) != 0 ? 20U : 1U << 29,
                                       .authenticated = (data[0] & 128) == 0};
  const std::string_view stream = test::as_text(data + 1, size - 1);
  const test::Transcript whole = test::transcribe(stream, limits);
  test::require(whole == test::transcribe(stream, limits, [&] { return 1 + (data[0] & 63); }));
  test::require(whole.error.find_first_of("\r\n") == std::string::npos);

  std::string rewritten;
  for (const auto& request : whole.requests) protocol::append_command(rewritten, request);
  test::require(test::transcribe(rewritten).requests == whole.requests);
  return 0;
}
