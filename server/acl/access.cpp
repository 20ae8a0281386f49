#include "server/acl/access.h"

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <set>
#include <utility>
#include <vector>

#include "server/acl/rule_error.h"
#include "server/command/renaming.h"
#include "server/config/config.h"
#include "server/config/config_file.h"
#include "server/engine/engine.h"
#include "server/messaging/pubsub.h"
#include "server/process/log.h"
#include "server/session/client_info.h"

namespace aerie {
namespace {

using Reason = Denial::Reason;

Verdict ask_for_password(const Request& request) {
  return request.command.is(CommandFlag::no_auth) ? Verdict()
                                                  : Verdict::refuse("NOAUTH Authentication required.");
}

// The client whose command has caused this still gets its reply.
void close(Session& session) {
  session.end(session.is_running ? Session::Ending::after_reply : Session::Ending::now);
}

const User* restricted_user_of(const Session& session) {
  return has(session.gates, Gate::acl) && !session.is_from_primary_or_aof() ? session.principal().login->user
                                                                            : nullptr;
}

std::string_view context_of(const Session& session) {
  if (session.origin == Session::Origin::script) return "lua";
  return session.in_transaction() ? "multi" : "toplevel";
}

std::string object_of(Denial denial, const Request& request) {
  if (denial.word > 0) return std::string(request.arguments[denial.word].substr(0, DenialLog::longest_text));
  const bool is_about_selected = denial.reason == Reason::database && request.command.full_name != "flushall";
  return is_about_selected ? std::to_string(database_of(request)) : request.command.full_name;
}

std::string explain_in_transaction(Reason reason) {
  std::string text =
      "NOPERM ACLs rules changed between the moment the transaction was accumulated and the EXEC call. This "
      "command is no longer allowed for the following reason: no permission to ";
  if (reason == Reason::command) return text + "execute the command or subcommand";
  if (reason == Reason::database) return text + "access the database";
  return text + (reason == Reason::key ? "touch the specified keys"
                                       : "access one of the channels used as arguments");
}

}  // namespace

std::string explain(Denial denial, const User& user, const Request& request, bool names_object) {
  const std::string object(excerpt(object_of(denial, request)));
  if (denial.reason == Reason::database) {
    return names_object ? fmt::format("User {} has no permissions to access database {}", user.name(), object)
                        : "No permissions to access database";
  }
  if (denial.reason == Reason::command)
    return fmt::format("User {} has no permissions to run the '{}' command", user.name(), object);
  const std::string_view kind = DenialLog::name_of(denial.reason);
  if (!names_object) return fmt::format("No permissions to access a {}", kind);
  return fmt::format("User {} has no permissions to access the '{}' {}", user.name(), object, kind);
}

Access::Access(const Parts& parts, Info& info)
    : denials(info),
      parts_(parts),
      context_{parts.engine.table(), parts.config.settings()},
      nobody_(std::string(default_user), context_),
      default_user_(&users_.emplace(default_user, initial_default_user()).first->second) {
  parts.sessions.observers.add(*this);
  parts.engine.gates.install(Gate::authentication, ask_for_password);
  parts.engine.gates.install(Gate::acl, [this](const Request& request) { return judge(request); });
  parts.config.on_change({"requirepass"}, [this] {
    apply_requirepass(*default_user_);
    update_sessions(default_user_);
  });
  parts.config.keep_elsewhere("user", [this](Settings& current) { current.user = user_lines(); });
}

Access::~Access() { parts_.sessions.observers.remove(*this); }

void Access::start() {
  const Settings& settings = context_.settings;
  if (!settings.aclfile.empty() && !settings.user.empty()) {
    throw ConfigError("Users come from 'aclfile' or from 'user' lines, but not from both");
  }
  if (settings.aclfile.empty()) {
    adopt(configured_users(context_));
  } else {
    load_file();
  }
  if (!settings.requirepass.empty() &&
      default_user_->password_hashes() != std::vector{hash_password(settings.requirepass)}) {
    log::warning("requirepass has no effect: the default user's own rules say what its passwords are");
  }
  if (!settings.protected_mode && is_open()) {
    log::warning("There is no password and protected-mode is off: whoever can reach the port is let in");
  }
}

void Access::act_as(User& user, Session& session) {
  session.login.edit().is_internal = false;
  session.login.edit().user = &user;
  session.login.edit().clearance = user.allows_everything() ? nullptr : &user.clearance();
  session.login.edit().user_name = user.name();
  set_flag(session.gates, Gate::acl, !user.allows_everything());
}

void Access::admit(User& user, Session& session) {
  act_as(user, session);
  session.login.edit().has_logged_in = true;
  set_flag(session.gates, Gate::authentication, false);
}

void Access::on_start(Session& session) {
  if (session.is_from_primary_or_aof()) return;
  act_as(*default_user_, session);
  session.login.edit().has_logged_in = is_open();
  set_flag(session.gates, Gate::authentication, !is_open());
}

Verdict Access::judge(const Request& request) try {
  const Session& session = request.session;
  const User* user = restricted_user_of(session);
  const std::optional<Denial> denial = user ? user->check(request) : std::nullopt;
  if (!denial) return {};
  if (user != &nobody_) record(session, denial->reason, object_of(*denial, request), user->name());
  if (session.transaction->is_executing) return Verdict::refuse(explain_in_transaction(denial->reason));
  const char* const opening =
      session.origin == Session::Origin::script ? "ERR ACL failure in script: " : "NOPERM ";
  return Verdict::refuse(opening + explain(*denial, *user, request, false));
} catch (const std::bad_alloc&) {
  return Verdict::refuse(errors::out_of_memory);
}

bool Access::permits(const Request& request) {
  const User* user = restricted_user_of(request.session);
  return !user || !user->check(request);
}

bool Access::may_read_every_key(const Request& request) {
  const User* user = restricted_user_of(request.session);
  return !user || user->may_read_every_key(request);
}

bool Access::may_write(const Request& request, std::string_view key) {
  const User* user = restricted_user_of(request.session);
  return !user || std::ranges::any_of(user->selectors(), [&](const Selector& selector) {
    return selector.may_write(key) && !selector.check(request, {});
  });
}

bool Access::may_list_clients(Session& session, const CommandTable& table) {
  constexpr std::array<std::string_view, 2> words{"client", "list"};
  const Command* command = find_despite_renaming(table, words);
  return command && permits({session, *command, words});
}

KeyFilter Access::readable_by(const Session& session) {
  return [&session](int db, std::string_view key) {
    const User* user = restricted_user_of(session);
    return !user || std::ranges::any_of(user->selectors(),
                                        [&](const Selector& selector) { return selector.may_read(db, key); });
  };
}

void Access::record(const Session& session, Reason reason, std::string_view object, std::string_view user) {
  const auto kept = [](std::string_view text) {
    return std::string(text.substr(0, DenialLog::longest_text));
  };
  denials.add({reason, context_of(session), kept(object), kept(user)},
              describe_client(session.principal(), parts_.clock), parts_.clock.now(),
              context_.settings.acllog_max_len);
}

bool Access::log_in(const Request& request, std::string_view user, std::string_view password) {
  // First, so that an unknown name takes as long as a wrong password.
  const std::string hash = hash_password(password);
  const auto found = users_.find(user);
  if (found == users_.end() || !found->second.accepts(hash)) {
    record(request.session, Reason::password, request.arguments[0], user);
    return false;
  }
  admit(found->second, request.session);
  return true;
}

void Access::log_in_by_certificate(Session& session, std::string_view user) {
  const auto found = users_.find(user);
  if (found == users_.end() || !found->second.is_enabled())
    return record(session, Reason::certificate, "", user);
  admit(found->second, session);
}

void Access::log_in_as_node(Session& session) {
  session.login.edit() = {.has_logged_in = true, .is_internal = true};
  session.gates = without(session.gates, Gate::authentication | Gate::acl);
}

const User* Access::find_user(std::string_view name) const {
  const auto found = users_.find(name);
  return found == users_.end() ? nullptr : &found->second;
}

void Access::set_user(std::string_view name, std::span<const std::string> words) {
  if (has_separator(name)) throw RuleError("Usernames can't contain spaces or null characters");
  const User* known = find_user(name);
  User user = known ? *known : User(std::string(name), context_);
  for (const std::string& rule : whole_rules(words)) {
    try {
      user.apply(rule, context_);
    } catch (const RuleError& error) {
      throw RuleError(fmt::format("Error in ACL SETUSER modifier '{}': {}", excerpt(rule), error.what()));
    }
  }
  users_.insert_or_assign(std::string(name), std::move(user));
  if (known) update_sessions(known);
}

bool Access::remove_user(std::string_view name) {
  const auto found = users_.find(name);
  if (found == users_.end()) return false;
  const Users::node_type removed = users_.extract(found);
  update_sessions(&removed.mapped());
  return true;
}

void Access::load_file() {
  const std::string& path = context_.settings.aclfile;
  adopt(parse_acl_file(config_file::read(path), path, context_));
}

void Access::save_file() const {
  config_file::replace(context_.settings.aclfile, format_acl_file(users_, context_));
}

User Access::initial_default_user() const {
  User user(std::string(default_user), context_);
  for (const std::string_view rule : {"on", "~*", "&*", "+@all"}) user.apply(rule, context_);
  apply_requirepass(user);
  return user;
}

void Access::apply_requirepass(User& user) const {
  const std::string& password = context_.settings.requirepass;
  user.apply("resetpass", context_);
  user.apply(password.empty() ? "nopass" : '>' + password, context_);
}

void Access::adopt(Users users) {
  default_user_ = &users.emplace(default_user, initial_default_user()).first->second;
  users_.swap(users);
  update_sessions();
}

// Gives each session the user that now has its user's name, and closes those that have lost theirs or a
// channel that they listen to. The users that they point to must still exist.
void Access::update_sessions(const User* changed) {
  for (const auto& [id, session] : parts_.sessions.by_id()) {
    if (!session->login->user || session->login->user == &nobody_ ||
        (changed && session->login->user != changed))
      continue;
    const auto found = users_.find(session->login->user->name());
    act_as(found == users_.end() ? nobody_ : found->second, *session);
    set_flag(session->gates, Gate::authentication, !session->login->has_logged_in && !is_open());
  }
  // Apart, since it needs memory, and no session may be left with a user that has gone.
  for (const auto& [id, session] : parts_.sessions.by_id()) {
    const User* user = restricted_user_of(*session);
    if (user == &nobody_ || (user && (!changed || user == changed) && has_forbidden_subscription(*session)))
      close(*session);
  }
}

bool Access::has_forbidden_subscription(const Session& session) const {
  using enum PubSub::Kind;
  if (!session.is_subscribed()) return false;
  for (const PubSub::Kind kind : {channel, pattern, shard_channel}) {
    const Selector::Topic topic = kind == pattern ? Selector::Topic::pattern : Selector::Topic::channel;
    for (const std::string& name : parts_.pubsub.subscriptions_of(session, kind)) {
      if (!session.login->user->allows(topic, name)) return true;
    }
  }
  return false;
}

// The default user gets a line only if `requirepass` does not say it all, since a line would override that.
// A line that the rewrite cannot reach is overridden by another.
std::vector<std::vector<std::string>> Access::user_lines() const {
  if (!context_.settings.aclfile.empty()) return {};
  const std::set<std::string>& from_elsewhere = parts_.config.users_from_elsewhere();
  std::vector<std::vector<std::string>> lines;
  for (const std::string& name : from_elsewhere) {
    if (!has_user(name)) lines.push_back({name, "reset"});
  }
  for (const auto& [name, user] : users_) {
    std::vector<std::string> words = user.rules();
    if (&user == default_user_ && words == initial_default_user().rules() && !from_elsewhere.contains(name))
      continue;
    words.insert(words.begin(), name);
    lines.push_back(std::move(words));
  }
  return lines;
}

bool is_permitted(Permission permission, const Session& session) {
  if (permission != Permission::local) return permission == Permission::yes;
  const Link* link = session.principal().link;
  return link != nullptr && link->details().is_local;
}

}  // namespace aerie
