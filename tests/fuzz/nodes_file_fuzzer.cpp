// What loads as a nodes.conf must be written as one that loads too.
#include "server/cluster/gossip/nodes_text.h"
#include "tests/fuzz/fuzzing.h"

using namespace aerie::cluster;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string written;
  try {
    written =
        file_text_of(parse_nodes_file(aerie::test::as_text(data, size), FirstPort::plain), FirstPort::plain);
  } catch (const std::runtime_error&) {
    return 0;
  }
  parse_nodes_file(written, FirstPort::plain);
  return 0;
}
