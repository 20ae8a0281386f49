#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/commands/common/handler.h"
#include "server/commands/stream/common.h"
#include "server/commands/stream/family.h"
#include "store/types/stream/events.h"

namespace aerie {
namespace streams {
namespace {

// The options that XADD and XTRIM share.
class Trimming {
 public:
  bool accept(ArgumentReader& args) {
    if (args.accept("MAXLEN", 1)) {
      rule_.max_length = non_negative(threshold(args), "ERR The MAXLEN argument must be >= 0.");
    } else if (args.accept("MINID", 1)) {
      rule_.min_id = to_id(threshold(args));
    } else if (args.accept("LIMIT", 1)) {
      rule_.limit = non_negative(args.next(), "ERR The LIMIT argument must be >= 0.");
      has_limit_ = true;
    } else {
      return accept_references(args, references_);
    }
    return true;
  }

  // Once all options are read.
  void settle(const Call& call, bool is_required) {
    if (rule_.limit != 0 && !is_wanted_)
      fail("ERR syntax error, LIMIT cannot be used without specifying a trimming strategy");
    if (is_required && !is_wanted_) fail("ERR syntax error, XTRIM must be called with a trimming strategy");
    if (call.session.is_from_primary_or_aof()) {
      // A Redis primary turns "~" into "=" and leaves its LIMIT in.
      rule_.limit = 0;
    } else if (has_limit_) {
      if (!rule_.is_approximate) fail("ERR syntax error, LIMIT cannot be used without the special ~ option");
    } else if (rule_.is_approximate) {
      const std::size_t per_block = call.settings().stream_node_max_entries;
      rule_.limit = 100 * (per_block == 0 ? 100 : std::min<std::size_t>(per_block, 10'000));
    }
  }

  std::uint64_t apply(Write<Stream>& stream) {
    if (!is_wanted_) return 0;
    if (references_.value_or(References::keep) == References::keep) return stream->log().trim(rule_);
    const Stream view = *stream;
    if (references_ == References::respect) {
      view.groups().for_each([&](const StreamGroup& group) {
        rule_.newest_candidate = std::min(rule_.newest_candidate, group.last_delivered);
      });
    }
    return stream->log().trim(rule_, [&](StreamId id) {
      if (references_ == References::respect && view.is_awaited(id)) return false;
      if (references_ == References::remove && !view.groups().empty()) unreferenced_.push_back(id);
      last_removed_ = id;
      return true;
    });
  }

  // After apply() has removed something. The length that is left says which, unless ACKED has spared older
  // entries.
  void finish(Call& call, Write<Stream>& stream) const {
    const store::StreamLog& log = stream->log();
    if (!log.empty() && log.first_id() < last_removed_) {
      if (const std::optional<StreamId> bound = last_removed_.next()) {
        call.propagate({"XTRIM", stream.key(), "MINID", StreamIdText(*bound).view(), "ACKED"});
      } else {
        call.propagate({"XTRIM", stream.key(), "MAXLEN", "0", "ACKED"});
      }
    } else {
      call.propagate({"XTRIM", stream.key(), "MAXLEN", static_cast<std::int64_t>(log.size())});
    }
    if (!unreferenced_.empty()) acknowledge_everywhere(call, stream, unreferenced_);
  }
  // Whether MAXLEN with the length that is left repeats all that apply() did.
  bool is_plain() const { return references_.value_or(References::keep) == References::keep; }

 private:
  static std::uint64_t non_negative(std::string_view word, std::string_view error) {
    const std::int64_t number = to_integer(word);
    if (number < 0) fail(error);
    return static_cast<std::uint64_t>(number);
  }
  std::string_view threshold(ArgumentReader& args) {
    if (std::exchange(is_wanted_, true))
      fail("ERR syntax error, MAXLEN and MINID options at the same time are not compatible");
    rule_.is_approximate = args.accept("~", 1);
    if (!rule_.is_approximate) args.accept("=", 1);
    return args.next();
  }

  store::StreamTrim rule_;
  std::optional<References> references_;
  bool is_wanted_ = false;
  bool has_limit_ = false;
  StreamId last_removed_;
  std::vector<StreamId> unreferenced_;
};

struct NewEntry {
  // Both are missing for "*", and the second for "ms-*".
  std::optional<std::uint64_t> ms;
  std::optional<std::uint64_t> sequence;
  bool may_create = true;
  // Empty without IDMP or IDMPAUTO, and the second with IDMPAUTO.
  std::string_view producer;
  std::string_view iid;
  Trimming trimming;
  Arguments words;
};

bool accept_idempotency(ArgumentReader& args, NewEntry& addition) {
  const bool is_automatic = args.accept("IDMPAUTO", 1);
  if (!is_automatic && !args.accept("IDMP", 2)) return false;
  if (!addition.producer.empty()) fail("ERR syntax error, IDMP/IDMPAUTO specified multiple times");
  addition.producer = args.next();
  if (addition.producer.empty()) {
    fail(std::string("ERR syntax error, ") + (is_automatic ? "IDMPAUTO" : "IDMP") +
         " requires a non-empty producer ID");
  }
  if (is_automatic) return true;
  addition.iid = args.next();
  if (addition.iid.empty()) fail("ERR syntax error, IDMP requires a non-empty idempotent ID");
  return true;
}

void read_id(std::string_view word, NewEntry& addition) {
  const bool has_sequence = !word.ends_with("-*") || word.find('-') != word.size() - 2;
  const StreamId id = to_id(has_sequence ? word : word.substr(0, word.size() - 2));
  addition.ms = id.ms;
  if (has_sequence) addition.sequence = id.sequence;
}

void read_addition(Call& call, NewEntry& addition) {
  ArgumentReader& args = call.args;
  while (!args.done() && !args.accept("*")) {
    if (addition.trimming.accept(args) || accept_idempotency(args, addition)) continue;
    if (!args.accept("NOMKSTREAM")) {
      read_id(args.next(), addition);
      break;
    }
    addition.may_create = false;
  }
  if (addition.ms && !addition.producer.empty() && !call.session.is_from_primary_or_aof()) {
    fail("ERR syntax error, IDMP/IDMPAUTO can be used only with auto-generated IDs");
  }
  addition.trimming.settle(call, false);
  addition.words = args.rest();
  if (addition.words.empty() || addition.words.size() % 2 != 0) call.fail_arity();
  if (addition.ms == 0U && addition.sequence == 0U)
    fail("ERR The ID specified in XADD must be greater than 0-0");
}

// None if the ID that was asked for is not above `last`.
std::optional<StreamId> choose_id(const NewEntry& addition, StreamId last, Time now) {
  if (last == StreamId::max())
    fail("ERR The stream has exhausted the last possible ID, unable to add more items");
  if (!addition.ms) {
    const auto ms = static_cast<std::uint64_t>(now.time_since_epoch().count());
    return ms > last.ms ? StreamId{ms, 0} : *last.next();
  }
  const StreamId id{*addition.ms,
                    addition.sequence.value_or(*addition.ms == last.ms ? last.sequence + 1 : 0)};
  return id > last ? std::optional(id) : std::nullopt;
}

void check_size(Arguments words) {
  std::size_t size = 0;
  for (const std::string_view word : words) size += word.size();
  if (size > store::StreamLog::largest_entry) fail("ERR Elements are too large to be stored");
}

// If the producer has sent this message before, replies with its ID.
bool answer_duplicate(Call& call, store::StreamIdempotency& idempotency, const NewEntry& addition) {
  // A primary has decided already: it gives an ID only to what it has added.
  if (addition.ms) return false;
  if (!call.session.is_from_primary_or_aof()) idempotency.expire(addition.producer, call.now());
  const std::optional<StreamId> id = idempotency.find(addition.producer, addition.iid);
  if (!id) return false;
  idempotency.count_duplicate();
  reply_id(call.reply, *id);
  return true;
}

void propagate_addition(Call& call, Write<Stream>& stream, const NewEntry& addition, std::string_view id,
                        bool has_trimmed) {
  if (!addition.producer.empty()) {
    call.propagate({"XADD", stream.key(), "IDMP", addition.producer, addition.iid, id}, addition.words);
  } else if (has_trimmed && addition.trimming.is_plain()) {
    return call.propagate(
        {"XADD", stream.key(), "MAXLEN", static_cast<std::int64_t>(stream->log().size()), id},
        addition.words);
  } else {
    call.propagate({"XADD", stream.key(), id}, addition.words);
  }
  if (has_trimmed) addition.trimming.finish(call, stream);
}

void xadd(Call& call) {
  const std::string_view key = call.args.next();
  NewEntry addition;
  read_addition(call, addition);
  auto stream = call.write<Stream>(key);
  if (!stream && (!addition.may_create || call.has_failed())) return call.reply.null();
  check_size(addition.words);

  Stream view = create_stream(call, stream);
  std::array<char, 16> digest;
  if (!addition.producer.empty()) {
    if (addition.iid.empty()) {
      digest = store::StreamIdempotency::digest(addition.words);
      addition.iid = {digest.data(), digest.size()};
    }
    if (answer_duplicate(call, view.idempotency(), addition)) return;
  }
  const std::optional<StreamId> chosen = choose_id(addition, view.log().last_id, call.now());
  if (!chosen)
    return call.fail_on_return(
        "ERR The ID specified in XADD is equal or smaller than the target stream top item");
  const StreamId id = *chosen;
  view.append(id, addition.words);
  stream.changed(events::xadd);
  view.idempotency().expire_some(call.now());
  if (!addition.producer.empty()) view.idempotency().record(addition.producer, addition.iid, id);
  const bool has_trimmed = addition.trimming.apply(stream) > 0;
  if (has_trimmed) stream.changed(events::xtrim, 0);

  const StreamIdText text(id);
  propagate_addition(call, stream, addition, text.view(), has_trimmed);
  call.reply.bulk(text.view());
}

void xtrim(Call& call) {
  const std::string_view key = call.args.next();
  Trimming trimming;
  while (!call.args.done()) {
    if (!trimming.accept(call.args)) fail(errors::syntax);
  }
  trimming.settle(call, true);
  auto stream = call.write<Stream>(key);
  const auto removed = static_cast<std::int64_t>(stream ? trimming.apply(stream) : 0);
  if (removed > 0) {
    stream.changed(events::xtrim, removed);
    trimming.finish(call, stream);
  }
  call.reply.integer(removed);
}

void xsetid(Call& call) {
  const std::string_view key = call.args.next();
  const StreamId id = to_id(call.args.next());
  std::optional<std::int64_t> added;
  StreamId max_deleted;
  while (!call.args.done()) {
    if (call.args.accept("ENTRIESADDED", 1)) {
      added = call.args.next_integer();
      if (*added < 0) fail("ERR entries_added must be positive");
    } else if (call.args.accept("MAXDELETEDID", 1)) {
      max_deleted = to_id(call.args.next());
      if (id < max_deleted)
        fail("ERR The ID specified in XSETID is smaller than the provided max_deleted_entry_id");
    } else {
      fail(errors::syntax);
    }
  }
  auto stream = call.write<Stream>(key);
  if (!stream) return call.fail_on_return(errors::no_such_key);
  store::StreamLog& log = stream->log();
  if (id < log.max_deleted_id)
    fail("ERR The ID specified in XSETID is smaller than current max_deleted_entry_id");
  if (!log.empty() && id < log.last_id && id < log.last()->id())
    fail("ERR The ID specified in XSETID is smaller than the target stream top item");
  if (added && std::cmp_less(*added, log.size())) {
    fail("ERR The entries_added specified in XSETID is smaller than the target stream length");
  }
  log.last_id = id;
  if (added) log.entries_added = static_cast<std::uint64_t>(*added);
  if (max_deleted != StreamId{}) log.max_deleted_id = max_deleted;
  stream.changed(events::xsetid);
  call.reply.ok();
}

bool accept_setting(ArgumentReader& args, std::string_view name, std::int64_t maximum, std::string_view unit,
                    std::optional<std::int64_t>& value) {
  if (!args.accept(name, 1)) return false;
  const std::string start = "ERR " + std::string(name);
  if (value) fail(start + " specified multiple times");
  value = args.next_integer();
  if (*value < 1 || *value > maximum)
    fail(start + " must be between 1 and " + std::to_string(maximum) + " " + std::string(unit));
  return true;
}

void xcfgset(Call& call) {
  using store::StreamIdempotency;
  auto stream = call.write<Stream>(call.args.next());
  if (!stream) return call.fail_on_return(errors::no_such_key);
  if (call.args.done()) fail("ERR At least one parameter must be specified");
  std::optional<std::int64_t> seconds;
  std::optional<std::int64_t> size;
  while (accept_setting(call.args, "IDMP-DURATION", StreamIdempotency::longest_duration.count(), "seconds",
                        seconds) ||
         accept_setting(call.args, "IDMP-MAXSIZE", StreamIdempotency::largest_max_size, "entries", size)) {
  }
  call.args.expect_end();

  StreamIdempotency& idempotency = stream->idempotency();
  const auto duration = seconds ? std::chrono::seconds(*seconds) : idempotency.duration();
  const auto max_size = size ? static_cast<std::size_t>(*size) : idempotency.max_size();
  if (duration != idempotency.duration() || max_size != idempotency.max_size()) {
    idempotency.clear();
    idempotency.set_limits(duration, max_size);
    call.changed();
  }
  call.reply.ok();
}

void xidmprecord(Call& call) {
  const std::string_view key = call.args.next();
  const std::string_view producer = call.args.next();
  const std::string_view iid = call.args.next();
  const StreamId id = to_id(call.args.next());
  if (producer.empty()) fail("ERR producer ID must be non-empty");
  if (iid.empty()) fail("ERR idempotent ID must be non-empty");
  auto stream = call.write<Stream>(key);
  if (!stream) return call.fail_on_return(errors::no_such_key);
  if (!stream->log().find(id)) fail("ERR No such message in stream");

  store::StreamIdempotency& idempotency = stream->idempotency();
  idempotency.expire(producer, call.now());
  const std::optional<StreamId> known = idempotency.find(producer, iid);
  if (known && known != id && !call.session.is_from_primary_or_aof()) {
    fail("ERR IID already exists for this producer with a different stream ID");
  }
  if (known != id) {
    idempotency.record(producer, iid, id);
    call.changed();
  }
  call.reply.ok();
}

}  // namespace
}  // namespace streams

void add_stream_adding_commands(CommandTable& table) {
  using enum CommandFlag;
  using enum KeyUse;
  table.add(
      Group::stream, AclCategory::stream,
      {
          {.name = "xadd",
           .run = streams::xadd,
           .arity = -5,
           .flags = write | denyoom | fast,
           .keys = {first_key(rw_update)},
           .syntax = "key [NOMKSTREAM] [KEEPREF | DELREF | ACKED] [IDMPAUTO pid | IDMP pid iid] [<MAXLEN | "
                     "MINID> [= | ~] threshold [LIMIT count]] <* | id> field value [field value ...]",
           .summary = "Adds an entry to the end of a stream, and can trim its start.",
           .tips = "nondeterministic_output"},
          {.name = "xtrim",
           .run = streams::xtrim,
           .arity = -4,
           .flags = write,
           .keys = {first_key(rw_remove)},
           .syntax = "key <MAXLEN | MINID> [= | ~] threshold [LIMIT count] [KEEPREF | DELREF | ACKED]",
           .summary = "Removes a stream's oldest entries.",
           .tips = "nondeterministic_output"},
          {.name = "xsetid",
           .run = streams::xsetid,
           .arity = -3,
           .flags = write | denyoom | fast,
           .keys = {first_key(rw_update)},
           .syntax = "key last-id [ENTRIESADDED entries-added] [MAXDELETEDID max-deleted-id]",
           .summary = "Sets a stream's last ID, count of added entries and greatest deleted ID."},
          {.name = "xcfgset",
           .run = streams::xcfgset,
           .arity = -2,
           .flags = write | fast,
           .keys = {first_key(rw_update)},
           .syntax = "key [IDMP-DURATION idmp-duration] [IDMP-MAXSIZE idmp-maxsize]",
           .summary = "Sets how long a stream keeps idempotent IDs, and how many."},
          {.name = "xidmprecord",
           .run = streams::xidmprecord,
           .arity = 5,
           .flags = write | denyoom | fast,
           .keys = {first_key(rw_update)},
           .syntax = "key pid iid stream-id",
           .summary = "Records an idempotent ID for an existing entry."},
      });
}

}  // namespace aerie
