#pragma once

#include <string>

#include "base/clock.h"
#include "server/session/session.h"

namespace aerie {

class Access;
class Pause;

// Makes the lines of CLIENT LIST.
class ClientDescriber {
 public:
  ClientDescriber(const Clock& clock, const Access& access, const Pause& pause)
      : clock_(clock), access_(access), pause_(pause) {}

  // Without a line end.
  std::string describe(const Session& session) const;

 private:
  std::string flags(const Session& session, const LinkDetails& link) const;

  const Clock& clock_;
  const Access& access_;
  const Pause& pause_;
};

// Empty for a session that has no connection.
inline LinkDetails link_of(const Session& session) {
  return session.link ? session.link->details() : LinkDetails{};
}

}  // namespace aerie
