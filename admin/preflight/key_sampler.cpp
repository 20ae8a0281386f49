#include "admin/preflight/key_sampler.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "admin/common/progress_bar.h"
#include "admin/preflight/sample_store.h"
#include "store/keyspace/type_descriptor.h"

namespace aerie::admin {
namespace {

using Steady = std::chrono::steady_clock;

constexpr std::uint64_t scan_count = 100;
// DUMP makes all other clients wait while it runs. A bigger key is not fetched, and no pipeline fetches more.
constexpr ByteCount max_dump_size = mebibyte;
// Beyond this the store starts again empty.
constexpr ByteCount max_store_memory = 64 * mebibyte;
// Of the types, and of the causes of failure, that are told apart.
constexpr std::size_t max_kinds = 100;

bool aerie_has_type(std::string_view name) {
  return std::ranges::any_of(store::all_types,
                             [&](store::Type type) { return store::name_of(type) == name; });
}

std::uint64_t scaled(std::uint64_t value, std::uint64_t numerator, std::uint64_t denominator) {
  return denominator == 0 ? 0 : static_cast<std::uint64_t>(__uint128_t{value} * numerator / denominator);
}

struct KeysOfKind {
  std::uint64_t count = 0;
  std::string example;
};

void count_in(std::map<std::string, KeysOfKind>& kinds, const std::string& kind, std::string_view key) {
  KeysOfKind& keys = kinds[kinds.size() < max_kinds || kinds.contains(kind) ? kind : "(others)"];
  if (keys.count++ == 0) keys.example = shown_key(key);
}

class KeySampler {
 public:
  KeySampler(Survey& survey, const SampleLimits& limits, std::uint64_t total_keys)
      : survey_(survey),
        limits_(limits),
        total_keys_(total_keys),
        progress_("Sampling keys", std::min(total_keys, limits.max_keys)) {}

  void sample_database(const std::string& number, std::uint64_t keys) {
    const std::string what = "the keys of database " + number;
    if (is_out_of_time()) return report_unsampled(what);
    if (number != "0" && !survey_.ask({"SELECT", number}, "keys", what)) return;
    database_ = {};
    store_.emplace(survey_.aerie.encoding_limits());
    // Even a small database gets a look.
    const std::uint64_t quota = std::max<std::uint64_t>(scaled(limits_.max_keys, keys, total_keys_), 1);
    std::string cursor = "0";
    bool is_complete = false;
    while (!is_complete && database_.seen < quota && !is_out_of_time()) {
      auto reply = survey_.ask({"SCAN", cursor, "COUNT", std::to_string(scan_count)}, "keys", what);
      if (!reply) return;
      if (reply->elements.size() != 2) throw std::runtime_error("SCAN's reply has an unknown form");
      cursor = reply->elements[0].text;
      std::vector<Reply>& names = reply->elements[1].elements;
      is_complete = cursor == "0" && names.size() <= quota - database_.seen;
      names.resize(std::min<std::uint64_t>(names.size(), quota - database_.seen));
      std::this_thread::sleep_for(limits_.pause);
      inspect(names);
      if (cursor == "0") break;
    }
    if (database_.seen == 0 && !is_complete) report_unsampled(what);
    is_partial_ = is_partial_ || (!is_complete && database_.seen < keys);
    was_cut_short_ = was_cut_short_ || (!is_complete && database_.seen < quota && is_out_of_time());
    estimate_ += scaled(database_.aerie_memory + store_->memory(), keys, database_.measured);
    source_estimate_ += scaled(database_.source_memory, keys, database_.measured);
    if (database_.measured > 0) keys_in_estimate_ += keys;
  }

