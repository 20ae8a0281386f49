#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/config/settings.h"
#include "server/replication/primary_link.h"
#include "server/replication/replication_stream.h"

namespace aerie {

// A replica's side of the talk that ends with the answer to PSYNC, or with SYNC if the primary has no PSYNC.
class Handshake {
 public:
  // The stream goes on from the replica's place, under this id.
  struct Continuation {
    std::string id;
  };

  // `takes_over` asks the other server to become the primary first.
  Handshake(const Settings& settings, const ReplicationStream& stream, PrimaryLink& link, bool takes_over);

  // Takes the answers that have come. Throws a std::runtime_error with the cause of a refusal.
  void advance();

  // In the end there is one of these. The second is where the RDB that follows was made.
  std::optional<Continuation> continuation;
  std::optional<StreamPosition> rdb_position;
  // A primary without REPLCONF would answer an acknowledgement with an error, in the middle of its stream.
  bool takes_acknowledgements = true;

 private:
  enum class Kind : std::uint8_t { ping, auth, detail, psync };
  struct Question {
    Kind kind;
    std::vector<std::string> words;
  };

  void ask();
  bool is_acceptable(Kind kind, std::string_view answer);
  bool take_psync(std::string_view answer);
  void fall_back_to_sync(std::string_view refusal);

  PrimaryLink& link_;
  bool takes_over_;
  bool knows_replconf_ = false;
  std::optional<std::string> own_id_;
  std::deque<Question> questions_;
};

// Takes the next line from the input, without its end, passing over the empty ones that keep a link alive.
// Throws a std::runtime_error if it is longer than any that a primary sends.
std::optional<std::string> take_line(InputBuffer& input);

}  // namespace aerie
