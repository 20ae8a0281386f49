#include "tests/support/raw_client.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <stdexcept>

#include "protocol/request_writer.h"
#include "protocol/words.h"

namespace aerie::test {

Reply RawClient::run(std::string_view line) {
  send(line);
  return read();
}

Reply RawClient::call(const std::vector<std::string>& words) {
  send_words(words);
  return read();
}

std::string RawClient::info(std::string_view field) {
  const std::string text = run("INFO everything").text();
  const std::string label = '\n' + std::string(field) + ':';
  const std::size_t found = text.find(label);
  if (found == std::string::npos) throw std::runtime_error("INFO has no " + std::string(field));
  const std::size_t start = found + label.size();
  return text.substr(start, text.find('\r', start) - start);
}

void RawClient::send(std::string_view line) { send_words(protocol::split_words(line).value()); }

void RawClient::send_words(const std::vector<std::string>& words) {
  std::string bytes;
  protocol::append_command(bytes, words);
  send_raw(bytes);
}

void RawClient::send_raw(std::string_view bytes) {
  if (!try_send_raw(bytes)) throw std::runtime_error("the server closed the connection during a request");
}

bool RawClient::try_send_raw(std::string_view bytes) {
  while (!bytes.empty()) {
    if (!ready(POLLOUT, timeout_)) throw std::runtime_error("the server stopped reading");
    const ssize_t sent =
        ::send(socket_.descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0 && errno != EAGAIN) return false;
    if (sent > 0) bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
  return true;
}

std::string RawClient::read_raw() {
  std::size_t length = 0;
  for (std::uint64_t missing = 1; missing > 0;) {
    protocol::ReplyReader reader(unread().substr(length));
    protocol::ReplyToken token;
    switch (reader.next(token)) {
      case protocol::ReadStatus::ok:
        length += reader.consumed();
        missing = missing + token.elements() - (token.type == ReplyType::attribute ? 0 : 1);
        break;
      case protocol::ReadStatus::incomplete: receive_or_throw(); break;
      case protocol::ReadStatus::malformed:
        throw std::runtime_error("malformed reply: " + protocol::quote(unread().substr(length, 200)));
    }
  }
  return read_bytes(length);
}

std::string RawClient::read_bytes(std::size_t count) {
  while (unread().size() < count) receive_or_throw();
  std::string bytes(unread().substr(0, count));
  taken_ += count;
  return bytes;
}

std::string RawClient::read_until_closed() {
  while (receive()) {
  }
  return read_bytes(unread().size());
}

bool RawClient::silent_for(std::chrono::milliseconds time) {
  return unread().empty() && !ready(POLLIN, time);
}

void RawClient::shut_down_sending() { shutdown(socket_.descriptor(), SHUT_WR); }

bool RawClient::ready(short events, std::chrono::milliseconds timeout) const {
  pollfd wanted{.fd = socket_.descriptor(), .events = events};
  return poll(&wanted, 1, static_cast<int>(timeout.count())) > 0;
}

bool RawClient::receive() {
  if (!ready(POLLIN, timeout_)) {
    throw std::runtime_error("timed out waiting for the server, after " +
                             protocol::quote(unread().substr(0, 200)));
  }
  std::array<char, 64 * 1024> chunk;
  const ssize_t count = recv(socket_.descriptor(), chunk.data(), chunk.size(), 0);
  if (count <= 0) return false;
  received_.erase(0, std::exchange(taken_, 0));
  received_.append(chunk.data(), static_cast<std::size_t>(count));
  return true;
}

void RawClient::receive_or_throw() {
  if (!receive()) {
    throw std::runtime_error("the server closed the connection, after " +
                             protocol::quote(unread().substr(0, 200)));
  }
}

}  // namespace aerie::test
