#include "server/commands/admin/memory_reports.h"

#include <fmt/core.h>

#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "server/acl/access.h"
#include "server/commands/common/handler.h"
#include "server/monitoring/prefix_survey.h"
#include "server/monitoring/redaction.h"
#include "server/monitoring/stalls.h"
#include "server/monitoring/top_keys.h"
#include "store/keyspace/type_descriptor.h"

namespace aerie::memory_reports {
namespace {

// The doctor names nothing that is smaller.
constexpr std::size_t notable_bytes = mebibyte;

std::size_t read_count(ArgumentReader& args) {
  std::int64_t count = 10;
  if (args.accept("count", 1))
    count = to_integer(args.next(), 1, TopKeys::max_count, "ERR COUNT must be between 1 and 1000");
  args.expect_end();
  return static_cast<std::size_t>(count);
}

std::size_t length_of(const store::Entry& entry) {
  return store::descriptor_of(entry.type()).length(store::ReadOnlyValue(entry));
}

void write_keys(ReplyWriter& reply, const std::vector<TopKeys::Key>& keys) {
  reply.array(keys.size());
  for (const TopKeys::Key& key : keys) {
    reply.map(5);
    reply_field(reply, "key", key.entry->key());
    reply_field(reply, "db", key.db);
    reply_field(reply, "type", store::name_of(key.entry->type()));
    reply_field(reply, "length", length_of(*key.entry));
    reply_field(reply, "bytes", memory_usage_of(*key.entry));
  }
}

void write_prefixes(ReplyWriter& reply, const PrefixSurvey& survey, std::size_t count) {
  const std::vector<PrefixSurvey::Row> rows = survey.rows(count);
  const auto write_percentage = [&](std::string_view name, double share) {
    reply.bulk(name);
    reply.real(std::round(share * 1000) / 10);
  };
  reply.map(3);
  reply_field(reply, "keys", std::llround(survey.keys()));
  reply_field(reply, "sampled", std::llround(survey.keys_seen()));
  reply.bulk("prefixes");
  reply.array(rows.size());
  for (const PrefixSurvey::Row& row : rows) {
    reply.map(5);
    reply_field(reply, "prefix", row.prefix);
    reply_field(reply, "keys", std::llround(row.keys));
    reply_field(reply, "bytes", std::llround(row.bytes));
    write_percentage("no-expiry-percent", row.share_without_expiry);
    write_percentage("error-percent", row.error);
  }
}

// A step of listing the big keys of these databases again. False once that is done.
bool relist_some(Dataset& dataset, std::vector<int>& databases) {
  if (!databases.empty() && !dataset.relist_some_big_keys(databases.back())) databases.pop_back();
  return !databases.empty();
}

std::string describe_problems(const MemoryReport& report) {
  std::string text;
  const auto mention = [&](std::size_t bytes, std::string_view what) {
    if (bytes > 32 * mebibyte && bytes > report.heap.used / 2)
      text += fmt::format("{} {}\n", human_bytes(bytes), what);
  };
  mention(report.heap.scattered, "is free but scattered. Compaction gathers it in the background.");
  mention(report.heap.idle, "is free and on its way back to the system. MEMORY PURGE returns it at once.");
  mention(report.normal_clients,
          "is in clients' buffers. CLIENT LIST shows whose, and maxmemory-clients limits it.");
  mention(report.replicas, "is waiting for replicas to read it. See client-output-buffer-limit.");
  mention(report.heap.foreign, "is counted as used but is neither keys nor values. See MEMORY STATS.");
  return text;
}

std::string describe_limit(const Dataset& dataset, const Settings& settings) {
  if (settings.maxmemory == 0 || dataset.memory() < settings.maxmemory / 10 * 9) return "";
  return fmt::format("The data takes {}, and maxmemory is {}.\n", human_bytes(dataset.memory()),
                     human_bytes(settings.maxmemory));
}

std::string describe_biggest_key(const Dataset& dataset, const KeyFilter& is_shown) {
  const std::vector<TopKeys::Key> keys = TopKeys(dataset, 1).keys(is_shown);
  if (keys.empty() || keys[0].bytes < notable_bytes) return "";
  const store::Entry& entry = *keys[0].entry;
  return fmt::format(
      "The biggest key is {} in database {}: {}, of type {} and length {}. See MEMORY TOPKEYS.\n",
      quoted_key(entry.key()), keys[0].db, human_bytes(memory_usage_of(entry)), store::name_of(entry.type()),
      length_of(entry));
}

std::string describe_biggest_prefix(const PrefixSurvey& survey) {
  const std::vector<PrefixSurvey::Row> rows = survey.rows(2);
  for (const PrefixSurvey::Row& row : rows) {
    if (row.bytes < notable_bytes || row.keys < 2) continue;
    return fmt::format(
        "The prefix {} has {:.0f}% of the data: {} in {:.0f} keys, {:.0f}% of them with no expiry. See "
        "MEMORY PREFIXES.\n",
        quoted_key(row.prefix), 100 * row.bytes / survey.bytes(),
        human_bytes(static_cast<std::uint64_t>(row.bytes)), row.keys, 100 * row.share_without_expiry);
  }
  return "";
}

std::string describe_biggest_client(const Sessions& sessions, bool shows_client) {
  if (sessions.memory() < notable_bytes) return "";
  const Session* biggest = nullptr;
  for (const auto& [id, session] : sessions.by_id()) {
    if (!biggest || session->noted_memory > biggest->noted_memory) biggest = session;
  }
  if (!biggest || biggest->noted_memory < notable_bytes) return "";
  return fmt::format("The client {} has {} in its buffers.\n",
                     shows_client ? identify_client(*biggest) : fmt::format("id={}", biggest->id.get()),
                     human_bytes(biggest->noted_memory));
}

}  // namespace

void top_keys(Call& call, SlicedReports& reports) {
  const std::size_t count = read_count(call.args);
  Dataset& dataset = call.dataset();
  const KeyFilter is_shown = Access::readable_by(call.session);
  TopKeys top(dataset, count);
  if (top.databases_to_relist().empty() || !call.can_block())
    return write_keys(call.reply, top.keys(is_shown));
  std::ignore = reports.start(
      call,
      {.step = [&dataset,
                databases = top.databases_to_relist()]() mutable { return relist_some(dataset, databases); },
       .answer = [&dataset, count, is_shown](
                     ReplyWriter& reply) { write_keys(reply, TopKeys(dataset, count).keys(is_shown)); }});
}

void prefixes(Call& call, SlicedReports& reports) {
  const std::size_t count = read_count(call.args);
  const auto survey = std::make_shared<PrefixSurvey>(call.dataset(), Access::readable_by(call.session));
  if (!reports.start(
          call, {.step = [survey] { return survey->step(); },
                 .answer = [survey, count](ReplyWriter& reply) { write_prefixes(reply, *survey, count); }}))
    fail("ERR MEMORY PREFIXES has too many keys to look at for a transaction or a script");
}

void doctor(Call& call, SlicedReports& reports, MemoryMeter& meter, const Sessions& sessions,
            const CommandTable& table) {
  Dataset& dataset = call.dataset();
  const KeyFilter is_shown = Access::readable_by(call.session);
  std::string problems = describe_problems(meter.report()) + describe_limit(dataset, call.settings());
  if (problems.empty()) problems = "No memory problem found.\n";
  const std::string client = describe_biggest_client(sessions, Access::may_list_clients(call.session, table));
  const auto diagnosis = [=, &dataset](const std::string& prefix) {
    return problems + describe_biggest_key(dataset, is_shown) + prefix + client;
  };
  if (dataset.memory() < notable_bytes || !call.can_block()) return call.reply.verbatim(diagnosis(""));

  const auto survey = std::make_shared<PrefixSurvey>(dataset, is_shown);
  std::optional<std::vector<int>> to_relist;
  const auto step = [&dataset, survey, to_relist]() mutable {
    if (to_relist) return relist_some(dataset, *to_relist);
    if (!survey->step()) to_relist = TopKeys(dataset, 1).databases_to_relist();
    return true;
  };
  std::ignore = reports.start(call, {.step = step, .answer = [=](ReplyWriter& reply) {
                                       reply.verbatim(diagnosis(describe_biggest_prefix(*survey)));
                                     }});
}

}  // namespace aerie::memory_reports
