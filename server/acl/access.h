#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "server/acl/denial_log.h"
#include "server/acl/user_files.h"
#include "server/monitoring/key_filter.h"
#include "server/session/sessions.h"

// Access has the Users. A User has passwords and Selectors, and each of those has CommandRules and patterns
// of keys and channels. user_files.h reads and writes them, and DenialLog is ACL LOG.
namespace aerie {

class Config;
class Engine;
class PubSub;

// Who may use the server, and for what. It keeps two gates, and has them on only for the sessions that need
// them: one until the session has logged in, the other while there is anything that its user may not do.
class Access final : private SessionObserver {
 public:
  static constexpr std::string_view default_user = "default";

  struct Parts {
    Config& config;
    Engine& engine;
    Sessions& sessions;
    const PubSub& pubsub;
    const Clock& clock;
  };

  Access(const Parts& parts, Info& info);
  Access(const Access&) = delete;
  ~Access();

  // Reads the `user` lines or the ACL file, once the table has every command. Throws a ConfigError.
  void start();

  bool default_user_has_password() const { return default_user_->needs_password(); }
  // `request` is the AUTH or HELLO. A failure is logged, and changes nothing else.
  bool log_in(const Request& request, std::string_view user, std::string_view password);
  // For a client whose verified certificate has this name. Without such a user it stays as it is.
  void log_in_by_certificate(Session& session, std::string_view user);

  // For a client that has given the cluster's secret. No rule applies to it.
  static void log_in_as_node(Session& session);

  // These leave no trace of a denial.
  static bool permits(const Request& request);
  static bool may_read_every_key(const Request& request);
  // For a request that does not name its keys: whether a selector that allows it also lets it write this one.
  static bool may_write(const Request& request, std::string_view key);
  static bool may_list_clients(Session& session, const CommandTable& table);
  // It goes by the rules of the moment, and must not outlast the session.
  static KeyFilter readable_by(const Session& session);
  // The gate's verdict, with a denial logged. A command that acts as another one asks for it too.
  Verdict judge(const Request& request);

  const Users& users() const { return users_; }
  const User* find_user(std::string_view name) const;
  bool has_user(std::string_view name) const { return find_user(name) != nullptr; }
  // Applies all of the rules or none, and throws a RuleError with the text for ACL SETUSER, less "ERR ".
  void set_user(std::string_view name, std::span<const std::string> words);
  // Not the default user. Its clients are closed. False if there is no such user.
  bool remove_user(std::string_view name);
  // For `aclfile`. These throw a ConfigError, and then have changed nothing.
  void load_file();
  void save_file() const;

  DenialLog denials;

 private:
  static void act_as(User& user, Session& session);
  static void admit(User& user, Session& session);
  void on_start(Session& session) override;
  void record(const Session& session, Denial::Reason reason, std::string_view object, std::string_view user);

  bool is_open() const { return default_user_->is_enabled() && !default_user_->needs_password(); }
  User initial_default_user() const;
  void apply_requirepass(User& user) const;
  void adopt(Users users);
  // Those of one user, or of all.
  void update_sessions(const User* changed = nullptr);
  bool has_forbidden_subscription(const Session& session) const;
  std::vector<std::vector<std::string>> user_lines() const;

  Parts parts_;
  RuleContext context_;
  Users users_;
  // Stands in for a removed user until its clients have been closed.
  User nobody_;
  User* default_user_;
};

// What Redis says of a denial. `names_object` is for those who may be told the key or the channel.
std::string explain(Denial denial, const User& user, const Request& request, bool names_object);

// Whether a setting such as enable-debug-command lets this session through.
bool is_permitted(Permission permission, const Session& session);

inline constexpr std::string_view debug_is_off =
    "ERR DEBUG command not allowed. If the enable-debug-command option is set to \"local\", you can run it "
    "from a "
    "local connection, otherwise you need to set this option in the configuration file, and then restart the "
    "server.";

}  // namespace aerie
