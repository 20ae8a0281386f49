#include "server/metrics/http_reader.h"
#include "tests/fuzz/fuzzing.h"

using namespace aerie;
using metrics::HttpReader;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  for (const std::size_t piece : {std::size_t{1}, size}) {
    std::string_view rest = test::as_text(data, size);
    HttpReader reader;
    while (!rest.empty() && reader.state() == HttpReader::State::incomplete) {
      const std::string_view bytes = rest.substr(0, piece);
      const std::size_t taken = reader.feed(bytes);
      // Or a connection would spin on what is left.
      test::require(taken == bytes.size() || reader.state() != HttpReader::State::incomplete);
      rest.remove_prefix(taken);
    }
    test::require(size - rest.size() <= HttpReader::max_request_size);
    if (reader.state() == HttpReader::State::complete) test::require(reader.request().path.size() < size);
  }
  return 0;
}
