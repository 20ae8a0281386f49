#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/differential/family.h"
#include "tests/differential/grammar.h"

namespace aerie::test::differential {

struct Command {
  Words words;
  Comparison comparison;
};

// The seeded stream of commands for some families, which must outlive it.
class Generator {
 public:
  // Starts out as a string, so that a family that runs alone meets a key of another type.
  static constexpr const char* string_key = "string";

  Generator(const std::vector<Family>& families, std::uint64_t seed);

  Command next();
  // The families' inspections of one key.
  std::vector<Command> inspections(const std::string& key);
  bool is_key(const std::string& word) const;

 private:
  struct Vocabulary {
    std::vector<std::string> keys;
    bool shares_keys = true;
    std::map<std::string, Grammar> placeholders;
  };

  struct Rule {
    const Form* form;
    Grammar grammar;
    std::size_t vocabulary;
  };

  Words resolve(const std::string& placeholder, const Vocabulary& vocabulary);
  Words generate(const Grammar& grammar, const Vocabulary& vocabulary);
  void spoil(Words& words);

  Random random_;
  std::vector<Vocabulary> vocabularies_;
  std::vector<std::string> all_keys_{string_key};
  std::vector<std::string> shared_keys_{string_key};
  std::vector<Rule> rules_;
  std::vector<std::size_t> weighted_rules_;
  std::vector<Rule> inspections_;
};

}  // namespace aerie::test::differential
