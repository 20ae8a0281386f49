#include "server/config/syntax.h"

#include <fmt/core.h>
#include <syslog.h>

#include <algorithm>
#include <charconv>
#include <clocale>
#include <utility>

#include "base/numbers.h"
#include "base/text.h"
#include "server/config/config_error.h"

namespace aerie::syntax {
namespace {

constexpr std::size_t max_bind_addresses = 16;

void append_word(std::string& text, std::string_view word) {
  if (!text.empty()) text += ' ';
  text += word;
}

template <typename Number>
Number within(Number value, Number min, Number max) {
  if (value < min || value > max) {
    throw ConfigError(fmt::format("argument must be between {} and {} inclusive", min, max));
  }
  return value;
}

std::optional<std::int64_t> integer_within(std::string_view word, std::int64_t min, std::int64_t max) {
  const auto value = parse_integer(word);
  return value && *value >= min && *value <= max ? value : std::nullopt;
}

std::optional<ByteCount> byte_count(std::string_view word) {
  static constexpr std::pair<std::string_view, ByteCount> units[] = {
      {"", 1},          {"b", 1},         {"k", 1000},          {"kb", kibibyte},
      {"m", 1'000'000}, {"mb", mebibyte}, {"g", 1'000'000'000}, {"gb", gibibyte}};
  ByteCount count = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), count);
  if (error != std::errc()) return std::nullopt;
  for (const auto& [unit, size] : units) {
    if (!is_keyword(word.substr(end - word.data()), unit)) continue;
    if (count > std::numeric_limits<ByteCount>::max() / size) return std::nullopt;
    return count * size;
  }
  return std::nullopt;
}

// In the order that CONFIG GET gives them.
constexpr std::pair<char, NotifyClass> notify_letters[] = {{'g', NotifyClass::generic},
                                                           {'$', NotifyClass::string},
                                                           {'l', NotifyClass::list},
                                                           {'s', NotifyClass::set},
                                                           {'h', NotifyClass::hash},
                                                           {'z', NotifyClass::zset},
                                                           {'x', NotifyClass::expired},
                                                           {'e', NotifyClass::evicted},
                                                           {'t', NotifyClass::stream},
                                                           {'d', NotifyClass::module_event},
                                                           {'a', NotifyClass::array},
                                                           {'n', NotifyClass::new_key},
                                                           {'o', NotifyClass::overwritten},
                                                           {'c', NotifyClass::type_changed},
                                                           {'K', NotifyClass::keyspace},
                                                           {'E', NotifyClass::keyevent},
                                                           {'m', NotifyClass::key_miss},
                                                           {'S', NotifyClass::subkeyspace},
                                                           {'T', NotifyClass::subkeyevent},
                                                           {'I', NotifyClass::subkeyspaceitem},
                                                           {'V', NotifyClass::subkeyspaceevent}};

constexpr NotifyClass classes_of_a = NotifyClass::generic | NotifyClass::string | NotifyClass::list |
                                     NotifyClass::set | NotifyClass::hash | NotifyClass::zset |
                                     NotifyClass::expired | NotifyClass::evicted | NotifyClass::stream |
                                     NotifyClass::module_event | NotifyClass::array;

const Choice& facility_names() {
  static const Choice names{
      {"user", "local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7"}};
  return names;
}
constexpr int facilities[] = {LOG_USER,   LOG_LOCAL0, LOG_LOCAL1, LOG_LOCAL2, LOG_LOCAL3,
                              LOG_LOCAL4, LOG_LOCAL5, LOG_LOCAL6, LOG_LOCAL7};

// "default", then the enumerators of ShutdownFlag.
const Choice& shutdown_names() {
  static const Choice names{{"default", "save", "nosave", "now", "force", "safe", "failover"}};
  return names;
}

OutputLimit& limit_of_class(OutputLimits& limits, std::string_view name) {
  if (is_keyword(name, "normal")) return limits.normal;
  if (is_keyword(name, "replica") || is_keyword(name, "slave")) return limits.replica;
  if (is_keyword(name, "pubsub")) return limits.pubsub;
  throw ConfigError("Invalid client class specified in buffer limit configuration.");
}

}  // namespace

void wrong_number_of_arguments() { throw ConfigError("wrong number of arguments"); }

std::vector<std::string> split_at_spaces(std::string_view text) {
  std::vector<std::string> words;
  for (std::size_t start = text.find_first_not_of(' '); start != std::string_view::npos;) {
    const std::size_t end = text.find(' ', start);
    words.emplace_back(text.substr(start, end - start));
    start = text.find_first_not_of(' ', end);
  }
  return words;
}

bool YesNo::parse(std::string_view word) {
  if (is_keyword(word, "yes")) return true;
  if (is_keyword(word, "no")) return false;
  throw ConfigError("argument must be 'yes' or 'no'");
}

std::int64_t Integer::parse(std::string_view word) const {
  const auto value = parse_integer(word);
  if (!value) throw ConfigError("argument couldn't be parsed into an integer");
  return within(*value, min, max);
}

ByteCount Bytes::parse(std::string_view word) const {
  const auto value = word.empty() ? 0 : byte_count(word);
  if (!value) throw ConfigError("argument must be a memory value");
  return within(*value, min, max);
}

std::size_t Choice::parse(std::string_view word) const {
  std::string listed;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (is_keyword(word, names[i])) return i;
    listed += fmt::format("{}{}", i == 0 ? "" : ", ", names[i]);
  }
  throw ConfigError("argument(s) must be one of the following: " + listed);
}

