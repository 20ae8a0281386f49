#pragma once

#include <chrono>
#include <optional>

#include "admin/client/info_reply.h"
#include "admin/top/hot_key_tracker.h"
#include "admin/top/meters.h"
#include "admin/top/questioner.h"
#include "admin/top/sample.h"

namespace aerie::admin::top {

// Takes the samples of one node. What is costly or seldom changes is asked for less often, and repeated.
class Sampler {
 public:
  static constexpr std::chrono::seconds cluster_period{2};
  // CLIENT LIST holds up the server for longer the more clients there are.
  static constexpr std::chrono::milliseconds pause_per_client{1};

  Sampler(Url url, bool tracks_hot_keys) : url_(std::move(url)), hot_keys_(tracks_hot_keys) {}

  Sample take(Questioner& server);
  // After a lost connection, since the next may be to another process.
  void forget_readings() { readings_ = {}; }
  HotKeyTracker& hot_keys() { return hot_keys_; }

 private:
  struct Readings {
    std::optional<InfoReply> info;
    TimePoint info_time;
    double request_rate = 0;
    ClientMeter client_meter;
    Listing<ClientRow> clients;
    TimePoint clients_due;
    ClusterView cluster;
    TimePoint cluster_due;
  };

  void read_info(Questioner& server, Sample& sample);
  void read_clients(Questioner& server);
  void read_cluster(Questioner& server);

  Url url_;
  HotKeyTracker hot_keys_;
  Readings readings_;
};

// Asks one node for its biggest keys and its prefixes.
class KeySurveyor {
 public:
  static constexpr std::chrono::seconds big_keys_period{2};
  // MEMORY PREFIXES can cost the server a second of CPU time, so the pause after it is a multiple of what it
  // took.
  static constexpr int prefixes_pause_factor = 100;
  static constexpr std::chrono::seconds min_prefixes_pause{10};
  static constexpr std::chrono::seconds max_prefixes_pause{300};

  bool is_due(TimePoint now) const { return now >= big_keys_due_; }
  const KeySurvey& take(Questioner& server);
  // The connection has failed. It tries again after a pause.
  const KeySurvey& fail(const std::string& cause, TimePoint now);
  void make_due() { big_keys_due_ = prefixes_due_ = {}; }

 private:
  KeySurvey survey_;
  TimePoint big_keys_due_;
  TimePoint prefixes_due_;
};

}  // namespace aerie::admin::top
