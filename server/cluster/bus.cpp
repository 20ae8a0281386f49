#include "server/cluster/bus.h"

#include <algorithm>
#include <utility>

#include "server/net/tls_contexts.h"
#include "server/net/tls_error.h"
#include "server/process/log.h"
#include "server/process/resources.h"

namespace aerie::cluster {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_unfinished_look_ups = 64;
// Beside two for each node that is known.
constexpr std::size_t max_links_of_strangers = 4096;
// A link that was accepted carries only answers.
constexpr std::size_t max_unread_answers = 64 * mebibyte;

}  // namespace

Bus::Bus(const Parts& parts, Member& member)
    : parts_(parts),
      member_(member),
      resolver_(parts.loop, max_unfinished_look_ups),
      listener_(
          parts.loop,
          [this](eventloop::FileDescriptor socket, const SocketAddress& /*peer*/) {
            accept(std::move(socket));
          },
          [] {}) {}

Bus::~Bus() { parts_.sessions.cluster_links = 0; }

void Bus::listen(int port) {
  constexpr std::uint32_t accepts_per_turn = 100;
  listener_.listen_tcp(parts_.settings.bind, port, parts_.settings.tcp_backlog);
  listener_.set_accepts_per_turn(accepts_per_turn);
}

BusLink& Bus::add_link() {
  // Links count towards maxclients, but are not refused for it: a full node must not be taken for a failed
  // one.
  if (links_.size() >= reserved_links_) {
    reserved_links_ = 2 * links_.size() + 16;
    const std::uint32_t wanted = parts_.settings.maxclients + static_cast<std::uint32_t>(reserved_links_);
    raise_descriptor_limit(wanted);
    parts_.loop.resize(std::max(parts_.loop.capacity(), loop_capacity_for(wanted)));
  }
  const LinkId id{++last_id_};
  BusLink& link = *(links_[id] = std::make_unique<BusLink>(*this, parts_.loop, id, parts_.clock.now()));
  parts_.sessions.cluster_links = links_.size();
  return link;
}

void Bus::accept(eventloop::FileDescriptor socket) {
  if (!is_accepting || links_.size() >= member_.peers.link_count() + max_links_of_strangers) return;
  set_nodelay(socket.get());
  set_keepalive(socket.get(),
                std::max(std::chrono::ceil<std::chrono::seconds>(parts_.settings.cluster_node_timeout), 15s));
  auto tls = parts_.settings.tls_cluster ? parts_.tls.wrap(socket.get(), TlsStream::Role::server) : nullptr;
  BusLink& link = add_link();
  try {
    link.accept(Transport(std::move(socket), std::move(tls)));
  } catch (const std::exception& error) {
    fail(link, error);
  }
}

LinkId Bus::connect(const std::string& host, int port) {
  const Settings& settings = parts_.settings;
  BusLink& link = add_link();
  try {
    link.dial(resolver_.look_up({host, port}), {.source = settings.bind_source_addr,
                                                .tls = settings.tls_cluster ? &parts_.tls : nullptr,
                                                .host = host});
  } catch (const std::exception& error) {
    fail(link, error);
  }
  return link.id;
}

void Bus::on_open(BusLink& link) {
  if (link.is_inbound()) return;
  member_.peers.on_connected(link.id);
  flush_soon(link);
}

void Bus::on_input(BusLink& link) {
  while (link.is_open()) {
    const std::string_view input = link.input.view();
    // Only a member may publish, and so only a member may send a long message.
    const std::size_t longest_bulk =
        member_.peers.node_of(link.id)
            ? std::max<ByteCount>(parts_.settings.proto_max_bulk_len, 512 * mebibyte)
            : 0;
    const std::optional<std::size_t> size = size_of_message(input, longest_bulk);
    if (!size || *size > input.size()) return;
    const std::optional<Message> message = decode(input.substr(0, *size), first_port_of(parts_.settings));
    if (message && message->type != dropped_type) member_.on_message(link.id, *message);
    link.input.consume(*size);
  }
}

