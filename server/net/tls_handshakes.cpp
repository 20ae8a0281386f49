#include "server/net/tls_handshakes.h"

#include <exception>
#include <iterator>
#include <utility>

#include "server/process/log.h"

namespace aerie {

using eventloop::Events;

class TlsHandshakes::Handshake final : private eventloop::FileHandler {
 public:
  Handshake(TlsHandshakes& owner, Transport transport, SocketAddress peer)
      : owner_(owner),
        descriptor_(transport.descriptor()),
        transport_(std::move(transport)),
        peer_(std::move(peer)) {}
  ~Handshake() override {
    owner_.loop_.cancel_timer(timer_);
    wait_for(Events::none);
  }

  void start(std::list<Handshake>::iterator place) {
    place_ = place;
    try {
      timer_ = owner_.loop_.add_timer(timeout, [this] {
        fail("the TLS handshake took too long");
        return eventloop::timer_done;
      });
      wait_for(Events::readable);
    } catch (const std::exception& error) {
      fail(error.what());
    }
  }

  // It is gone afterwards.
  void fail(std::string_view cause) {
    owner_.warn(peer_, cause);
    owner_.handshakes_.erase(place_);
  }

 private:
  void on_ready(int /*fd*/, Events /*ready*/) override {
    if (!may_go_on()) return;
    TlsHandshakes& owner = owner_;
    const eventloop::TimePoint start = owner.loop_.now();
    step();
    owner.spent_ += owner.loop_.now() - start;
  }

  // It may be gone afterwards.
  void step() {
    try {
      wait_for(transport_.tls()->handshake());
      if (awaited_ != Events::none) return;
      owner_.on_done_(std::move(transport_), peer_);
    } catch (const std::exception& error) {
      return fail(error.what());
    }
    owner_.handshakes_.erase(place_);
  }

  // The socket of one that is put off stays ready. When it comes up again the loop has turned, which holds
  // for the passes inside a slow script too.
  bool may_go_on() {
    if (owner_.spent_ < share) return true;
    if (std::exchange(put_off_in_, owner_.round_) != owner_.round_) return false;
    ++owner_.round_;
    owner_.spent_ = {};
    return true;
  }

  void wait_for(Events events) {
    if (events == awaited_) return;
    owner_.loop_.remove_file(descriptor_);
    awaited_ = events;
    if (events != Events::none) owner_.loop_.add_file(descriptor_, events, *this);
  }

  TlsHandshakes& owner_;
  int descriptor_;
  Transport transport_;
  SocketAddress peer_;
  std::list<Handshake>::iterator place_;
  eventloop::TimerId timer_{};
  Events awaited_ = Events::none;
  std::uint64_t put_off_in_ = 0;
};

TlsHandshakes::TlsHandshakes(eventloop::EventLoop& loop, const TlsContexts& contexts, OnDone on_done)
    : loop_(loop), contexts_(contexts), on_done_(std::move(on_done)) {}

TlsHandshakes::~TlsHandshakes() = default;

void TlsHandshakes::begin(eventloop::FileDescriptor socket, const SocketAddress& peer) {
  set_nodelay(socket.get());
  std::unique_ptr<TlsStream> stream = contexts_.wrap(socket.get(), TlsStream::Role::server);
  handshakes_.emplace_back(*this, Transport(std::move(socket), std::move(stream)), peer);
  handshakes_.back().start(std::prev(handshakes_.end()));
}

void TlsHandshakes::keep_at_most(std::size_t count) {
  while (handshakes_.size() > count)
    handshakes_.front().fail("its TLS handshake has made way for a newer client, at maxclients");
}

// Anyone can fail a handshake, so they must not fill the log.
void TlsHandshakes::warn(const SocketAddress& peer, std::string_view cause) {
  if (!warnings_.allows(loop_.now())) return log::verbose("Closing the client at {}: {}", peer.text(), cause);
  log::warning("Closing the client at {}: {}", peer.text(), cause);
}

}  // namespace aerie
