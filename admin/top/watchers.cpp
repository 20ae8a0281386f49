#include "admin/top/watchers.h"

#include <algorithm>
#include <thread>

namespace aerie::admin::top {

using namespace std::chrono_literals;

Watchers::~Watchers() {
  for (NodeWatcher& watcher : watching_) watcher.request_stop();
  const TimePoint deadline = std::chrono::steady_clock::now() + 1s;
  while (!std::ranges::all_of(watching_, &NodeWatcher::has_stopped) &&
         std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(5ms);
  // All at once, or each that hangs would add its own wait.
  for (NodeWatcher& watcher : watching_) watcher.abort();
  for (NodeWatcher& watcher : stopping_) watcher.abort();
}

bool Watchers::exchange(Model& model, TimePoint now) {
  bool has_news = false;
  for (NodeWatcher& watcher : watching_) {
    News news = watcher.take_news();
    has_news = has_news || news.outcome || news.survey;
    model.receive(watcher.address(), std::move(news), now);
  }
  model.update_nodes(now);
  follow(model);
  return has_news;
}

void Watchers::follow(const Model& model) {
  stopping_.remove_if([](const NodeWatcher& watcher) { return watcher.has_stopped(); });
  for (auto next = watching_.begin(); next != watching_.end();) {
    const auto watcher = next++;
    if (const Node* node = model.find(watcher->address())) {
      watcher->set_surveys_keys(node->sample && model.shows_data_of(*node));
    } else {
      watcher->request_stop();
      stopping_.splice(stopping_.end(), watching_, watcher);
    }
  }
  for (const Node& node : model.nodes()) {
    if (std::ranges::find(watching_, node.address, &NodeWatcher::address) != watching_.end()) continue;
    TopOptions options = options_;
    options.url.host = node.address.host;
    options.url.port = node.address.port;
    watching_.emplace_back(options);
  }
}

void Watchers::request_survey(const Model& model) {
  for (NodeWatcher& watcher : watching_) {
    if (model.shows(watcher.address())) watcher.request_survey();
  }
}

void Watchers::request_tracking(const Model& model) {
  for (NodeWatcher& watcher : watching_) {
    if (model.shows(watcher.address())) watcher.request_tracking();
  }
}

}  // namespace aerie::admin::top
