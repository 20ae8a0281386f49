#include "admin/top/questioner.h"

#include "protocol/words.h"

namespace aerie::admin::top {

Reply Questioner::ask(const std::string& command, const Client::Request& arguments) {
  if (const auto refusal = refusals_.find(command);
      refusal != refusals_.end() && now() < refusal->second.until)
    return refusal->second.reply;

  Client::Request request = protocol::split_words(command).value();
  request.insert(request.end(), arguments.begin(), arguments.end());
  Reply reply = call_(request);
  if (!reply.is_error) return reply;

  constexpr std::size_t max_error_size = 200;
  const bool is_unknown = reply.is_unknown_command() || reply.text.starts_with("ERR unknown subcommand");
  if (!is_unknown && !reply.is_denied())
    return {.is_error = true, .text = command + ": " + reply.text.substr(0, max_error_size)};
  reply.text = (is_unknown ? "This server has no " : "This user may not run ") + command + '.';
  refusals_[command] = {reply, now() + pause_after_refusal};
  return reply;
}

Seconds Questioner::time_round_trip() {
  const TimePoint start = now();
  call_({"PING"});
  return now() - start;
}

}  // namespace aerie::admin::top
