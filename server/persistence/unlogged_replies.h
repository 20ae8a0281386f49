#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "server/data/dataset.h"
#include "server/data/propagator.h"
#include "server/engine/engine.h"
#include "server/session/sessions.h"

namespace aerie {

// Where the replies to this turn's writes lie in their sessions' output. If the AOF then cannot take the
// writes, the replies must not leave as they are.
class UnloggedReplies final : private CommandObserver {
 public:
  struct Parts {
    Sessions& sessions;
    Propagator& propagator;
    Dataset& dataset;
    Engine& engine;
  };

  explicit UnloggedReplies(const Parts& parts) : parts_(parts) {}
  UnloggedReplies(const UnloggedReplies&) = delete;
  UnloggedReplies& operator=(const UnloggedReplies&) = delete;
  ~UnloggedReplies() { watch(false); }

  void watch(bool on) { parts_.engine.observers.set(*this, on); }
  bool empty() const { return replies_.empty(); }
  // One of these must be called before any output is sent.
  void confirm() { replies_.clear(); }
  void replace_with(std::string_view error);

 private:
  struct Place {
    std::uint64_t session;
    std::size_t start;
    std::size_t end;
  };

  void before_command(const Request& request) override;
  void after_command(const Request& request) override;

  Parts parts_;
  std::vector<Place> replies_;
  // As the running request began.
  std::size_t output_size_ = 0;
  std::int64_t changes_ = 0;
};

}  // namespace aerie
