#include "server/transactions/transactions.h"

#include "server/commands/common/handler.h"

namespace aerie {
namespace {

void multi(Call& call, Transactions& transactions) {
  if (call.session.in_transaction()) fail("ERR MULTI calls can not be nested");
  transactions.begin(call.session);
  call.reply.ok();
}

void exec(Call& call, Transactions& transactions) {
  if (!call.session.in_transaction()) fail("ERR EXEC without MULTI");
  transactions.execute(call.session);
}

void discard(Call& call, Transactions& transactions) {
  if (!call.session.in_transaction()) fail("ERR DISCARD without MULTI");
  transactions.discard(call.session);
  call.reply.ok();
}

void watch(Call& call, WatchedKeys& watched) {
  if (call.session.in_transaction()) fail("ERR WATCH inside MULTI is not allowed");
  for (const std::string_view key : call.args.rest()) watched.watch(call.session, key);
  call.reply.ok();
}

void unwatch(Call& call, WatchedKeys& watched) {
  watched.unwatch(call.session);
  call.reply.ok();
}

}  // namespace

void add_transaction_commands(CommandTable& table, Transactions& transactions) {
  using enum CommandFlag;
  const CommandFlag at_any_time = noscript | loading | stale | fast | allow_busy;
  table.add(Group::transactions, AclCategory::transaction,
            {
                {.name = "multi",
                 .run = with(transactions, multi),
                 .arity = 1,
                 .flags = at_any_time,
                 .summary = "Begins a transaction: the commands that follow are queued."},
                {.name = "exec",
                 .run = with(transactions, exec),
                 .arity = 1,
                 .flags = noscript | loading | stale | skip_slowlog,
                 .summary = "Runs the queued commands as one, unless a watched key has changed.",
                 .find_flags = Transactions::flags_of_exec,
                 .refuse = std::bind_front(&Transactions::abort, &transactions)},
                {.name = "discard",
                 .run = with(transactions, discard),
                 .arity = 1,
                 .flags = at_any_time,
                 .summary = "Drops the queued commands, and stops watching keys."},
                {.name = "watch",
                 .run = with(transactions.watched_keys, watch),
                 .arity = -2,
                 .flags = at_any_time,
                 .keys = {keys_from(1, KeyUse::ro)},
                 .syntax = "key [key ...]",
                 .summary = "Makes the next EXEC do nothing if one of these keys changes first."},
                {.name = "unwatch",
                 .run = with(transactions.watched_keys, unwatch),
                 .arity = 1,
                 .flags = at_any_time,
                 .summary = "Stops watching keys."},
            });
}

}  // namespace aerie
