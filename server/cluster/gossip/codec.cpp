#include "server/cluster/gossip/codec.h"

#include <algorithm>
#include <concepts>
#include <utility>

#include "base/bytes.h"
#include "server/config/node_names.h"

namespace aerie::cluster {
namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::chrono::seconds;

constexpr std::string_view signature = "RCmb";
constexpr uint16_t version = 1;
constexpr std::size_t ip_size = 46;
constexpr std::size_t gossip_size = 104;
constexpr std::size_t unused_in_header = 30;
constexpr std::size_t extension_head_size = 8;

enum class ExtensionType : std::uint8_t { hostname, name, forgotten, shard, secret };

void require(bool holds, const char* cause) {
  if (!holds) throw MalformedMessage(cause);
}

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::size_t remaining() const { return rest_.size(); }
  std::string_view take(std::size_t count) {
    require(count <= rest_.size(), "it is shorter than its content");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }
  template <std::unsigned_integral Number>
  Number number() {
    uint64_t value = 0;
    for (const unsigned char byte : take(sizeof(Number))) value = value << 8 | byte;
    return static_cast<Number>(value);
  }
  uint64_t counter() {
    const auto value = number<uint64_t>();
    require(value <= max_epoch, "a number is out of range");
    return value;
  }
  Time time() { return Time(seconds(number<uint32_t>())); }
  std::string_view text(std::size_t size) {
    const std::string_view padded = take(size);
    return padded.substr(0, padded.find('\0'));
  }
  std::string ip() {
    const std::string_view ip = text(ip_size);
    require(is_node_ip(ip), "an address is not valid");
    return std::string(ip);
  }
  NodeId id() { return optional_id(true).value(); }
  std::optional<NodeId> optional_id(bool is_needed = false) {
    const std::string_view name = text(NodeId::length);
    const std::optional<NodeId> id = NodeId::parse(name);
    require(id || (name.empty() && !is_needed), "a node's ID is not valid");
    return id;
  }
  SlotSet slots() { return load<SlotSet>(take(sizeof(SlotSet)).data()); }

 private:
  std::string_view rest_;
};

class Writer {
 public:
  template <std::unsigned_integral Number, class Value>
  void number(Value value) {
    for (std::size_t left = sizeof(Number); left > 0; --left)
      bytes += static_cast<char>(static_cast<uint64_t>(value) >> (8 * (left - 1)));
  }
  void time(Time time) { number<uint32_t>(std::chrono::floor<seconds>(time).time_since_epoch().count()); }
  void text(std::string_view text, std::size_t size) { bytes.append(text).append(size - text.size(), '\0'); }
  void id(const NodeId& id) { bytes += id.view(); }
  void slots(const SlotSet& slots) { bytes.append(reinterpret_cast<const char*>(&slots), sizeof slots); }
  void extension(ExtensionType type, std::string_view content) {
    const std::size_t padded = (content.size() + 7) / 8 * 8;
    number<uint32_t>(extension_head_size + padded);
    number<uint16_t>(type);
    number<uint16_t>(0);
    text(content, padded);
    ++extensions;
  }

  std::string bytes;
  std::size_t extensions = 0;
};

// The same call turns an address to the wire's order and back.
Address in_order(Address address, FirstPort first_port) {
  if (first_port == FirstPort::tls) std::swap(address.port, address.tls_port);
  return address;
}

bool publishes(uint16_t type) {
  return type == static_cast<uint16_t>(MessageType::publish) ||
         type == static_cast<uint16_t>(MessageType::publish_shard);
}

Gossip read_gossip(Reader& in, FirstPort first_port) {
  Gossip gossip{.id = in.id()};
  gossip.ping_sent = in.time();
  gossip.pong_received = in.time();
  Address address{.ip = in.ip()};
  address.port = in.number<uint16_t>();
  address.bus_port = in.number<uint16_t>();
  gossip.flags = static_cast<NodeFlag>(in.number<uint16_t>());
  address.tls_port = in.number<uint16_t>();
  in.take(2);
  gossip.address = in_order(std::move(address), first_port);
  return gossip;
}

