#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "admin/client/channel.h"
#include "base/units.h"

// The client of the subcommands that talk to a live server: a Url says where, a Channel carries the bytes,
// and a Client logs in and reads replies.
namespace aerie::admin {

// A RESP2 reply. What it does not have is empty.
struct Reply {
  // In an array of names and values. An empty reply if there is none.
  const Reply& field(std::string_view name) const;
  bool is_unknown_command() const { return is_error && text.starts_with("ERR unknown command"); }
  bool is_denied() const { return is_error && text.starts_with("NOPERM"); }
  // The server runs only a few commands for now.
  bool is_unavailable() const {
    return is_error &&
           (text.starts_with("LOADING") || text.starts_with("BUSY") || text.starts_with("MASTERDOWN"));
  }

  bool is_error = false;
  bool is_null = false;
  std::int64_t integer = 0;
  std::string text;
  std::vector<Reply> elements;
};

// A connection that has logged in. An error reply is a Reply. Any other failure is a std::runtime_error,
// which never holds the password.
class Client {
 public:
  using Request = std::vector<std::string>;
  static constexpr ByteCount max_reply_size = 64 * mebibyte;

  // `timeout` limits connecting, and then each call.
  Client(const Url& url, const TlsFiles& files, std::chrono::seconds timeout, std::stop_token stop = {});

  Reply call(const Request& request) { return std::move(pipeline({request})[0]); }
  std::vector<Reply> pipeline(const std::vector<Request>& requests);

 private:
  void log_in(const Url& url);
  Channel::Deadline deadline() const { return std::chrono::steady_clock::now() + timeout_; }

  std::chrono::seconds timeout_;
  Channel channel_;
};

}  // namespace aerie::admin