  void report(const InfoReply& info) const {
    Report& report = survey_.report;
    report.set("keys", total_keys_);
    report.set("keys_sampled", sampled_);
    Table table{"sampled_types", {"keys", "type"}};
    for (const auto& [type, keys] : types_) {
      table.rows.push_back({keys.count, type});
      if (aerie_has_type(type)) continue;
      report.add(Severity::problem, "keys",
                 fmt::format("Aerie lacks the type {}, which the sample has in {}, such as {}", type,
                             counted(keys.count, "key"), keys.example));
    }
    report.tables.push_back(std::move(table));
    for (const auto& [cause, keys] : unloadable_) {
      report.add(Severity::problem, "keys",
                 fmt::format("Aerie cannot load {} of the sample, such as {}: {}", counted(keys.count, "key"),
                             keys.example, cause));
    }
    for (const auto& [refusal, keys] : refused_) {
      report.add(Severity::unchecked, "keys",
                 fmt::format("could not read {} of the sample, such as {}: {}", counted(keys.count, "key"),
                             keys.example, refusal));
    }
    if (is_partial_) {
      report.add(was_cut_short_ ? Severity::warning : Severity::note, "keys",
                 fmt::format("{} of {} keys were sampled, so a rare type may have been missed. {} reads more",
                             sampled_, total_keys_, was_cut_short_ ? "--time-limit" : "--sample"));
    }
    report_memory(info);
  }

 private:
  struct Candidate {
    std::string_view name;
    Expiry expiry;
    ByteCount source_memory = 0;
  };
  struct DatabaseSample {
    std::uint64_t seen = 0;
    // The two sizes are of these.
    std::uint64_t measured = 0;
    ByteCount source_memory = 0;
    // Beside what is in the store.
    ByteCount aerie_memory = 0;
  };

  bool is_out_of_time() const { return Steady::now() >= deadline_; }
  void report_unsampled(const std::string& what) {
    survey_.report.add(Severity::unchecked, "keys", "--time-limit left no time to read " + what);
  }

  std::vector<Reply> pipeline_then_pause(const std::vector<Client::Request>& requests) {
    if (requests.empty()) return {};
    std::vector<Reply> replies = survey_.source.pipeline(requests);
    std::this_thread::sleep_for(limits_.pause);
    return replies;
  }

  // Only the error's code, since the rest may name the key.
  bool is_refused(std::string_view command, const Reply& reply, std::string_view key) {
    if (reply.is_error) {
      const std::string code = reply.text.substr(0, reply.text.find(' '));
      count_in(refused_, fmt::format("{} is answered with {}", command, shown_key(code)), key);
    }
    return reply.is_error;
  }

  void inspect(const std::vector<Reply>& names) {
    std::vector<Client::Request> requests;
    for (const Reply& name : names) {
      requests.push_back({"TYPE", name.text});
      requests.push_back({"PTTL", name.text});
      requests.push_back({"MEMORY", "USAGE", name.text});
    }
    const std::vector<Reply> replies = pipeline_then_pause(requests);
    std::vector<Candidate> batch;
    ByteCount batch_size = 0;
    for (std::size_t i = 0; i < names.size() && !is_out_of_time(); ++i) {
      const std::optional<Candidate> key = classify(names[i].text, std::span(replies).subspan(3 * i, 3));
      if (!key) continue;
      if (batch_size + key->source_memory > max_dump_size) {
        load(std::exchange(batch, {}));
        batch_size = 0;
      }
      batch.push_back(*key);
      batch_size += key->source_memory;
    }
    load(batch);
    progress_.update(sampled_);
  }

  // Gives a key that is to be fetched.
  std::optional<Candidate> classify(std::string_view name, std::span<const Reply> replies) {
    const Reply& type = replies[0];
    const Reply& time_to_live = replies[1];
    const Reply& usage = replies[2];
    // SCAN may give a key twice, or one that is gone by now.
    if (type.text == "none" || usage.is_null || store_->contains(name)) return std::nullopt;
    ++database_.seen;
    ++sampled_;
    if (is_refused("TYPE", type, name)) return std::nullopt;
    count_in(types_, shown_key(type.text), name);
    if (!aerie_has_type(type.text) || is_refused("MEMORY USAGE", usage, name)) return std::nullopt;
    Candidate key{.name = name,
                  .source_memory = static_cast<ByteCount>(std::max<std::int64_t>(usage.integer, 0))};
    if (key.source_memory > max_dump_size) {
      ++big_keys_;
      database_.aerie_memory += key.source_memory;
      count_measured(key);
      return std::nullopt;
    }
    // Only whether there is one matters for the size.
    if (!is_refused("PTTL", time_to_live, name) && time_to_live.integer >= 0) key.expiry = some_expiry_;
    return key;
  }

