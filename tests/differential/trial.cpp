#include "tests/differential/trial.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <deque>

#include "protocol/request_writer.h"
#include "protocol/words.h"
#include "tests/differential/comparison.h"
#include "tests/differential/generator.h"
#include "tests/support/server_process.h"

namespace aerie::test::differential {
namespace {

// Data is compared this often, before a later command can overwrite a difference.
constexpr std::size_t round_length = 1000;
constexpr std::size_t longest_pipeline = 48;
constexpr int databases = 16;

std::string setting(const char* variable, const std::string& fallback) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : fallback;
}

std::string as_typed(const Words& words) {
  std::string line;
  for (const std::string& word : words) {
    line += protocol::quote_if_needed(word.substr(0, 50));
    line += word.size() > 50 ? "...(" + std::to_string(word.size()) + " bytes) " : " ";
  }
  return line;
}

Command read_content(const std::string& type, const std::string& key) {
  if (type == "list") return {{"LRANGE", key, "0", "-1"}};
  if (type == "set") return {{"SMEMBERS", key}, unordered};
  if (type == "hash") return {{"HGETALL", key}, unordered_pairs};
  if (type == "zset") return {{"ZRANGE", key, "0", "-1", "WITHSCORES"}};
  if (type == "stream") return {{"XRANGE", key, "-", "+"}};
  return {{"GET", key}};
}

struct Mismatch {
  Words words;
  std::string details;
};

// A connection to each server.
class Pair {
 public:
  Pair(const ServerProcess& subject, const ServerProcess& reference, int protocol)
      : subject_(subject.connect()), reference_(reference.connect()) {
    compare({{{"HELLO", std::to_string(protocol)}, type_only}});
  }

  // Sends a pipeline to both, and gives Redis's replies. Each command that agreed joins the history.
  std::vector<Reply> compare(const std::vector<Command>& pipeline, std::deque<Words>* history = nullptr) {
    std::string bytes;
    for (const Command& command : pipeline) protocol::append_command(bytes, command.words);
    subject_.send_raw(bytes);
    reference_.send_raw(bytes);
    std::vector<Reply> replies;
    for (const Command& command : pipeline) {
      try {
        const Reply& expected = replies.emplace_back(reference_.read());
        const Reply actual = subject_.read();
        if (!agree(actual, expected, command.comparison)) {
          throw Mismatch{command.words,
                         "  Redis: " + expected.to_string() + "\n  Aerie: " + actual.to_string()};
        }
      } catch (const std::runtime_error& failure) {
        throw Mismatch{command.words, std::string("  At this command or soon after it, ") + failure.what()};
      }
      if (history != nullptr) history->push_back(command.words);
    }
    return replies;
  }

  // For a subscribed pair: compares the events that have come since the last call.
  void compare_events(const std::vector<Command>& causes) {
    const Words expected = take_events(reference_);
    const Words actual = take_events(subject_);
    const auto [theirs, ours] = std::ranges::mismatch(expected, actual);
    if (theirs == expected.end() && ours == actual.end()) return;
    const auto around =
        [from = std::max<std::ptrdiff_t>(theirs - expected.begin() - 2, 0)](const Words& events) {
          return as_typed({events.begin() + from, events.begin() + std::min(from + 8, std::ssize(events))});
        };
    std::string details =
        "  Redis announces: " + around(expected) + "\n  Aerie announces: " + around(actual) + "\n  during";
    for (const Command& command : causes) details += "\n  " + as_typed(command.words);
    throw Mismatch{{"PSUBSCRIBE", "__keyevent*"}, details};
  }

 private:
  // Each as "database:event:key".
  static Words take_events(RawClient& subscriber) {
    subscriber.send("PING");
    Words events;
    for (Reply message = subscriber.read(); message[0] != "pong"; message = subscriber.read())
      events.push_back(message[2].text().substr(std::size("__keyevent")) + ':' + message[3].text());
    return events;
  }

  RawClient subject_;
  RawClient reference_;
};

void compare_data(Pair& servers, Generator& generator) {
  for (int database = 0; database < databases; ++database) {
    const Reply keys =
        servers.compare({{{"SELECT", std::to_string(database)}}, {{"KEYS", "*"}, unordered}})[1];
    for (const std::string& key : keys.sorted().strings()) {
      const Reply type =
          servers.compare({{{"TYPE", key}}, {{"PEXPIRETIME", key}, within(clock_milliseconds)}})[0];
      std::vector<Command> reads = generator.inspections(key);
      reads.insert(reads.begin(), read_content(type.text(), key));
      servers.compare(reads);
    }
  }
}

// The last commands that named one of the mismatch's keys, or that moved whole databases.
std::string related_history(const std::deque<Words>& history, const Words& culprit,
                            const Generator& generator) {
  Words keys;
  std::ranges::copy_if(culprit, std::back_inserter(keys),
                       [&](const auto& word) { return generator.is_key(word); });
  std::string lines;
  int shown = 0;
  for (auto words = history.rbegin(); words != history.rend() && shown < 20; ++words) {
    const std::string& name = words->front();
    if (keys.empty() || std::ranges::find_first_of(*words, keys) != words->end() || name == "SELECT" ||
        name == "SWAPDB" || name.starts_with("FLUSH")) {
      lines.insert(0, "  " + as_typed(*words) + '\n');
      ++shown;
    }
  }
  return lines;
}

}  // namespace

void run_trial(const std::vector<Family>& families, int protocol, std::size_t default_count) {
  const std::string redis = redis_binary();
  if (redis.empty()) return;
  const std::uint64_t seed = std::stoull(setting("AERIE_SEED", "1"));
  const std::size_t count = std::stoul(setting("AERIE_COMMANDS", std::to_string(default_count)));
  std::string config;
  for (const Family& family : families) config += family.settings + '\n';
  const bool compares_events = std::ranges::all_of(families, &Family::compares_events);
  if (compares_events) config.insert(0, "notify-keyspace-events EAmnoc\n");
  const ServerProcess subject({.binary = setting("AERIE_SUBJECT", aerie_binary()), .config = config});
  const ServerProcess reference({.binary = redis, .config = config});

  Generator generator(families, 2 * seed + protocol);
  Random lengths(seed);
  std::deque<Words> history;
  try {
    Pair workers(subject, reference, protocol);
    Pair inspectors(subject, reference, protocol);
    Pair listeners(subject, reference, 2);
    if (compares_events) listeners.compare({{{"PSUBSCRIBE", "__keyevent*"}}});
    for (std::size_t sent = 0; sent < count;) {
      while (history.size() > 10 * round_length) history.pop_front();
      workers.compare({{{"SET", Generator::string_key, "text"}}}, &history);
      for (const std::size_t stop = std::min(count, sent + round_length); sent < stop;) {
        std::vector<Command> pipeline(std::min(stop - sent, 1 + lengths.below(longest_pipeline)));
        for (Command& command : pipeline) command = generator.next();
        sent += workers.compare(pipeline, &history).size();
        if (compares_events) listeners.compare_events(pipeline);
      }
      compare_data(inspectors, generator);
    }
  } catch (const Mismatch& mismatch) {
    FAIL() << "With AERIE_SEED=" << seed << " AERIE_COMMANDS=" << count << ", after\n"
           << related_history(history, mismatch.words, generator) << "the servers differ on\n  "
           << as_typed(mismatch.words) << '\n'
           << mismatch.details;
  }
}

}  // namespace aerie::test::differential
