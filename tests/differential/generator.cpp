#include "tests/differential/generator.h"

#include <algorithm>
#include <cctype>
#include <stdexcept>

namespace aerie::test::differential {
namespace {

// Relative times are drawn from a wide range: were two close, GT and LT would depend on the clock.
constexpr std::pair<const char*, const char*> common_placeholders[] = {
    {"member", "m<0..9> | m<0..9> | m<0..19> | <0..9> | <-3..9> | <odd-member>"},
    {"odd-member", "<empty> | a\r\nb | \xff\x01 | 007 | 70000 | -5000000000 | 9223372036854775807 | <long>"},
    {"value", "v<0..3> | v<0..3> | <member> | <int> | <float> | <bytes>"},
    {"index", "<-3..3> | <0..5> | <-12..12> | <-60..60>"},
    {"int", "<index> | <index> | <index> | <-70000..70000> | <extreme> | (<extreme> | <near-integer>)"},
    {"extreme",
     "9223372036854775807 | -9223372036854775808 | 9223372036854775806 | -9223372036854775807 | 2147483647 | "
     "2147483648 | -2147483649 | 4294967296 | 127 | 128 | -129 | 32768 | 8388608 | 140737488355328"},
    {"near-integer",
     "9223372036854775808 | -9223372036854775809 | +1 | -0 | 01 | 1.0 | 1e2 | \\ 1 | 1\\  | <empty>"},
    {"float", "<index> | <index> | <-9..9>.5 | <-99..99>.<0..999> | <1..9>e<-8..20> | <odd-float>"},
    {"odd-float",
     "inf | -inf | +inf | Infinity | nan | -0 | .5 | 5. | +2 | 1e308 | -1e308 | 1e-320 | 1e5000 | 0x10 | 1e "
     "| \\ 1 | "
     "9007199254740993 | <empty>"},
    {"pattern", R"(* | *<0..9> | ?<0..9> | m* | *:\[0-2\] | *\[^1\] | *\\ | \[ | <empty> | <member>)"},
    {"seconds", "<far-seconds> | <far-seconds> | <far-seconds> | <far-seconds> | <odd-time>"},
    {"milliseconds",
     "<far-seconds>123 | <far-seconds>500 | <far-seconds>000 | <far-seconds>999 | <odd-time>"},
    {"far-seconds", "<100000..1000000000>"},
    {"unix-seconds", "410244480<0..3> | 410244480<0..3> | 410244480<0..3> | (1000 | <odd-time>)"},
    {"unix-milliseconds",
     "410244480<0..3>000 | 410244480<0..3>499 | 410244480<0..3>500 | (1000 | <odd-time>)"},
    {"odd-time", "0 | -1 | 9223372036854775807 | -9223372036854775808 | 1.5"},
};

// None of these is a small positive number, which as a time to live would make a run depend on the clock.
constexpr const char* junk[] = {"", "junk", "-", "1x", "a\r\nb", "99999999999999999999"};

}  // namespace

Generator::Generator(const std::vector<Family>& families, std::uint64_t seed) : random_(seed) {
  for (const Family& family : families) {
    const std::size_t index = vocabularies_.size();
    Vocabulary& vocabulary = vocabularies_.emplace_back();
    for (int i = 0; i < 5; ++i) vocabulary.keys.push_back(family.name + ':' + std::to_string(i));
    vocabulary.keys.push_back(family.name + std::string(300, '-'));
    all_keys_.insert(all_keys_.end(), vocabulary.keys.begin(), vocabulary.keys.end());
    vocabulary.shares_keys = family.shares_keys || families.size() == 1;
    if (vocabulary.shares_keys)
      shared_keys_.insert(shared_keys_.end(), vocabulary.keys.begin(), vocabulary.keys.end());
    for (const auto& [name, text] : family.placeholders) vocabulary.placeholders.emplace(name, text);
    for (const auto& [name, text] : common_placeholders) vocabulary.placeholders.emplace(name, text);

    for (const Form& form : family.commands) {
      weighted_rules_.insert(weighted_rules_.end(), form.weight, rules_.size());
      rules_.push_back({&form, Grammar(form.grammar), index});
    }
    for (const Form& form : family.inspections) inspections_.push_back({&form, Grammar(form.grammar), index});
  }
}

Command Generator::next() {
  const Rule& rule = rules_[random_.pick(weighted_rules_)];
  Words words = generate(rule.grammar, vocabularies_[rule.vocabulary]);
  if (rule.form->may_spoil && random_.one_in(12)) spoil(words);
  return {std::move(words), rule.form->comparison};
}

std::vector<Command> Generator::inspections(const std::string& key) {
  std::vector<Command> commands;
  for (const Rule& rule : inspections_) {
    const auto with_key = [&](const std::string& placeholder) {
      return placeholder == "key" ? Words{key} : resolve(placeholder, vocabularies_[rule.vocabulary]);
    };
    commands.push_back({rule.grammar.generate(random_, with_key), rule.form->comparison});
  }
  return commands;
}

bool Generator::is_key(const std::string& word) const { return std::ranges::count(all_keys_, word) > 0; }

Words Generator::generate(const Grammar& grammar, const Vocabulary& vocabulary) {
  return grammar.generate(random_,
                          [&](const std::string& placeholder) { return resolve(placeholder, vocabulary); });
}

Words Generator::resolve(const std::string& placeholder, const Vocabulary& vocabulary) {
  if (const auto found = vocabulary.placeholders.find(placeholder); found != vocabulary.placeholders.end()) {
    return generate(found->second, vocabulary);
  }
  const Words& any_keys = vocabulary.shares_keys ? shared_keys_ : vocabulary.keys;
  if (placeholder == "key") return {random_.pick(random_.one_in(10) ? any_keys : vocabulary.keys)};
  if (placeholder == "anykey") return {random_.pick(any_keys)};
  if (placeholder == "empty") return {""};
  if (placeholder == "long") return {std::string(random_.one_in(2) ? 65 : 300, 'L')};
  if (placeholder == "bytes")
    return {random_.bytes(random_.below(random_.one_in(20) ? 1500 : random_.one_in(4) ? 300 : 50))};
  throw std::invalid_argument("no placeholder <" + placeholder + ">");
}

void Generator::spoil(Words& words) {
  if (words.size() == 1 || random_.one_in(5)) {
    words.emplace_back(random_.pick(junk));
    return;
  }
  const auto victim = words.begin() + random_.between(1, std::ssize(words) - 1);
  switch (random_.below(4)) {
    case 0: words.erase(victim); break;
    case 1: words.insert(victim, std::string(*victim)); break;
    case 2: *victim = random_.pick(junk); break;
    default:
      for (std::string& word : words) {
        std::ranges::transform(word, word.begin(), [](unsigned char c) { return std::tolower(c); });
      }
  }
}

}  // namespace aerie::test::differential
