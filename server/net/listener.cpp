#include "server/net/listener.h"

#include <fcntl.h>
#include <grp.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <system_error>

#include "server/process/log.h"

namespace aerie {
namespace {

using eventloop::checked;
using eventloop::FileDescriptor;

constexpr int socket_flags = SOCK_NONBLOCK | SOCK_CLOEXEC;

FileDescriptor open_spare() { return FileDescriptor(open("/dev/null", O_RDONLY | O_CLOEXEC)); }
FileDescriptor accept_from(int fd) { return FileDescriptor(accept4(fd, nullptr, nullptr, socket_flags)); }

FileDescriptor open_tcp_socket(const std::string& host, int port, int backlog) {
  const std::string failure = fmt::format("Could not create server TCP listening socket {}:{}", host, port);
  const bool is_ipv6 = host.find(':') != std::string::npos;
  const bool is_wildcard = host == "*" || host == "::*";
  const addrinfo hints{
      .ai_flags = AI_PASSIVE, .ai_family = is_ipv6 ? AF_INET6 : AF_INET, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error =
          getaddrinfo(is_wildcard ? nullptr : host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    throw std::runtime_error(fmt::format("{}: {}", failure, gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);

  FileDescriptor result(checked(socket(found->ai_family, SOCK_STREAM | socket_flags, 0), failure.c_str()));
  set_socket_option(result.get(), SOL_SOCKET, SO_REUSEADDR, 1);
  if (is_ipv6) set_socket_option(result.get(), IPPROTO_IPV6, IPV6_V6ONLY, 1);
  checked(bind(result.get(), found->ai_addr, found->ai_addrlen), failure.c_str());
  checked(listen(result.get(), backlog), failure.c_str());
  return result;
}

gid_t id_of_group(const std::string& name) {
  const group* found = getgrnam(name.c_str());
  if (!found) throw std::runtime_error("unixsocketgroup: there is no group named " + name);
  return found->gr_gid;
}

// As in Redis, a protocol that the kernel lacks is skipped even where the address is not marked optional.
bool may_skip(const BindAddress& address, int error) {
  return error == EAFNOSUPPORT || error == EPROTONOSUPPORT || (address.optional && error == EADDRNOTAVAIL);
}

// Errors that belong to one connection, which has gone. accept(2) says to try again.
bool is_connection_error(int error) {
  switch (error) {
    case EINTR:
    case ECONNABORTED:
    case EPROTO:
    case ENOPROTOOPT:
    case ENETDOWN:
    case ENONET:
    case ENETUNREACH:
    case EHOSTDOWN:
    case EHOSTUNREACH:
    case EOPNOTSUPP: return true;
    default: return false;
  }
}

}  // namespace

Listener::Listener(eventloop::EventLoop& loop, OnAccept on_accept, std::function<void()> on_refusal)
    : loop_(loop),
      on_accept_(std::move(on_accept)),
      on_refusal_(std::move(on_refusal)),
      spare_(open_spare()) {}

Listener::~Listener() { close(); }

void Listener::listen_tcp(const std::vector<BindAddress>& addresses, int port, int backlog) {
  const TcpPlace place{addresses, port, backlog};
  if (place == tcp_place_) return;
  // The old sockets go first, since a new address may overlap one of theirs.
  const TcpPlace previous = tcp_place_;
  close_tcp();
  try {
    open_tcp(place);
  } catch (const std::exception&) {
    close_tcp();
    open_tcp(previous);
    throw;
  }
}

void Listener::open_tcp(const TcpPlace& place) {
  if (place.port == 0) return;
  for (const BindAddress& address : place.addresses) {
    try {
      tcp_sockets_.push_back(open_tcp_socket(address.host, place.port, place.backlog));
    } catch (const std::system_error& error) {
      if (!may_skip(address, error.code().value())) throw;
      log::notice("{} (skipped)", error.what());
    }
  }
  watch_sockets();
  tcp_place_ = place;
}

void Listener::listen_unix(const std::string& path, unsigned permissions, int backlog,
                           const std::string& group) {
  close_unix();
  if (path.empty()) return;
  const std::string failure = "Failed opening Unix socket " + path;
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) {
    throw std::runtime_error(
        fmt::format("{}: the path must be under {} bytes", failure, sizeof address.sun_path));
  }
  path.copy(address.sun_path, path.size());
  if (struct stat existing{}; lstat(path.c_str(), &existing) == 0) {
    if (!S_ISSOCK(existing.st_mode))
      throw std::runtime_error(failure + ": a file that is not a socket is in the way");
    unlink(path.c_str());
  }

  try {
    unix_socket_.reset(checked(socket(AF_UNIX, SOCK_STREAM | socket_flags, 0), failure.c_str()));
    checked(bind(unix_socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
            failure.c_str());
    unix_path_ = std::filesystem::absolute(path);
    // Before listen(), so that nobody connects under looser permissions.
    if (!group.empty())
      checked(chown(path.c_str(), static_cast<uid_t>(-1), id_of_group(group)), failure.c_str());
    if (permissions != 0) checked(chmod(path.c_str(), permissions), failure.c_str());
    checked(listen(unix_socket_.get(), backlog), failure.c_str());
    watch_sockets();
  } catch (const std::exception&) {
    close_unix();
    throw;
  }
}

void Listener::close() {
  loop_.cancel_timer(std::exchange(rest_timer_, {}));
  close_tcp();
  close_unix();
}

void Listener::close_tcp() {
  for (const FileDescriptor& socket : tcp_sockets_) loop_.remove_file(socket.get());
  tcp_sockets_.clear();
  tcp_place_ = {};
}

void Listener::close_unix() {
  loop_.remove_file(unix_socket_.get());
  unix_socket_.reset();
  if (!unix_path_.empty()) unlink(unix_path_.c_str());
  unix_path_.clear();
}

std::vector<int> Listener::sockets() const {
  std::vector<int> all;
  for (const FileDescriptor& socket : tcp_sockets_) all.push_back(socket.get());
  if (unix_socket_) all.push_back(unix_socket_.get());
  return all;
}

std::vector<SocketAddress> Listener::addresses() const {
  std::vector<SocketAddress> all;
  for (const int socket : sockets()) all.push_back(local_address(socket));
  return all;
}

void Listener::watch_sockets() {
  for (const int socket : sockets()) loop_.add_file(socket, eventloop::Events::readable, *this);
}

void Listener::on_ready(int fd, eventloop::Events /*ready*/) {
  for (std::uint32_t attempt = 0; attempt < accepts_per_turn_; ++attempt) {
    if (FileDescriptor socket = accept_from(fd)) {
      hand_on(std::move(socket));
    } else if (errno == EAGAIN) {
      return;
    } else if (!is_connection_error(errno)) {
      return handle_shortage(fd, errno);
    }
  }
}

void Listener::hand_on(FileDescriptor socket) {
  // Descriptors that are not clients' may have taken more than their share.
  if (static_cast<std::size_t>(socket.get()) >= std::min(loop_.capacity(), loop_.descriptor_limit())) {
    warn("the event loop can watch no more descriptors");
    return refuse(socket);
  }
  try {
    const SocketAddress peer = peer_address(socket.get());
    if (peer.family == SocketAddress::Family::unknown) return;  // It has been reset already.
    on_accept_(std::move(socket), peer);
  } catch (const std::exception& error) {
    warn(error.what());
  }
}

void Listener::handle_shortage(int fd, int error) {
  // accept() takes a descriptor before it looks for a client, so it can fail although nobody is waiting.
  if (eventloop::wait_for(fd, eventloop::Events::readable, eventloop::Duration::zero()) ==
      eventloop::Events::none)
    return;
  if (error == EMFILE || error == ENFILE) refuse_waiting(fd);
  warn(std::strerror(error));
  start_resting();
}

void Listener::refuse(const FileDescriptor& socket) const {
  send(socket.get(), refusal_.data(), refusal_.size(), MSG_NOSIGNAL);
  on_refusal_();
}

void Listener::refuse_waiting(int fd) {
  spare_.reset();
  for (int count = 0; count < refusals_per_rest; ++count) {
    const FileDescriptor socket = accept_from(fd);
    if (!socket) break;
    refuse(socket);
  }
  spare_ = open_spare();
}

void Listener::start_resting() {
  loop_.cancel_timer(rest_timer_);
  rest_timer_ = loop_.add_timer(rest, [this]() -> eventloop::NextRun {
    if (!spare_) spare_ = open_spare();
    try {
      watch_sockets();
    } catch (const std::exception& error) {
      warn(error.what());
      return rest;
    }
    return eventloop::timer_done;
  });
  for (const int socket : sockets()) loop_.remove_file(socket);
}

void Listener::warn(std::string_view cause) {
  if (!warnings_.allows(loop_.now())) return;
  log::warning("Accepting client connection: {} (logged at most once in {} seconds)", cause,
               warning_interval.count());
}

}  // namespace aerie
