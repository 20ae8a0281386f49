// Messages of the cluster bus, through the codec and into a node. Whatever they do to it, its file must load.
#include "server/cluster/gossip/member.h"
#include "server/cluster/gossip/nodes_text.h"
#include "server/process/log.h"
#include "tests/fuzz/fuzzing.h"

using namespace aerie;
using namespace aerie::cluster;

namespace {

class Surroundings final : public Network, public Host {
 public:
  LinkId connect(const std::string& /*host*/, int /*port*/) override { return LinkId{++last_link}; }
  void send(std::span<const LinkId> /*links*/, const Message& message) override {
    test::require(decode(encode(message, FirstPort::plain), FirstPort::plain).has_value());
  }
  void close(LinkId /*link*/) override {}
  std::string peer_ip(LinkId /*link*/) const override { return "127.0.0.1"; }
  std::string local_ip(LinkId /*link*/) const override { return "127.0.0.1"; }
  Time now() const override { return time; }
  DataState data_state() const override { return {}; }
  void deliver(const Message& /*message*/) override {}

  Time time{std::chrono::days(1)};
  std::uint64_t last_link = 0;
};

Topology three_nodes() {
  const std::string a(40, 'a');
  const std::string b(40, 'b');
  return parse_nodes_file(a + " 127.0.0.1:1@1 myself,master - 0 0 1 connected 0-99\n" + b +
                              " 127.0.0.1:2@2 master - 0 0 2 connected 100-199\n" + std::string(40, 'c') +
                              " 127.0.0.1:3@3 slave " + b + " 0 0 2 connected\nvars lastVoteEpoch 0\n",
                          FirstPort::plain);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  log::set_level(log::Level::nothing);
  static const Settings settings;
  Surroundings surroundings;
  Random random(1);
  Topology topology = three_nodes();
  Member member({settings, topology, surroundings, surroundings, random}, std::string(secret_length, 's'));
  try {
    for (std::string_view input = test::as_text(data, size); !input.empty();
         surroundings.time += std::chrono::seconds(10)) {
      const std::size_t length = size_of_message(input, 0).value_or(SIZE_MAX);
      if (length > input.size()) break;
      member.tick();
      // A message's port says which link it comes on: one that was dialed, or another.
      const LinkId link{data[size - input.size() + 11] % 4U + 1};
      if (const auto message = decode(input.substr(0, length), FirstPort::plain))
        member.on_message(link, *message);
      member.settle();
      input.remove_prefix(length);
    }
  } catch (const MalformedMessage&) {
    return 0;
  }
  parse_nodes_file(file_text_of(topology, FirstPort::plain), FirstPort::plain);
  return 0;
}
