#include "server/acl/user.h"

#include <fmt/core.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <new>
#include <utility>

#include "base/hex.h"
#include "server/acl/rule_error.h"
#include "server/command/command.h"
#include "server/config/syntax.h"

namespace aerie {
namespace {

constexpr std::size_t hash_length = std::size_t{2} * SHA256_DIGEST_LENGTH;

std::string checked_hash(std::string_view text) {
  if (text.size() != hash_length || text.find_first_not_of(hex_digits) != std::string_view::npos) {
    throw RuleError(
        "The password hash must be exactly 64 characters and contain only lowercase hexadecimal characters");
  }
  return std::string(text);
}

Selector new_selector(const RuleContext& context) {
  Selector selector;
  if (context.settings.acl_pubsub_default == PubsubDefault::allchannels)
    selector.apply("allchannels", context.table);
  return selector;
}

// Unlike Command::keys_in(), this keeps the keys that it has found when another run of them is missing or
// malformed. The result lasts until the next call.
std::span<const KeyPosition> keys_of(const Request& request) {
  constexpr std::size_t max_kept = 1024;
  static std::vector<KeyPosition> keys;
  if (keys.capacity() > max_kept) std::vector<KeyPosition>().swap(keys);
  keys.clear();
  if (request.command.find_keys) {
    keys = request.command.find_keys(request.arguments);
  } else {
    for (const KeySpec& spec : request.command.keys) find_keys(spec, request.arguments, keys);
  }
  return keys;
}

}  // namespace

std::string hash_password(std::string_view password) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (!SHA256(reinterpret_cast<const unsigned char*>(password.data()), password.size(), digest.data()))
    throw std::bad_alloc();
  return to_hex(digest);
}

std::vector<std::string> whole_rules(std::span<const std::string> words) {
  std::vector<std::string> rules;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto first = word;
    if (word->starts_with('('))
      word = std::find_if(first, words.end(), [](const std::string& text) { return text.ends_with(')'); });
    if (word == words.end())
      throw RuleError(fmt::format("Unmatched parenthesis in acl selector starting at '{}'.", *first));
    rules.push_back(joined({first, word + 1}));
  }
  return rules;
}

User::User(std::string name, const RuleContext& context)
    : name_(std::move(name)), selectors_{new_selector(context)} {}

void User::apply(std::string_view rule, const RuleContext& context) {
  if (rule.empty() || apply_flag(rule)) return;
  const std::string_view rest = rule.substr(1);
  if (is_keyword(rule, "reset")) {
    *this = User(name_, context);
  } else if (rule[0] == '>' || rule[0] == '#') {
    add_hash(rule[0] == '>' ? hash_password(rest) : checked_hash(rest));
  } else if (rule[0] == '<' || rule[0] == '!') {
    remove_hash(rule[0] == '<' ? hash_password(rest) : checked_hash(rest));
  } else if (rule[0] == '(' && rule.ends_with(')')) {
    add_selector(rest.substr(0, rest.size() - 1), context);
  } else {
    selectors_[0].apply(rule, context.table);
    clearance_ = selectors_[0].clearance(context.table);
  }
}

bool User::apply_flag(std::string_view rule) {
  if (is_keyword(rule, "on") || is_keyword(rule, "off")) {
    is_enabled_ = is_keyword(rule, "on");
  } else if (is_keyword(rule, "nopass") || is_keyword(rule, "resetpass")) {
    needs_password_ = is_keyword(rule, "resetpass");
    hashes_.clear();
  } else if (is_keyword(rule, "sanitize-payload") || is_keyword(rule, "skip-sanitize-payload")) {
    skips_sanitizing_ = is_keyword(rule, "skip-sanitize-payload");
  } else if (is_keyword(rule, "clearselectors")) {
    selectors_.resize(1);
  } else {
    return false;
  }
  return true;
}

void User::add_hash(std::string hash) {
  if (std::ranges::count(hashes_, hash) == 0) hashes_.push_back(std::move(hash));
  needs_password_ = true;
}

void User::remove_hash(const std::string& hash) {
  if (std::erase(hashes_, hash) == 0)
    throw RuleError("The password you are trying to remove from the user does not exist");
}

void User::add_selector(std::string_view rules, const RuleContext& context) {
  Selector selector = new_selector(context);
  for (const std::string& rule : syntax::split_at_spaces(rules)) selector.apply(rule, context.table);
  selectors_.push_back(std::move(selector));
}

bool User::accepts(std::string_view hash) const {
  bool is_right = !needs_password_;
  for (const std::string& known : hashes_)
    is_right |= CRYPTO_memcmp(known.data(), hash.data(), hash_length) == 0;
  return is_right && is_enabled_;
}

std::optional<Denial> User::check(const Request& request) const {
  const bool keys_matter = !std::ranges::all_of(selectors_, &Selector::allows_all_keys);
  const std::span<const KeyPosition> keys = keys_matter ? keys_of(request) : std::span<const KeyPosition>();
  Denial furthest;
  for (const Selector& selector : selectors_) {
    const std::optional<Denial> denial = selector.check(request, keys);
    if (!denial) return std::nullopt;
    furthest = std::max(furthest, *denial);
  }
  return furthest;
}

bool User::may_read_every_key(const Request& request) const {
  return std::ranges::any_of(selectors_, [&](const Selector& selector) {
    return selector.may_read_every_key() && !selector.check(request, keys_of(request));
  });
}

bool User::allows(Selector::Topic topic, std::string_view name) const {
  return std::ranges::any_of(selectors_,
                             [&](const Selector& selector) { return selector.allows(topic, name); });
}

bool User::allows_everything() const { return std::ranges::any_of(selectors_, &Selector::allows_everything); }

std::vector<std::string> User::flags() const {
  std::vector<std::string> flags{is_enabled_ ? "on" : "off"};
  if (!needs_password_) flags.emplace_back("nopass");
  flags.emplace_back(skips_sanitizing_ ? "skip-sanitize-payload" : "sanitize-payload");
  return flags;
}

std::vector<std::string> User::rules() const {
  std::vector<std::string> rules = flags();
  for (const std::string& hash : hashes_) rules.push_back('#' + hash);
  for (std::string& rule : selectors_[0].rules()) rules.push_back(std::move(rule));
  for (const Selector& selector : selectors().subspan(1))
    rules.push_back('(' + joined(selector.rules()) + ')');
  return rules;
}

std::string User::line() const { return "user " + name_ + ' ' + joined(rules()); }

}  // namespace aerie
