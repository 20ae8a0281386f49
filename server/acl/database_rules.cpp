#include "server/acl/database_rules.h"

#include <limits>
#include <vector>

#include "base/numbers.h"
#include "base/text.h"
#include "server/acl/rule_error.h"
#include "server/session/session.h"

namespace aerie {
namespace {

std::set<std::int64_t> parse_list(std::string_view list) {
  std::set<std::int64_t> numbers;
  for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
    end = list.find(',', start);
    const std::optional<std::int64_t> number = parse_integer(list.substr(start, end - start));
    if (!number) throw RuleError::syntax();
    if (*number < 0 || *number > std::numeric_limits<int>::max())
      throw RuleError("The provided database ID is out of range");
    numbers.insert(*number);
  }
  return numbers;
}

// The positions of the words that name a database.
std::vector<std::size_t> database_words(const Request& request) {
  const std::string_view name = request.command.full_name;
  if (name == "select") return {1};
  if (name == "move") return {2};
  if (name == "swapdb") return {1, 2};
  std::vector<std::size_t> words;
  for (std::size_t at = 3; name == "copy" && at + 1 < request.arguments.size(); ++at) {
    if (is_keyword(request.arguments[at], "db")) words.push_back(++at);
  }
  return words;
}

bool uses_selected_database(const Command& command) {
  if (command.is(CommandFlag::pubsub) || command.full_name == "swapdb") return false;
  return !command.keys.empty() ||
         has(command.acl, AclCategory::keyspace | AclCategory::read | AclCategory::write);
}

}  // namespace

bool DatabaseRules::apply(std::string_view rule) {
  constexpr std::string_view list_opening = "db=";
  if (is_keyword(rule, "alldbs")) {
    allowed_.reset();
  } else if (is_keyword(rule, "resetdbs")) {
    allowed_.emplace();
  } else if (is_keyword(rule.substr(0, list_opening.size()), list_opening)) {
    allowed_ = parse_list(rule.substr(list_opening.size()));
  } else {
    return false;
  }
  return true;
}

std::optional<Denial> DatabaseRules::check(const Request& request) const {
  if (!allowed_) return std::nullopt;
  for (const std::size_t word : database_words(request)) {
    // The command itself refuses what is no number.
    const std::optional<std::int64_t> number = parse_integer(request.arguments[word]);
    if (number && !allowed_->contains(*number)) return Denial{Denial::Reason::database, word};
  }
  if (request.command.full_name == "flushall" ||
      (uses_selected_database(request.command) && !allowed_->contains(database_of(request))))
    return Denial{Denial::Reason::database};
  return std::nullopt;
}

std::string DatabaseRules::rule() const {
  if (!allowed_) return "";
  std::string text;
  for (const std::int64_t number : *allowed_) text += (text.empty() ? "db=" : ",") + std::to_string(number);
  return text.empty() ? "resetdbs" : text;
}

int database_of(const Request& request) {
  const TransactionState& transaction = request.session.transaction;
  return transaction.is_executing ? request.session.db : transaction.selected_db.value_or(request.session.db);
}

}  // namespace aerie
