#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "server/cluster/gossip/message.h"

// Version 1 of Redis's bus protocol. Numbers are big-endian, and texts are padded with zeros.
//
//   header     "RCmb", size (4), version (2), port (2), type (2), count of gossip (2), current epoch (8),
//              config epoch (8), offset (8), sender (40), slots (2048), primary (40), IP (46),
//              count of extensions (2), unused (30), second port (2), bus port (2), flags (2), state (1),
//              message flags (3)
//   heartbeat  gossip..., extension...
//   gossip     ID (40), ping sent (4), pong received (4), IP (46), port (2), bus port (2), flags (2),
//              second port (2), unused (2)
//   extension  size (4), type (2), unused (2), content padded to 8 bytes
//   fail       ID (40)
//   publish    two sizes (4 each), channel, payload
//   update     config epoch (8), ID (40), slots (2048)
namespace aerie::cluster {

struct MalformedMessage : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Which of a node's two ports comes first on the wire and in nodes.conf: that of `tls-cluster`.
enum class FirstPort : bool { plain, tls };

inline constexpr std::size_t header_size = 2256;
// Of any message that publishes nothing. The gossip of 65,535 nodes fits twice.
inline constexpr std::size_t largest_message = std::size_t{16} << 20;

// The size of the message that `input` starts with, or nothing if too little has come to tell. Throws
// MalformedMessage. A channel and a payload may each have `max_bulk_length` bytes.
std::optional<std::size_t> size_of_message(std::string_view input, std::size_t max_bulk_length);
// `bytes` are one whole message. Nothing for one of a later version's types. Throws MalformedMessage.
std::optional<Message> decode(std::string_view bytes, FirstPort first_port);
std::string encode(const Message& message, FirstPort first_port);

}  // namespace aerie::cluster
