#pragma once

#include <cstdint>
#include <optional>

#include "base/random.h"
#include "base/slots.h"
#include "server/engine/engine.h"

namespace aerie {
class Config;
class Info;
}  // namespace aerie

namespace aerie::cluster {

// On a standalone server, counts the requests that a cluster would refuse, among the share of them that
// `cluster-compatibility-sample-ratio` asks for.
class CompatibilitySampler final : private CommandObserver {
 public:
  CompatibilitySampler(Config& config, Engine& engine, Info& info);
  CompatibilitySampler(const CompatibilitySampler&) = delete;
  CompatibilitySampler& operator=(const CompatibilitySampler&) = delete;
  ~CompatibilitySampler() { engine_.observers.remove(*this); }

 private:
  bool is_on() const {
    return !settings_.cluster_enabled && settings_.cluster_compatibility_sample_ratio > 0;
  }
  void before_command(const Request& request) override;

  const Settings& settings_;
  Engine& engine_;
  Random random_{random_seed()};
  // Of the request that is running, with the commands inside it.
  bool is_sampled_ = false;
  std::optional<Slot> slot_;
  std::uint64_t incompatible_ = 0;
};

}  // namespace aerie::cluster
