#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/acl/selector.h"
#include "server/config/settings.h"

namespace aerie {

// What the meaning of rules depends on.
struct RuleContext {
  const CommandTable& table;
  const Settings& settings;
};

// A name, its passwords and its permissions. A request is allowed if any one selector allows all of it.
class User {
 public:
  // One that is off and may do nothing.
  User(std::string name, const RuleContext& context);

  // A selector is one rule: see whole_rules(). Throws a RuleError.
  void apply(std::string_view rule, const RuleContext& context);

  const std::string& name() const { return name_; }
  bool is_enabled() const { return is_enabled_; }
  bool needs_password() const { return needs_password_; }
  // `hash` is from hash_password(). The time taken does not depend on how much of it is right.
  bool accepts(std::string_view hash) const;

  std::optional<Denial> check(const Request& request) const;
  // Whether a selector that allows the request also lets it read any key.
  bool may_read_every_key(const Request& request) const;
  bool allows(Selector::Topic topic, std::string_view name) const;
  bool allows_everything() const;
  const Clearance& clearance() const { return clearance_; }

  std::vector<std::string> flags() const;
  const std::vector<std::string>& password_hashes() const { return hashes_; }
  // The first holds the rules that are outside parentheses.
  std::span<const Selector> selectors() const { return selectors_; }
  // Rules that make the same user from a new one.
  std::vector<std::string> rules() const;
  // As in ACL LIST and the ACL file.
  std::string line() const;

 private:
  bool apply_flag(std::string_view rule);
  void add_hash(std::string hash);
  void remove_hash(const std::string& hash);
  void add_selector(std::string_view rules, const RuleContext& context);

  std::string name_;
  bool is_enabled_ = false;
  bool needs_password_ = true;
  // Only shown: payloads are always checked.
  bool skips_sanitizing_ = false;
  std::vector<std::string> hashes_;
  std::vector<Selector> selectors_;
  // From the first selector.
  Clearance clearance_;
};

// SHA-256, in hexadecimal.
std::string hash_password(std::string_view password);

// The words, with those from "(" to ")" joined into one rule. Throws a RuleError if a parenthesis stays open.
std::vector<std::string> whole_rules(std::span<const std::string> words);

}  // namespace aerie
