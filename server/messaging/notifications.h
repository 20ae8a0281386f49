#pragma once

#include "server/config/config.h"
#include "server/data/dataset.h"
#include "server/messaging/pubsub.h"

namespace aerie {

// Publishes what happens to keys and to the fields of hashes, as `notify-keyspace-events` says.
class Notifications final : private ChangeObserver {
 public:
  Notifications(Config& config, Dataset& dataset, PubSub& pubsub);
  ~Notifications();

 private:
  void on_change(const Change& change) override;
  void publish_fields(const Change& change);

  const NotifyClass& wanted_;
  Dataset& dataset_;
  PubSub& pubsub_;
};

}  // namespace aerie
