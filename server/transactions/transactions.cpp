#include "server/transactions/transactions.h"

#include <new>
#include <span>
#include <string>

#include "base/scope_guard.h"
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
  set_flag(session.gates, Gate::transaction, on);
  set_flag(session.gates, Gate::not_in_transaction, on);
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
}

Transactions::~Transactions() { sessions_.observers.remove(*this); }

void Transactions::begin(Session& session) { set_gates(session, true); }

void Transactions::discard(Session& session) noexcept {
  watched_keys.unwatch(session);
  set_gates(session, false);
  session.transaction.edit() = {};
  session.transaction_is_spoiled = false;
}

Verdict Transactions::take(const Request& request) {
  if (runs_at_once(request.command)) return {};
  try {
    // What will never run is not kept.
    if (!request.session.transaction_is_spoiled && !request.session.watch->has_changed) enqueue(request);
  } catch (const std::bad_alloc&) {
    return Verdict::refuse(errors::out_of_memory);
  }
  request.session.reply.simple("QUEUED");
  return {Verdict::Kind::taken};
}

void Transactions::enqueue(const Request& request) {
  Session& session = request.session;
  TransactionState& transaction = session.transaction.edit();
  transaction.queue.push_back({&request.command, OwnedArguments(request.arguments)});
  ++transaction.length;
  if (request.command.group == Group::connection && request.command.full_name == "select") {
    const std::int64_t db = parse_integer(request.arguments[1]).value_or(-1);
    if (db >= 0 && db < settings_.databases) transaction.selected_db = static_cast<int>(db);
  }
  transaction.memory += sizeof(QueuedCommand) + transaction.queue.back().arguments.memory();
  if (session.transaction->memory <= settings_.client_query_buffer_limit || session.is_from_primary_or_aof())
    return;
  log::warning("Closing client {}, whose transaction has passed client-query-buffer-limit", session.id);
  ++counters_.client_query_buffer_limit_disconnections;
  transaction.queue.clear();
  session.transaction_is_spoiled = true;
  session.end(Session::Ending::now);
}

CommandFlag Transactions::flags_of_exec(const Request& exec) {
  using enum CommandFlag;
  CommandFlag flags = exec.command.flags;
  for (const QueuedCommand& queued : exec.session.transaction->queue) {
    const CommandFlag own = Request{exec.session, *queued.command, queued.arguments.view()}.flags();
    for (const CommandFlag flag : {write, readonly, denyoom, may_replicate, no_async_loading}) {
      if (has(own, flag)) flags |= flag;
    }
    flags = without(flags, without(loading | stale, own));
  }
  return flags;
}

void Transactions::abort(Session& session, std::string_view error) {
  constexpr std::string_view usual_code = "ERR ";
  if (error.starts_with(usual_code)) error.remove_prefix(usual_code.size());
  // A client follows a redirection only if it is the whole reply.
  const std::string opening =
      errors::is_redirection(error) ? "" : "EXECABORT Transaction discarded because of: ";
  session.reply.error(opening + std::string(error));
  discard(session);
}

void Transactions::execute(Session& session) {
  const ScopeGuard at_the_end([&] { discard(session); });
  const std::vector<QueuedCommand> queue = std::move(session.transaction.edit().queue);
  if (session.transaction_is_spoiled)
    return session.reply.error("EXECABORT Transaction discarded because of previous errors.");
  if (watched_keys.has_changed_for(session)) return session.reply.null_array();

  watched_keys.unwatch(session);
  session.transaction.edit().is_executing = true;
  session.reply.array(queue.size());
  for (const QueuedCommand& queued : queue)
    engine_.run_inner({session, *queued.command, queued.arguments.view()}, Path::exec);
}

}  // namespace aerie
