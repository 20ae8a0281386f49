#include "server/net/transport.h"

#include <array>
#include <climits>
#include <cstddef>

namespace aerie {
namespace {

// Copying or encrypting more than this at once would be a pause.
constexpr std::size_t largest_plain_transfer = std::size_t{1024} * 1024;
constexpr std::size_t largest_encrypted_transfer = largest_plain_transfer / 4;

// The most that one TLS record holds.
using Record = std::array<char, std::size_t{16} * 1024>;

std::string_view view_of(const iovec& part) {
  return {static_cast<const char*>(part.iov_base), part.iov_len};
}

// Each record costs a system call, so short parts are joined.
std::string_view front_of(std::span<const iovec> parts, Record& record) {
  if (parts.size() == 1 || parts[0].iov_len >= record.size()) return view_of(parts[0]);
  std::size_t size = 0;
  for (const iovec& part : parts) size += view_of(part).copy(record.data() + size, record.size() - size);
  return {record.data(), size};
}

void drop_front(std::span<iovec>& parts, std::size_t count) {
  for (; !parts.empty() && count >= parts[0].iov_len; parts = parts.subspan(1)) count -= parts[0].iov_len;
  if (count > 0) parts[0] = {static_cast<char*>(parts[0].iov_base) + count, parts[0].iov_len - count};
}

}  // namespace

ssize_t Transport::send(const protocol::OutputBuffer& output) {
  // Borrowed bytes and the lines between them make many short parts.
  std::array<iovec, IOV_MAX> parts;
  return send_parts({parts.data(), output.gather(parts, largest_plain_transfer)});
}

ssize_t Transport::send_parts(std::span<iovec> parts) {
  if (tls_) return send_encrypted(parts);
  const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  return sendmsg(descriptor(), &message, MSG_NOSIGNAL);
}

ssize_t Transport::send_encrypted(std::span<iovec> parts) {
  Record record;
  std::size_t total = 0;
  while (!parts.empty() && total < largest_encrypted_transfer) {
    const ssize_t count = tls_->send(front_of(parts, record));
    if (count < 0) return total > 0 ? static_cast<ssize_t>(total) : count;
    drop_front(parts, static_cast<std::size_t>(count));
    total += static_cast<std::size_t>(count);
  }
  return static_cast<ssize_t>(total);
}

}  // namespace aerie
