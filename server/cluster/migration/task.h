#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/slots.h"
#include "base/time.h"
#include "server/cluster/gossip/node_id.h"

namespace aerie::cluster {

// One node's record of an atomic migration, as CLUSTER MIGRATION STATUS shows it.
struct MigrationTask {
  enum class Operation : bool { import, migrate };
  enum class State : std::uint8_t {
    none,
    // An import's.
    connecting,
    auth_reply,
    handshake_reply,
    syncslots_reply,
    init_rdbchannel,
    accumulate_buffer,
    streaming_buffer,
    wait_stream_eof,
    takeover,
    // The source's.
    wait_rdbchannel,
    wait_bgsave_start,
    send_bulk_and_stream,
    send_stream,
    stream_eof,
    // An import that has failed is tried again.
    failed,
    canceled,
    completed,
  };

  std::string_view operation_name() const { return operation == Operation::import ? "import" : "migrate"; }
  std::string_view state_name() const;
  // For replicas: ID:source:destination:operation:state:slots.
  std::string text() const;
  // The slots of an import that such a text says is under way. Empty for any other.
  static SlotSet incoming_slots_in(std::string_view text);

  std::string id;
  Operation operation = Operation::import;
  SlotSet slots;
  NodeId source;
  NodeId destination;
  State state = State::none;
  std::string last_error;
  std::int64_t retries = 0;
  Time created;
  std::optional<Time> started;
  std::optional<Time> ended;
  std::chrono::milliseconds write_pause{0};
};

}  // namespace aerie::cluster
