#pragma once

#include <list>

#include "admin/top/model.h"
#include "admin/top/node_watcher.h"

namespace aerie::admin::top {

// Keeps a NodeWatcher for each node of a Model.
class Watchers {
 public:
  explicit Watchers(TopOptions options) : options_(std::move(options)) {}
  // Gives them a second, all together, to remove their trackings.
  ~Watchers();

  // Gives the model their news, and then follows its nodes. Returns whether there was any news.
  bool exchange(Model& model, TimePoint now);
  // Both are for the nodes that the view covers.
  void request_survey(const Model& model);
  void request_tracking(const Model& model);

 private:
  void follow(const Model& model);

  TopOptions options_;
  std::list<NodeWatcher> watching_;
  // Destroying one that has not stopped could wait for a host name's look-up.
  std::list<NodeWatcher> stopping_;
};

}  // namespace aerie::admin::top
