#include "server/session/session.h"

namespace aerie {

protocol::OutputBuffer& Session::held_pushes() {
  if (!held_pushes_) {
    held_pushes_ = std::make_unique<protocol::OutputBuffer>();
    held_pushes_->set_limit(output.limit());
  }
  return *held_pushes_;
}

}  // namespace aerie
