#include "server/engine/shutdown.h"

#include "server/process/log.h"

namespace aerie {

bool Shutdown::request(ShutdownFlag flags) {
  if (is_stopping_) return true;
  for (const Step& step : steps_) {
    if (step(flags) || has(flags, ShutdownFlag::force)) continue;
    log::warning("Errors trying to shut down the server. Check the logs for more information.");
    return false;
  }
  is_stopping_ = true;
  loop_.stop();
  return true;
}

}  // namespace aerie