  void load(const std::vector<Candidate>& keys) {
    std::vector<Client::Request> requests;
    for (const Candidate& key : keys) requests.push_back({"DUMP", std::string(key.name)});
    const std::vector<Reply> payloads = pipeline_then_pause(requests);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (payloads[i].is_null || is_refused("DUMP", payloads[i], keys[i].name)) continue;
      if (const auto cause = store_->add(keys[i].name, payloads[i].text, keys[i].expiry)) {
        count_in(unloadable_, *cause, keys[i].name);
      } else {
        count_measured(keys[i]);
      }
    }
    if (store_->memory() < max_store_memory) return;
    database_.aerie_memory += store_->memory();
    store_.emplace(survey_.aerie.encoding_limits());
  }

  void count_measured(const Candidate& key) {
    ++database_.measured;
    database_.source_memory += key.source_memory;
  }

  void report_memory(const InfoReply& info) const {
    Report& report = survey_.report;
    if (total_keys_ > 0 && keys_in_estimate_ == 0)
      return report.add(Severity::note, "memory",
                        "there is no estimate of memory, since no key could be measured");
    report.set("estimated_memory", Size{estimate_});
    if (keys_in_estimate_ < total_keys_) {
      report.add(Severity::warning, "memory",
                 fmt::format("the estimate leaves out {} in databases of which none could be measured",
                             counted(total_keys_ - keys_in_estimate_, "key")));
    }
    if (big_keys_ > 0) {
      report.add(
          Severity::note, "memory",
          fmt::format("the estimate takes the source's own size for {} of over 1 MB, too big to fetch gently",
                      counted(big_keys_, "key")));
    }
    // The same sum for the source shows whether the sample is typical. In a small server, overheads swamp
    // that.
    const ByteCount actual = info.number("used_memory_dataset");
    const auto [lower, higher] = std::minmax(actual, source_estimate_);
    if (is_partial_ && actual > 0 && higher > 16 * mebibyte && higher > 2 * lower) {
      report.add(Severity::warning, "memory",
                 fmt::format("the estimate is probably too {}: a few big keys seem to hold much of the data, "
                             "and a larger --sample would weigh them better",
                             actual > source_estimate_ ? "low" : "high"));
    }
  }

  Survey& survey_;
  SampleLimits limits_;
  std::uint64_t total_keys_;
  ProgressBar progress_;
  Steady::time_point deadline_ = Steady::now() + limits_.max_time;
  Time some_expiry_ =
      std::chrono::floor<Time::duration>(std::chrono::system_clock::now()) + std::chrono::days(1);

  DatabaseSample database_;
  std::optional<SampleStore> store_;

  std::uint64_t sampled_ = 0;
  std::uint64_t big_keys_ = 0;
  std::uint64_t keys_in_estimate_ = 0;
  bool is_partial_ = false;
  bool was_cut_short_ = false;
  ByteCount estimate_ = 0;
  ByteCount source_estimate_ = 0;
  std::map<std::string, KeysOfKind> types_;
  std::map<std::string, KeysOfKind> unloadable_;
  std::map<std::string, KeysOfKind> refused_;
};

// By the database's number as text, in which order 0 still comes first.
std::map<std::string, std::uint64_t> keys_by_database(Survey& survey, const InfoReply& info) {
  if (!info.text("redis_version").empty()) return info.parts("db", "keys");
  survey.report.add(Severity::unchecked, "keys", "without INFO, only database 0 is looked at");
  const std::optional<Reply> size = survey.ask({"DBSIZE"}, "keys", "the number of keys");
  if (!size || size->integer <= 0) return {};
  return {{"0", static_cast<std::uint64_t>(size->integer)}};
}

}  // namespace

void sample_keys(Survey& survey, const InfoReply& info, const SampleLimits& limits) {
  const auto databases = keys_by_database(survey, info);
  if (databases.empty() && info.text("redis_version").empty()) return;
  std::uint64_t total_keys = 0;
  for (const auto& [number, keys] : databases) total_keys += keys;
  if (total_keys > 0 && survey.source.call({"CLIENT", "NO-TOUCH", "ON"}).is_error) {
    survey.report.add(Severity::note, "keys",
                      "CLIENT NO-TOUCH is refused, so eviction will take the sampled keys for recently used");
  }
  KeySampler sampler(survey, limits, total_keys);
  for (const auto& [number, keys] : databases) sampler.sample_database(number, keys);
  sampler.report(info);
}

}  // namespace aerie::admin