std::string CText::parse(std::string_view word) {
  if (word.find('\0') != std::string_view::npos) throw ConfigError("argument can't contain a zero byte");
  return std::string(word);
}

std::string FileName::parse(std::string_view word) const {
  if (word.empty() && !may_be_empty) throw ConfigError(fmt::format("{} can't be empty", setting));
  if (word.find_first_of("/\\") != std::string_view::npos) {
    throw ConfigError(fmt::format("{} can't be a path, just a {}", setting, noun));
  }
  return CText::parse(word);
}

std::string Locale::parse(std::string_view word) {
  std::string name = CText::parse(word);
  if (name.empty()) return name;
  locale_t locale = newlocale(LC_COLLATE_MASK, name.c_str(), nullptr);
  if (locale == nullptr) throw ConfigError("Invalid locale name");
  freelocale(locale);
  return name;
}

std::int64_t Hertz::parse(std::string_view word) {
  return std::clamp<std::int64_t>(Integer{}.parse(word), 1, 500);
}

ByteCount BacklogSize::parse(std::string_view word) { return std::max(Bytes{1}.parse(word), 16 * kibibyte); }

unsigned FileMode::parse(std::string_view word) {
  unsigned mode = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), mode, 8);
  if (error != std::errc() || end != word.data() + word.size()) {
    throw ConfigError("argument couldn't be parsed as an octal number");
  }
  if (mode > 0777) throw ConfigError("argument must be between 0 and 777 inclusive");
  return mode;
}

std::string FileMode::show(unsigned value) { return fmt::format("{:o}", value); }

int SyslogFacility::parse(std::string_view word) { return facilities[facility_names().parse(word)]; }

std::string SyslogFacility::show(int value) {
  return facility_names().show(std::find(std::begin(facilities), std::end(facilities), value) - facilities);
}

BytesOrPercent BytesOrShare::parse(std::string_view word) {
  if (word.ends_with('%')) {
    if (const auto percent = integer_within(word.substr(0, word.size() - 1), 0, long_max)) {
      if (*percent > 100) throw ConfigError("percentage argument must be less or equal to 100");
      return {static_cast<std::uint64_t>(*percent), *percent != 0};
    }
  } else if (const auto bytes = byte_count(word)) {
    return {*bytes, false};
  }
  throw ConfigError("argument must be a memory or percent value");
}

std::string BytesOrShare::show(BytesOrPercent value) {
  return fmt::format("{}{}", value.amount, value.is_percent ? "%" : "");
}

NotifyClass NotifyLetters::parse(std::string_view word) {
  NotifyClass classes = NotifyClass::none;
  for (const char letter : word) {
    const auto* row = std::find_if(std::begin(notify_letters), std::end(notify_letters),
                                   [letter](const auto& known) { return known.first == letter; });
    if (row != std::end(notify_letters)) {
      classes |= row->second;
    } else if (letter == 'A') {
      classes |= classes_of_a;
    } else {
      throw ConfigError("Invalid event class character. Use 'Ag$lshzxeKEtmdnocaSTIV'.");
    }
  }
  return classes;
}

std::string NotifyLetters::show(NotifyClass value) {
  const bool all = has_all(value, classes_of_a);
  std::string letters = all ? "A" : "";
  for (const auto& [letter, event_class] : notify_letters) {
    if (has(value, event_class) && !(all && has(classes_of_a, event_class))) letters += letter;
  }
  return letters;
}

ShutdownFlag ShutdownFlags::parse(Words words) {
  if (words.empty()) shutdown_names().parse("");
  ShutdownFlag flags = ShutdownFlag::none;
  for (const std::string& word : words) {
    const std::size_t position = shutdown_names().parse(word);
    if (position > 0) flags |= static_cast<ShutdownFlag>(1 << (position - 1));
  }
  if (has_all(flags, ShutdownFlag::save | ShutdownFlag::nosave)) {
    throw ConfigError("shutdown options SAVE and NOSAVE can't be used simultaneously");
  }
  return flags;
}

