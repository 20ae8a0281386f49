#pragma once

#include <atomic>
#include <mutex>

#include "admin/top/model.h"
#include "admin/top/poller.h"
#include "admin/top/sampler.h"

namespace aerie::admin::top {

// Watches one node on two connections, so that a slow survey of its keys delays no sample. No function waits
// for the node.
class NodeWatcher {
 public:
  // The options' URL is the node's.
  explicit NodeWatcher(const TopOptions& options);

  const Address& address() const { return address_; }
  // Only the latest of each kind is kept.
  News take_news();

  void set_surveys_keys(bool surveys) { surveys_keys_ = surveys; }
  void request_survey() { wants_survey_ = true; }
  void request_tracking() { wants_tracking_ = true; }

  // It removes its HOTKEYS tracking before it stops.
  void request_stop();
  void abort();
  bool has_stopped() const { return sampling_.has_stopped() && surveying_.has_stopped(); }

 private:
  Poller::Routine sampling_routine();
  Poller::Routine surveying_routine();
  void publish(std::variant<Sample, Failure> outcome);
  void publish(const KeySurvey& survey);

  Address address_;
  std::atomic<bool> surveys_keys_ = false;
  std::atomic<bool> wants_survey_ = false;
  std::atomic<bool> wants_tracking_ = false;
  std::mutex mutex_;
  News news_;
  // Each belongs to its poller's thread.
  Sampler sampler_;
  KeySurveyor surveyor_;
  Poller surveying_;
  Poller sampling_;
};

}  // namespace aerie::admin::top