void read_extension(Reader& in, Extensions& extensions) {
  const auto size = in.number<uint32_t>();
  require(size >= extension_head_size && size % 8 == 0, "an extension has a wrong size");
  const auto type = in.number<uint16_t>();
  in.take(2);
  Reader content(in.take(size - extension_head_size));
  if (type > static_cast<uint16_t>(ExtensionType::secret)) return;
  switch (static_cast<ExtensionType>(type)) {
    case ExtensionType::hostname:
      extensions.hostname = content.text(content.remaining());
      return require(is_hostname(extensions.hostname), "a host name is not valid");
    case ExtensionType::name:
      // Redis allows a few more characters, and the name only labels the node.
      if (const std::string_view name = content.text(content.remaining()); is_node_name(name))
        extensions.name = name;
      return;
    case ExtensionType::forgotten: {
      const NodeId id = content.id();
      return extensions.forgotten.push_back({id, seconds(content.counter())});
    }
    case ExtensionType::shard: extensions.shard = content.id(); return;
    case ExtensionType::secret: extensions.secret = content.take(secret_length); return;
  }
}

void read_heartbeat(Reader& in, Message& message, std::size_t gossip, std::size_t extensions,
                    FirstPort first_port) {
  message.gossip.reserve(std::min(gossip, in.remaining() / gossip_size));
  for (; gossip > 0; --gossip) message.gossip.push_back(read_gossip(in, first_port));
  if (extensions == 0 || !has(message.flags, MessageFlag::knows_extensions)) return;
  Extensions& read = message.extensions.emplace();
  for (; extensions > 0; --extensions) read_extension(in, read);
}

void read_body(Reader& in, Message& message) {
  if (message.type == MessageType::fail) {
    message.subject = in.id();
  } else if (message.type == MessageType::update) {
    message.subject_claim.epoch = in.counter();
    message.subject = in.id();
    message.subject_claim.slots = in.slots();
  } else if (message.type == MessageType::module) {
    in.take(in.remaining());
  } else if (publishes(static_cast<uint16_t>(message.type))) {
    const auto channel_size = in.number<uint32_t>();
    const auto payload_size = in.number<uint32_t>();
    message.channel = in.take(channel_size);
    message.payload = in.take(payload_size);
  }
}

void write_gossip(Writer& out, const Gossip& gossip, FirstPort first_port) {
  const Address address = in_order(gossip.address, first_port);
  out.id(gossip.id);
  out.time(gossip.ping_sent);
  out.time(gossip.pong_received);
  out.text(address.ip, ip_size);
  out.number<uint16_t>(address.port);
  out.number<uint16_t>(address.bus_port);
  out.number<uint16_t>(gossip.flags);
  out.number<uint16_t>(address.tls_port);
  out.number<uint16_t>(0);
}

void write_extensions(Writer& out, const Extensions& extensions) {
  if (!extensions.hostname.empty()) out.extension(ExtensionType::hostname, extensions.hostname + '\0');
  if (!extensions.name.empty()) out.extension(ExtensionType::name, extensions.name + '\0');
  for (const auto& [id, ban_left] : extensions.forgotten) {
    Writer content;
    content.id(id);
    content.number<uint64_t>(ban_left.count());
    out.extension(ExtensionType::forgotten, content.bytes);
  }
  if (extensions.shard) out.extension(ExtensionType::shard, extensions.shard->view());
  if (!extensions.secret.empty()) out.extension(ExtensionType::secret, extensions.secret);
}

// Without what is published.
Writer body_of(const Message& message, FirstPort first_port) {
  Writer out;
  for (const Gossip& gossip : message.gossip) write_gossip(out, gossip, first_port);
  if (message.extensions) write_extensions(out, *message.extensions);
  if (message.type == MessageType::fail) {
    out.id(message.subject);
  } else if (message.type == MessageType::update) {
    out.number<uint64_t>(message.subject_claim.epoch);
    out.id(message.subject);
    out.slots(message.subject_claim.slots);
  } else if (publishes(static_cast<uint16_t>(message.type))) {
    out.number<uint32_t>(message.channel.size());
    out.number<uint32_t>(message.payload.size());
  }
  return out;
}

}  // namespace

