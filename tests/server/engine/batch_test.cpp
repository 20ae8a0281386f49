#include "server/engine/batch.h"

#include <string>
#include <vector>

#include "protocol/request_writer.h"
#include "server/config/config.h"
#include "server/core.h"
#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

using Batches = ServerTest;

TEST_F(Batches, LongRequestsAreParsedOnlyAFewAhead) {
  std::vector<std::string> words(402, "x");
  words[0] = "RPUSH";
  std::string request;
  protocol::append_command(request, words);
  std::string input;
  for (int count = 0; count < 8; ++count) input += request;

  const Clock clock;
  Batch batch(core().engine, core().dataset, config().settings(), clock);
  protocol::RequestParser parser;
  std::string_view rest = input;
  for (const std::size_t expected : {3U, 3U, 2U}) {
    const Batch::Result result = batch.run(client().session(), parser, rest, Clock::Steady::max());
    ASSERT_EQ(result.consumed, expected * request.size());
    rest.remove_prefix(result.consumed);
    EXPECT_EQ(result.stop, rest.empty() ? Batch::Stop::needs_input : Batch::Stop::more_to_parse);
  }
  for (int count = 1; count <= 8; ++count) EXPECT_EQ(client().read(), 400 * count);
}

}  // namespace
}  // namespace aerie::test
