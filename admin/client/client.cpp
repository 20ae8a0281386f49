#include "admin/client/client.h"

#include <stdexcept>

#include "protocol/reply_reader.h"
#include "protocol/request_writer.h"

namespace aerie::admin {
namespace {

using protocol::ReadStatus;

constexpr int max_reply_depth = 16;
constexpr std::size_t max_reply_elements = 1'000'000;

// The reply is known to be complete.
Reply read_reply(protocol::ReplyReader& reader, int depth, std::size_t& elements_left) {
  protocol::ReplyToken token;
  reader.next(token);
  if (depth > max_reply_depth || elements_left-- == 0) throw std::runtime_error("a reply has too many parts");
  Reply reply{.is_error = token.type == protocol::ReplyType::error,
              .is_null = token.is_null(),
              .integer = token.type == protocol::ReplyType::integer ? token.integer : 0,
              .text = std::string(token.text)};
  for (std::uint64_t left = token.elements(); left > 0; --left)
    reply.elements.push_back(read_reply(reader, depth + 1, elements_left));
  return reply;
}

}  // namespace

const Reply& Reply::field(std::string_view name) const {
  static const Reply missing;
  for (std::size_t i = 0; i + 1 < elements.size(); i += 2) {
    if (elements[i].text == name) return elements[i + 1];
  }
  return missing;
}

Client::Client(const Url& url, const TlsFiles& files, std::chrono::seconds timeout, std::stop_token stop)
    : timeout_(timeout), channel_(url, files, deadline(), std::move(stop)) {
  if (url.password || !url.user.empty()) log_in(url);
  const Reply pong = call({"PING"});
  if (pong.is_error && pong.text.starts_with("NOAUTH"))
    throw std::runtime_error("the server needs a password: set AERIE_ADMIN_PASSWORD or REDISCLI_AUTH");
  // A restricted user may be denied PING, and yet be able to read a lot.
  if (pong.is_error && !pong.is_denied() && !pong.is_unknown_command() && !pong.is_unavailable())
    throw std::runtime_error("the server answers " + pong.text);
}

void Client::log_in(const Url& url) {
  Request request{"AUTH"};
  if (!url.user.empty()) request.push_back(url.user);
  request.push_back(url.password.value_or(""));
  // The reply is not shown, since it may quote the arguments.
  const Reply reply = call(request);
  if (!reply.is_error) return;
  throw std::runtime_error(reply.text.starts_with("WRONGPASS")
                               ? "the user or the password is wrong"
                               : "the server refuses AUTH, as it does if it has no password");
}

std::vector<Reply> Client::pipeline(const std::vector<Request>& requests) {
  const Channel::Deadline end = deadline();
  std::string bytes;
  for (const Request& request : requests) protocol::append_command(bytes, request);
  channel_.send(bytes, end);

  bytes.clear();
  for (ReadStatus status{};
       (status = protocol::ReplyReader(bytes).skip(requests.size())) != ReadStatus::ok;) {
    if (status == ReadStatus::malformed)
      throw std::runtime_error("the answer is not in Redis's protocol. A TLS port needs rediss://");
    if (bytes.size() > max_reply_size) throw std::runtime_error("a reply is larger than 64 MB");
    if (std::chrono::steady_clock::now() > end) throw std::runtime_error("a reply did not end in time");
    channel_.receive(bytes, end);
  }
  protocol::ReplyReader reader(bytes);
  std::size_t elements_left = max_reply_elements;
  std::vector<Reply> replies;
  while (replies.size() < requests.size()) replies.push_back(read_reply(reader, 0, elements_left));
  return replies;
}

}  // namespace aerie::admin