std::optional<std::size_t> size_of_message(std::string_view input, std::size_t max_bulk_length) {
  constexpr std::size_t up_to_type = 14;
  require(signature.starts_with(input.substr(0, signature.size())), "it is not of the cluster bus");
  if (input.size() < up_to_type) return std::nullopt;
  Reader in(input.substr(signature.size()));
  const std::size_t size = in.number<uint32_t>();
  require(in.number<uint16_t>() == version, "it is of an unknown version");
  in.take(2);
  require(size >= header_size, "it is shorter than a header");
  const bool may_be_long = publishes(in.number<uint16_t>());
  require(size <= largest_message || (may_be_long && (size - largest_message) / 2 <= max_bulk_length),
          "it is too long");
  return size;
}

std::optional<Message> decode(std::string_view bytes, FirstPort first_port) {
  constexpr std::size_t up_to_port = 10;
  Reader in(bytes);
  in.take(up_to_port);
  Address address{.port = in.number<uint16_t>()};
  const auto type = in.number<uint16_t>();
  if (type >= message_type_count) return std::nullopt;
  Message message{.type = static_cast<MessageType>(type)};
  const auto gossip = in.number<uint16_t>();
  message.current_epoch = in.counter();
  message.claim.epoch = in.counter();
  message.offset = in.number<uint64_t>();
  message.sender = in.id();
  message.claim.slots = in.slots();
  message.primary = in.optional_id();
  address.ip = in.ip();
  const auto extensions = in.number<uint16_t>();
  in.take(unused_in_header);
  address.tls_port = in.number<uint16_t>();
  address.bus_port = in.number<uint16_t>();
  message.address = in_order(std::move(address), first_port);
  message.sender_flags = static_cast<NodeFlag>(in.number<uint16_t>());
  message.cluster_is_up = in.number<std::uint8_t>() == 0;
  message.flags = static_cast<MessageFlag>(in.number<std::uint8_t>());
  in.take(2);
  // Its extensions mean other things, and the header is enough to refuse it.
  if (has(message.sender_flags, NodeFlag::valkey)) return message;

  if (message.is_heartbeat()) {
    read_heartbeat(in, message, gossip, extensions, first_port);
  } else {
    read_body(in, message);
  }
  require(in.remaining() == 0, "it is longer than its content");
  return message;
}

std::string encode(const Message& message, FirstPort first_port) {
  const Address address = in_order(message.address, first_port);
  const Writer body = body_of(message, first_port);
  const std::size_t size = header_size + body.bytes.size() + message.channel.size() + message.payload.size();
  if (size > UINT32_MAX) throw std::length_error("the message is too long for the cluster bus");
  Writer out;
  out.bytes.reserve(size);
  out.bytes += signature;
  out.number<uint32_t>(size);
  out.number<uint16_t>(version);
  out.number<uint16_t>(address.port);
  out.number<uint16_t>(message.type);
  out.number<uint16_t>(message.gossip.size());
  out.number<uint64_t>(message.current_epoch);
  out.number<uint64_t>(message.claim.epoch);
  out.number<uint64_t>(message.offset);
  out.id(message.sender);
  out.slots(message.claim.slots);
  out.text(message.primary ? message.primary->view() : "", NodeId::length);
  out.text(address.ip, ip_size);
  out.number<uint16_t>(body.extensions);
  out.text("", unused_in_header);
  out.number<uint16_t>(address.tls_port);
  out.number<uint16_t>(address.bus_port);
  out.number<uint16_t>(message.sender_flags);
  out.number<std::uint8_t>(!message.cluster_is_up);
  out.number<std::uint8_t>(message.flags);
  out.text("", 2);
  out.bytes.append(body.bytes).append(message.channel).append(message.payload);
  return std::move(out.bytes);
}

}  // namespace aerie::cluster
