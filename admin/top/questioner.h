#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <string>

#include "admin/client/client.h"
#include "admin/top/sample.h"

namespace aerie::admin::top {

// Asks one server. An error reply's text becomes a sentence for a panel. A command that the server lacks or
// denies is not sent again for a while, since each try counts in its error statistics and its ACL LOG.
class Questioner {
 public:
  // Throws a std::runtime_error if the connection fails.
  using Call = std::function<Reply(const Client::Request&)>;
  using Now = std::function<TimePoint()>;
  static constexpr std::chrono::seconds pause_after_refusal{30};

  explicit Questioner(Call call, Now now = std::chrono::steady_clock::now)
      : call_(std::move(call)), now_(std::move(now)) {}

  // `command` is the name, with a subcommand's after a space.
  Reply ask(const std::string& command, const Client::Request& arguments = {});
  // An error serves as well as PONG, so this is always sent.
  Seconds time_round_trip();
  TimePoint now() const { return now_(); }

 private:
  struct Refusal {
    Reply reply;
    TimePoint until;
  };

  Call call_;
  Now now_;
  std::map<std::string, Refusal> refusals_;
};

}  // namespace aerie::admin::top
