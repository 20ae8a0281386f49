#include "server/persistence/unlogged_replies.h"

#include <algorithm>
#include <string>

#include "server/session/sessions.h"

namespace aerie {

void UnloggedReplies::before_command(const Request& request) {
  if (parts_.engine.is_running()) return;
  output_size_ = request.session.output.size();
  changes_ = parts_.dataset.changes();
}

void UnloggedReplies::after_command(const Request& request) {
  if (!parts_.propagator.has_pending() || parts_.engine.is_running()) return;
  const Session& session = request.session;
  // A read may propagate too, if it meets a key that has expired.
  const bool has_written = parts_.dataset.changes() != changes_ || request.command.is(CommandFlag::write);
  const bool has_replied = session.replies == Session::Replies::on && session.output.size() > output_size_;
  if (has_written && has_replied && !session.is_from_primary_or_aof())
    replies_.push_back({session.id, output_size_, session.output.size()});
}

void UnloggedReplies::replace_with(std::string_view error) {
  std::ranges::stable_sort(replies_, {}, &Place::session);
  for (auto place = replies_.begin(); place != replies_.end();) {
    const auto last = std::ranges::upper_bound(replies_, place->session, {}, &Place::session);
    Session* session = parts_.sessions.find(place->session);
    // The output of a session whose script is still running cannot be rebuilt under it.
    if (session && !session->is_running && !session->output.overflowed() &&
        std::prev(last)->end <= session->output.size()) {
      const std::string old = session->output.take();
      std::size_t kept_from = 0;
      for (; place != last; kept_from = place++->end) {
        session->output.append(std::string_view(old).substr(kept_from, place->start - kept_from));
        session->reply.error(error);
      }
      session->output.append(std::string_view(old).substr(kept_from));
    } else if (session) {
      session->end(Session::Ending::now);
    }
    place = last;
  }
  replies_.clear();
}

}  // namespace aerie
