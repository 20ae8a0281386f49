#pragma once

#include <string>
#include <vector>

#include "server/engine/blocking.h"
#include "server/engine/engine.h"
#include "server/session/sessions.h"

namespace aerie {

// The clients that have sent MONITOR. Each hears of every command that runs, but for administrative ones.
class Monitors final : private CommandObserver, private SessionObserver {
 public:
  Monitors(Engine& engine, Sessions& sessions, const Blocking& blocking, const Clock& clock);
  Monitors(const Monitors&) = delete;
  ~Monitors();

  void add(Session& session);

 private:
  void before_command(const Request& request) override;
  void after_command(const Request& request) override;
  void on_finish(Session& session) override;
  void feed(const Request& request);
  std::string line_for(const Request& request) const;

  Engine& engine_;
  Sessions& sessions_;
  const Blocking& blocking_;
  const Clock& clock_;
  std::vector<Session*> monitors_;
  // The running command was shown when it blocked.
  bool is_retry_ = false;
};

}  // namespace aerie
