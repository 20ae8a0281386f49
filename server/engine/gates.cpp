#include "server/engine/gates.h"

#include "server/session/session.h"

namespace aerie {

Verdict Gates::ask_all(const Request& request, Gate end) const {
  const GateSet on = for_everyone_ | request.session.gates;
  for (std::size_t index = 0; index < static_cast<std::size_t>(end); ++index) {
    if (!on.has(static_cast<Gate>(index))) continue;
    Verdict verdict = keepers_[index](request);
    if (!verdict.passes()) return verdict;
  }
  return {};
}

Verdict Gates::ask(Gate gate, const Request& request) const {
  const bool on = (for_everyone_ | request.session.gates).has(gate);
  return on ? keepers_[static_cast<std::size_t>(gate)](request) : Verdict{};
}

}  // namespace aerie
