#include "server/transactions/transactions.h"

#include <new>
#include <span>
#include <string>

#include "server/acl/access.h"
#include "server/process/log.h"

namespace aerie {
namespace {

bool runs_at_once(const Command& command) {
  if (command.group == Group::transactions) return command.name != "unwatch";
  return command.group == Group::connection && (command.full_name == "quit" || command.full_name == "reset");
}

Verdict keep_out_of_transaction(const Request& request, const Settings& settings) {
  if (request.command.full_name == "debug" && !is_permitted(settings.enable_debug_command, request.session))
    return Verdict::refuse(debug_is_off);
  if (!request.command.is(CommandFlag::no_multi)) return {};
  return Verdict::refuse("ERR Command not allowed inside a transaction");
}

void set_gates(Session& session, bool on) {
  session.gates.set(Gate::transaction, on);
  session.gates.set(Gate::not_in_transaction, on);
}

}  // namespace

Transactions::Transactions(Engine& engine, Dataset& dataset, Sessions& sessions, Counters& counters,
                           const Settings& settings, Info& info)
    : watched_keys(dataset), engine_(engine), sessions_(sessions), counters_(counters), settings_(settings) {
  sessions.observers.add(*this);
  info.add(InfoSection::clients, [this](InfoFields& fields) {
    fields.set("watching_clients", watched_keys.session_count());
    fields.set("total_watched_keys", watched_keys.key_count());
  });
  engine.gates.install(Gate::not_in_transaction, [this](const Request& request) {
    return keep_out_of_transaction(request, settings_);
  });
  engine.gates.install(Gate::transaction, [this](const Request& request) { return take(request); });
  engine.on_refusal = [this](Session& session, const Command* command, std::string_view error) {
    return on_refusal(session, command, error);
  };
  engine.intents.queue_of = [this](const Session& session) {
    return session.in_transaction() ? queues_.at(&session).commands : std::span<const QueuedCommand>();
  };
}

Transactions::~Transactions() { sessions_.observers.remove(*this); }

void Transactions::begin(Session& session) {
  queues_[&session] = {};
  set_gates(session, true);
}

void Transactions::discard(Session& session) noexcept {
  watched_keys.unwatch(session);
  queues_.erase(&session);
  set_gates(session, false);
  session.is_executing_transaction = false;
  session.queued_commands = 0;
  session.queued_bytes = 0;
}

Verdict Transactions::take(const Request& request) {
  if (runs_at_once(request.command)) return {};
  Queue& queue = queues_.at(&request.session);
  try {
    // What will never run is not kept.
    if (!queue.is_spoiled && !request.session.watched_key_changed) enqueue(request, queue);
  } catch (const std::bad_alloc&) {
    return Verdict::refuse(errors::out_of_memory);
  }
  request.session.reply.simple("QUEUED");
  return {Verdict::Kind::taken};
}

void Transactions::enqueue(const Request& request, Queue& queue) {
  Session& session = request.session;
  queue.commands.push_back({&request.command, OwnedArguments(request.arguments)});
  ++session.queued_commands;
  session.queued_bytes += sizeof(QueuedCommand) + queue.commands.back().arguments.memory();
  if (session.queued_bytes <= settings_.client_query_buffer_limit || session.is_obeyed()) return;
  log::warning("Closing client {}, whose transaction has passed client-query-buffer-limit", session.id);
  ++counters_.client_query_buffer_limit_disconnections;
  queue = {.is_spoiled = true};
  session.end(Session::Ending::now);
}

bool Transactions::on_refusal(Session& session, const Command* command, std::string_view error) {
  if (session.origin == Session::Origin::script || session.is_executing_transaction) return false;
  if (command && is_exec(*command)) {
    constexpr std::string_view usual_code = "ERR ";
    if (error.starts_with(usual_code)) error.remove_prefix(usual_code.size());
    session.reply.error(std::string("EXECABORT Transaction discarded because of: ").append(error));
    discard(session);
    return true;
  }
  if (session.in_transaction()) queues_.at(&session).is_spoiled = true;
  return false;
}

void Transactions::execute(Session& session) {
  struct Discard {
    ~Discard() { transactions.discard(session); }
    Transactions& transactions;
    Session& session;
  } const at_the_end{*this, session};

  const Queue queue = std::move(queues_.at(&session));
  if (queue.is_spoiled)
    return session.reply.error("EXECABORT Transaction discarded because of previous errors.");
  if (watched_keys.has_changed_for(session)) return session.reply.null_array();

  watched_keys.unwatch(session);
  session.is_executing_transaction = true;
  session.reply.array(queue.commands.size());
  for (const QueuedCommand& queued : queue.commands)
    run_queued({session, *queued.command, queued.arguments.view()});
}

// The user's rights may have changed since the command was queued.
void Transactions::run_queued(const Request& request) {
  const Verdict verdict = engine_.gates.ask(Gate::acl, request);
  verdict.passes() ? engine_.run(request) : engine_.refuse(request.session, &request.command, verdict.error);
}

}  // namespace aerie