void Bus::send(std::span<const LinkId> links, const Message& message) {
  std::string bytes = encode(message, first_port_of(parts_.settings));
  std::shared_ptr<const std::string> shared;
  if (bytes.size() >= 4 * kibibyte && !message.is_heartbeat()) {
    shared_bytes_ += bytes.size();
    shared.reset(new std::string(std::exchange(bytes, {})), [this](const std::string* text) {
      shared_bytes_ -= text->size();
      delete text;
    });
  }
  for (const LinkId id : links) {
    const auto found = links_.find(id);
    if (found == links_.end() || found->second->is_shut()) continue;
    BusLink& link = *found->second;
    if (shared) {
      link.output.append(*shared, shared);
    } else {
      link.output.append(bytes);
    }
    flush_soon(link);
  }
}

void Bus::flush_soon(BusLink& link) {
  if (!std::exchange(link.is_listed_to_flush, true)) to_flush_.push_back(link.id);
}

void Bus::flush() {
  for (const LinkId id : to_flush_) {
    const auto found = links_.find(id);
    if (found == links_.end()) continue;
    BusLink& link = *found->second;
    link.is_listed_to_flush = false;
    try {
      link.flush();
      enforce_output_limit(link);
    } catch (const std::exception& error) {
      fail(link, error);
    }
  }
  to_flush_.clear();
  remove_shut_links();
}

void Bus::enforce_output_limit(const BusLink& link) {
  const ByteCount limit = link.is_inbound() ? max_unread_answers : parts_.settings.cluster_link_sendbuf_limit;
  if (limit == 0 || link.output.size() <= limit || link.is_shut()) return;
  ++links_over_limit;
  log::warning("Closing the cluster link with {}: {} bytes are unsent, which is past its limit",
               peer_ip(link.id), link.output.size());
  close(link.id);
}

void Bus::tick() {
  // A node that is being met says who it is, and is known, well within this.
  const auto patience = std::clamp<std::chrono::milliseconds>(parts_.settings.cluster_node_timeout, 30s, 1h);
  for (const auto& [id, link] : links_) {
    try {
      link->advance();
      if (link->is_inbound() && parts_.clock.now() - link->created > patience && !member_.peers.node_of(id))
        close(id);
    } catch (const std::exception& error) {
      fail(*link, error);
    }
  }
  remove_shut_links();
}

void Bus::fail(BusLink& link, const std::exception& error) {
  const bool is_notable =
      dynamic_cast<const MalformedMessage*>(&error) || dynamic_cast<const TlsError*>(&error);
  if (is_notable && warnings_.allows(parts_.clock.steady())) {
    log::warning("Closing the cluster link with {}, for what it has sent: {}", peer_ip(link.id),
                 error.what());
  } else {
    log::debug("Closing a cluster link: {}", error.what());
  }
  close(link.id);
}

// It may be in the middle of handing a message over, so it goes later.
void Bus::close(LinkId link) {
  const auto found = links_.find(link);
  if (found == links_.end() || found->second->is_shut()) return;
  found->second->shut();
  to_remove_.push_back(link);
}

void Bus::remove_shut_links() {
  for (const LinkId id : to_remove_) {
    links_.erase(id);
    member_.peers.on_closed(id);
  }
  to_remove_.clear();
  parts_.sessions.cluster_links = links_.size();
}

const BusLink* Bus::find(LinkId link) const {
  const auto found = links_.find(link);
  return found == links_.end() || found->second->is_shut() ? nullptr : found->second.get();
}

std::size_t Bus::memory() const {
  std::size_t bytes = shared_bytes_;
  for (const auto& [id, link] : links_)
    bytes += sizeof(BusLink) + link->input.capacity() + link->output.memory() - link->output.borrowed();
  return bytes;
}

std::string Bus::peer_ip(LinkId link) const { return links_.at(link)->peer_ip; }
std::string Bus::local_ip(LinkId link) const { return links_.at(link)->local_ip; }

}  // namespace aerie::cluster
