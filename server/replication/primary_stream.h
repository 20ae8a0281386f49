#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "protocol/request_parser.h"
#include "server/config/settings.h"
#include "server/data/dataset.h"
#include "server/engine/batch.h"
#include "server/engine/engine.h"
#include "server/info/counters.h"
#include "server/persistence/aof_writer.h"
#include "server/replication/primary_link.h"
#include "server/replication/replication_stream.h"
#include "server/session/session.h"
#include "server/session/sessions.h"

namespace aerie {

class Persistence;

// Applies a primary's commands, adds them to the stream and acknowledges them. A transaction joins the
// stream only with its EXEC, so a link that breaks inside one resumes from its MULTI.
class PrimaryStream final : private Link, private protocol::ErrorListener {
 public:
  struct Parts {
    const Settings& settings;
    Clock& clock;
    Counters& counters;
    Sessions& sessions;
    Dataset& dataset;
    Engine& engine;
    Persistence& persistence;
  };

  // Told of each command that fails.
  using OnError = std::function<void(const std::string& description)>;

  // Neither this nor the destructor may run during a command.
  PrimaryStream(const Parts& parts, ReplicationStream& stream, PrimaryLink& link, OnError on_error);
  PrimaryStream(const PrimaryStream&) = delete;
  PrimaryStream& operator=(const PrimaryStream&) = delete;
  ~PrimaryStream();

  // Runs the input, and any more that has come, until the deadline. Throws a std::exception if the stream
  // cannot go on.
  void advance(Clock::Steady deadline);
  // Whether advance() has more to do at once.
  bool has_backlog() const { return has_backlog_ && !is_held_ && session_.takes_requests(); }
  // At the end of this turn.
  void acknowledge_soon() { owes_acknowledgement_ = true; }
  // No further command runs.
  void stop() { session_.stop_taking_requests(); }

  bool takes_acknowledgements = true;

 private:
  // Once the AOF is synced up to `position`, it has the stream up to `offset`.
  struct Mark {
    AofWriter::Position position;
    Offset offset;
  };

  void flush_soon() override {}
  void resume() override { is_held_ = false; }
  void end() override { link_.fail("the connection has been killed"); }
  bool is_connected() const override { return link_.is_open(); }
  LinkDetails details() const override { return link_.details(); }
  void on_error_reply(std::string_view text) override;

  void run_batch(Clock::Steady deadline);
  void record(std::size_t count);
  void acknowledge();
  bool pass_synced_marks();

  Parts parts_;
  ReplicationStream& stream_;
  PrimaryLink& link_;
  OnError on_error_;
  Session session_{Session::Origin::primary, this};
  protocol::RequestParser parser_;
  Batch batch_;
  // The bytes at the front of the input that belong to the open transaction.
  std::size_t queued_ = 0;
  bool has_backlog_ = false;
  bool is_held_ = false;
  bool lacks_database_ = false;
  bool owes_acknowledgement_ = true;
  std::deque<Mark> marks_;
  Offset synced_ = -1;
};

}  // namespace aerie
