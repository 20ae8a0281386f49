#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace aerie {

// Who is to be told of something. A feature that is off takes itself out, so that it costs one branch.
// Any may join or leave while they are being told.
template <class Observer>
class Observers {
 public:
  bool empty() const { return count_ == 0; }

  void set(Observer& observer, bool present) {
    const auto place = std::find(members_.begin(), members_.end(), &observer);
    if (present == (place != members_.end())) return;
    if (!present) {
      *place = nullptr;
    } else if (const auto vacant = std::find(members_.begin(), members_.end(), nullptr);
               vacant != members_.end()) {
      *vacant = &observer;
    } else {
      members_.push_back(&observer);
    }
    if (present) {
      ++count_;
    } else {
      --count_;
    }
  }
  void add(Observer& observer) { set(observer, true); }
  void remove(Observer& observer) { set(observer, false); }

  template <class Tell>
  void tell(Tell tell_one) const {
    for (std::size_t i = 0; i < members_.size(); ++i) {
      if (members_[i]) tell_one(*members_[i]);
    }
  }

 private:
  std::size_t count_ = 0;
  std::vector<Observer*> members_;
};

}  // namespace aerie
