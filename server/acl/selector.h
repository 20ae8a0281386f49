#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "server/acl/command_rules.h"
#include "server/acl/database_rules.h"
#include "server/acl/denial.h"
#include "server/command/key_spec.h"
#include "server/session/clearance.h"

namespace aerie {

// Glob patterns in the order they came, each with the rights that it grants.
class Patterns {
 public:
  enum class Rights : std::uint8_t { none = 0, read = 1, write = 2, both = 3 };
  struct Pattern {
    std::string text;
    Rights rights;
  };

  static Patterns everything();
  void add(std::string_view text, Rights rights);

  bool is_everything() const { return is_everything_; }
  // Whether one pattern grants all of `needed` for this name.
  bool grant(std::string_view name, Rights needed) const;
  // The same, for a pattern that is spelled just so.
  bool hold(std::string_view text, Rights needed) const;
  const std::vector<Pattern>& list() const { return list_; }

 private:
  bool is_everything_ = false;
  std::vector<Pattern> list_;
  std::unordered_map<std::string, std::size_t> positions_;
};
void is_bit_set(Patterns::Rights);

// One set of permissions: commands, and the databases, keys and channels that they may use. At first it
// allows no command.
class Selector {
 public:
  enum class Topic : bool { channel, pattern };

  // Throws a RuleError.
  void apply(std::string_view rule, const CommandTable& table);

  // `keys` are those of the request.
  std::optional<Denial> check(const Request& request, std::span<const KeyPosition> keys) const;
  // A pattern is allowed only if it is one of the selector's own.
  bool allows(Topic topic, std::string_view name) const;
  bool allows_everything() const {
    return commands_.allows_all() && databases_.allows_all() && keys_.is_everything() &&
           channels_.is_everything();
  }
  bool allows_all_keys() const { return keys_.is_everything(); }
  bool may_read(int db, std::string_view key) const {
    return databases_.allows(db) && (keys_.is_everything() || keys_.grant(key, Patterns::Rights::read));
  }
  bool may_write(std::string_view key) const {
    return keys_.is_everything() || keys_.grant(key, Patterns::Rights::write);
  }
  bool may_read_every_key() const { return keys_.hold("*", Patterns::Rights::read); }

  Clearance clearance(const CommandTable& table) const;

  // Rules, as ACL GETUSER shows them.
  const std::vector<std::string>& command_rules() const { return commands_.rules(); }
  std::vector<std::string> key_rules() const;
  std::vector<std::string> channel_rules() const;
  std::string database_rule() const { return databases_.rule(); }
  // All of them, which make the same selector whatever acl-pubsub-default is.
  std::vector<std::string> rules() const;

 private:
  void add_key_pattern(std::string_view rule);
  void add_channel_pattern(std::string_view pattern);
  std::optional<Denial> check_channels(const Request& request) const;

  CommandRules commands_;
  DatabaseRules databases_;
  Patterns keys_;
  Patterns channels_;
};

// With a space between each two.
std::string joined(std::span<const std::string> rules);

}  // namespace aerie
