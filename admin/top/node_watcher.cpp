#include "admin/top/node_watcher.h"

#include <algorithm>
#include <utility>

namespace aerie::admin::top {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

TopOptions for_surveying(TopOptions options) {
  // This is only how often it looks whether a survey is due.
  options.interval = 250ms;
  options.timeout = std::max(options.timeout, 30s);
  return options;
}

}  // namespace

NodeWatcher::NodeWatcher(const TopOptions& options)
    : address_{options.url.host, options.url.port},
      sampler_(options.url, options.tracks_hot_keys),
      surveying_(for_surveying(options), surveying_routine()),
      sampling_(options, sampling_routine()) {}

Poller::Routine NodeWatcher::sampling_routine() {
  const auto work = [this](Questioner& server) {
    if (wants_tracking_.exchange(false)) sampler_.hot_keys().allow_replacing();
    publish(sampler_.take(server));
  };
  const auto on_failure = [this](const std::string& cause) {
    sampler_.forget_readings();
    wants_tracking_ = false;
    // The node may come back with other data.
    surveying_.reconnect();
    request_survey();
    publish(Failure{cause});
  };
  const auto finish = [this](Questioner& server) { sampler_.hot_keys().finish(server); };
  return {.work = work, .on_failure = on_failure, .finish = finish};
}

Poller::Routine NodeWatcher::surveying_routine() {
  const auto has_work = [this] {
    if (wants_survey_.exchange(false)) surveyor_.make_due();
    return surveys_keys_ && surveyor_.is_due(steady_clock::now());
  };
  return {.has_work = has_work,
          .work = [this](Questioner& server) { publish(surveyor_.take(server)); },
          .on_failure =
              [this](const std::string& cause) { publish(surveyor_.fail(cause, steady_clock::now())); }};
}

void NodeWatcher::publish(std::variant<Sample, Failure> outcome) {
  const std::scoped_lock lock(mutex_);
  news_.outcome = std::move(outcome);
}

void NodeWatcher::publish(const KeySurvey& survey) {
  const std::scoped_lock lock(mutex_);
  news_.survey = survey;
}

News NodeWatcher::take_news() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(news_, {});
}

void NodeWatcher::request_stop() {
  sampling_.request_stop();
  surveying_.request_stop();
}

void NodeWatcher::abort() {
  sampling_.abort();
  surveying_.abort();
}

}  // namespace aerie::admin::top
