#include "server/monitoring/monitors.h"

#include <fmt/core.h>

#include <chrono>
#include <cstdint>
#include <new>

#include "protocol/words.h"
#include "server/monitoring/redaction.h"

namespace aerie {
namespace {

std::string source_of(const Session& session) {
  if (session.origin == Session::Origin::script) return "lua";
  const LinkDetails link = session.link_details();
  return link.is_unix_socket ? "unix:" + link.local_address.substr(0, link.local_address.rfind(':'))
                             : link.address;
}

}  // namespace

Monitors::Monitors(Engine& engine, Sessions& sessions, const Blocking& blocking, const Clock& clock)
    : engine_(engine), sessions_(sessions), blocking_(blocking), clock_(clock) {
  sessions.observers.add(*this);
}

Monitors::~Monitors() {
  engine_.observers.remove(*this);
  sessions_.observers.remove(*this);
}

void Monitors::add(Session& session) {
  engine_.observers.add(*this);
  monitors_.push_back(&session);
  session.is_monitor = true;
}

void Monitors::on_finish(Session& session) {
  if (!session.is_monitor) return;
  session.is_monitor = false;
  std::erase(monitors_, &session);
  if (monitors_.empty()) engine_.observers.remove(*this);
}

// A script is shown before the commands that it calls.
void Monitors::before_command(const Request& request) {
  is_retry_ = blocking_.has_waiter(request.session);
  if (request.command.group == Group::scripting && request.command.is(CommandFlag::skip_monitor))
    feed(request);
}

void Monitors::after_command(const Request& request) {
  if (!is_retry_ && !request.command.is(CommandFlag::skip_monitor | CommandFlag::admin)) feed(request);
}

void Monitors::feed(const Request& request) try {
  if (request.session.principal().origin == Session::Origin::replay) return;
  const std::string line = line_for(request);
  for (Session* monitor : monitors_) monitor->push([&](ReplyWriter& reply) { reply.simple(line); });
} catch (const std::bad_alloc&) {
  // Otherwise they would not know that they had missed one.
  for (Session* monitor : monitors_) monitor->end(Session::Ending::after_reply);
}

std::string Monitors::line_for(const Request& request) const {
  const std::int64_t now = clock_.wall().time_since_epoch() / std::chrono::microseconds(1);
  std::string line = fmt::format("{}.{:06} [{} {}]", now / std::micro::den, now % std::micro::den,
                                 request.session.db, source_of(request.session));
  for (std::size_t index = 0; index < request.arguments.size(); ++index)
    line.append(" ").append(protocol::quote(shown_word(request, index)));
  return line;
}

}  // namespace aerie
