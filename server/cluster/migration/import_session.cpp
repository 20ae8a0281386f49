#include "server/cluster/migration/import_session.h"

#include <stdexcept>

#include "server/config/log_privacy.h"

namespace aerie::cluster {

ImportSession::ImportSession(const Parts& parts, const PrimaryLink& link)
    : parts_(parts), link_(link), batch_(parts.engine, parts.dataset, parts.settings, parts.clock) {
  session_.reply.set_error_listener(this);
  parts.sessions.add(session_);
}

std::size_t ImportSession::run_some(InputBuffer& input, Clock::Steady deadline) {
  Batch::Result result;
  if (error_.empty()) result = batch_.run(session_, parser_, input.view(), deadline);
  if (result.stop == Batch::Stop::malformed || result.stop == Batch::Stop::http)
    error_ = "the source's stream is damaged";
  if (!error_.empty()) throw std::runtime_error(error_);
  session_.output.clear();
  session_.last_active = parts_.clock.steady();
  input.consume(result.consumed);
  needs_input_ = result.stop == Batch::Stop::needs_input;
  is_held_ = result.stop == Batch::Stop::held_by_gate;
  return result.consumed;
}

// The slots would arrive incomplete, so nothing further runs.
void ImportSession::on_error_reply(std::string_view text) {
  constexpr std::size_t longest_shown = 200;
  const std::string cause(
      error_for_log(text.substr(0, text.find(", with args")).substr(0, longest_shown), parts_.settings));
  error_ = "a command from the source has failed: " +
           (session_.last_command ? "'" + session_.last_command->full_name + "': " + cause : cause);
  session_.stop_taking_requests();
}

}  // namespace aerie::cluster
