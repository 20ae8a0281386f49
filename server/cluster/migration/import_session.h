#pragma once

#include <cstddef>
#include <string>

#include "server/cluster/parts.h"
#include "server/engine/batch.h"
#include "server/net/input_buffer.h"
#include "server/replication/primary_link.h"

namespace aerie::cluster {

// Runs the commands that a migration's source sends. Like a primary's, no gate refuses them and no key counts
// as expired for them, but they reach the replicas and the AOF as a client's do.
class ImportSession final : private Link, private protocol::ErrorListener {
 public:
  // Neither this nor the destructor may run during a command.
  ImportSession(const Parts& parts, const PrimaryLink& link);
  ImportSession(const ImportSession&) = delete;
  ImportSession& operator=(const ImportSession&) = delete;
  ~ImportSession() { parts_.sessions.remove(session_); }

  // Runs a batch from the front of `input`, and gives its size. Throws a std::runtime_error if a command
  // fails.
  std::size_t run_some(InputBuffer& input, Clock::Steady deadline);
  // Whether the input had no more whole commands.
  bool needs_input() const { return needs_input_; }
  // By a pause of writes.
  bool is_held() const { return is_held_; }
  bool is(const Session& session) const { return &session == &session_; }

 private:
  void flush_soon() override {}
  void resume() override { is_held_ = false; }
  void end() override { error_ = "the connection has been killed"; }
  bool is_connected() const override { return true; }
  LinkDetails details() const override { return link_.details(); }
  void on_error_reply(std::string_view text) override;

  const Parts& parts_;
  const PrimaryLink& link_;
  Session session_{Session::Origin::import, this};
  protocol::RequestParser parser_;
  Batch batch_;
  bool needs_input_ = true;
  bool is_held_ = false;
  std::string error_;
};

}  // namespace aerie::cluster