std::string ShutdownFlags::show(ShutdownFlag value) {
  const auto& names = shutdown_names().names;
  std::string text;
  for (std::size_t i = 1; i < names.size(); ++i) {
    if (has(value, static_cast<ShutdownFlag>(1 << (i - 1)))) append_word(text, names[i]);
  }
  return text.empty() ? "default" : text;
}

std::vector<BindAddress> BindList::parse(Words words) {
  if (words.size() > max_bind_addresses) throw ConfigError("Too many bind addresses specified.");
  std::vector<BindAddress> addresses;
  for (const std::string_view word : words) {
    const bool optional = word.starts_with('-');
    addresses.push_back({CText::parse(word.substr(optional ? 1 : 0)), optional});
  }
  return addresses;
}

std::string BindList::show(const std::vector<BindAddress>& value) {
  std::string text;
  for (const BindAddress& address : value) append_word(text, (address.optional ? "-" : "") + address.host);
  return text;
}

std::vector<SaveRule> SaveRules::parse(Words words) {
  std::vector<SaveRule> rules;
  for (std::size_t i = 0; i < words.size(); i += 2) {
    const auto seconds = integer_within(words[i], 1, long_max);
    const auto changes = i + 1 < words.size() ? integer_within(words[i + 1], 0, long_max) : std::nullopt;
    if (!seconds || !changes) throw ConfigError("Invalid save parameters");
    rules.push_back({std::chrono::seconds{*seconds}, *changes});
  }
  return rules;
}

std::string SaveRules::show(const std::vector<SaveRule>& value) {
  std::string text;
  for (const SaveRule& rule : value)
    append_word(text, fmt::format("{} {}", rule.after.count(), rule.changes));
  return text;
}

std::optional<HostAndPort> Primary::parse(Words words) {
  if (words.size() != 2) wrong_number_of_arguments();
  if (is_keyword(words[0], "no") && is_keyword(words[1], "one")) return std::nullopt;
  const auto port = integer_within(words[1], 0, 65535);
  if (!port) throw ConfigError("Invalid master port");
  return HostAndPort{CText::parse(words[0]), static_cast<int>(*port)};
}

std::string Primary::show(const std::optional<HostAndPort>& value) {
  return value ? fmt::format("{} {}", value->host, value->port) : "";
}

std::vector<double> Percentiles::parse(Words words) {
  std::vector<double> percentiles;
  for (const std::string& word : words) {
    const auto value = parse_double(word);
    if (!value) throw ConfigError("Invalid latency-tracking-info-percentiles parameters");
    if (*value < 0 || *value > 100) {
      throw ConfigError("latency-tracking-info-percentiles parameters should sit between [0.0,100.0]");
    }
    percentiles.push_back(*value);
  }
  return percentiles;
}

std::string Percentiles::show(const std::vector<double>& value) {
  std::string text;
  for (const double percentile : value) append_word(text, fmt::format("{}", percentile));
  return text;
}

OutputLimits ClassLimits::parse(Words words, OutputLimits limits) {
  if (words.size() % 4 != 0) throw ConfigError("Wrong number of arguments in buffer limit configuration.");
  for (; !words.empty(); words = words.subspan(4)) {
    OutputLimit& limit = limit_of_class(limits, words[0]);
    const auto hard = byte_count(words[1]);
    const auto soft = byte_count(words[2]);
    const auto seconds = integer_within(words[3], 0, int_max);
    if (!hard || !soft || !seconds) {
      throw ConfigError("Error in hard, soft or soft_seconds setting in buffer limit configuration.");
    }
    limit = {*hard, *soft, std::chrono::seconds{*seconds}};
  }
  return limits;
}

std::string ClassLimits::show(const OutputLimits& value) {
  const auto numbers = [](const OutputLimit& limit) {
    return fmt::format("{} {} {}", limit.hard, limit.soft, limit.soft_duration.count());
  };
  return fmt::format("normal {} slave {} pubsub {}", numbers(value.normal), numbers(value.replica),
                     numbers(value.pubsub));
}

std::string OomScores::parse(Words words) {
  if (words.size() != 3) wrong_number_of_arguments();
  for (const std::string& word : words) {
    if (!integer_within(word, -2000, 2000)) {
      throw ConfigError("Invalid oom-score-adj-values, elements must be between -2000 and 2000.");
    }
  }
  return AnyWords::parse(words);
}

std::string Choices::parse(Words words) const {
  if (words.empty()) choice.parse("");
  std::string text;
  for (const std::string& word : words) append_word(text, choice.names[choice.parse(word)]);
  return text;
}

std::string AnyWords::parse(Words words) {
  std::string text;
  for (const std::string& word : words) append_word(text, word);
  return text;
}

}  // namespace aerie::syntax
