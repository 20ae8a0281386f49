#include "store/types/json/document.h"

#include <algorithm>
#include <utility>

#include "store/types/json/containers.h"

namespace aerie::store::json {
namespace {

struct Descent {
  void operator()(Fragment& value) {
    if (rest.empty()) return apply(value);
    const std::size_t slot = rest.front();
    rest = rest.subspan(1);
    change_slot(value, slot, std::ref(*this));
  }

  Location rest;
  const Change& apply;
};

}  // namespace

Revision::Revision() : root_(Node::Role::leaf, Fragment::null().bytes()) {}

Revision::Revision(const Document& document) : root_(NodePtr::share(document.root_node())) {}

void Revision::replace_root(Fragment value) {
  std::exchange(root_, NodePtr(Node::Role::leaf, value.bytes())).discard();
}

void Revision::change(Location location, const Change& apply) {
  Descent descent{location, apply};
  sequence::change(root_, 0, std::ref(descent));
}

void Revision::remove(Location location) {
  change(location.first(location.size() - 1), [slot = location.back()](Fragment& parent) {
    if (parent.ref().is(Kind::array)) {
      erase_elements(parent, slot, 1);
    } else {
      remove_member(parent, slot);
    }
  });
}

FrozenDocument::FrozenDocument(Document& document)
    : Frozen(document), document_(document), root_(NodePtr::share(document.root_node())) {
  document.view_ = this;
}

void FrozenDocument::detach() { document_.view_ = nullptr; }

Document::Document(const Document& other)
    : CollectionOf(other), root_(other.root_ ? NodePtr::copy(*other.root_) : NodePtr()) {}

void Document::commit(Revision revision) noexcept {
  if (view_) note_what_view_keeps(revision.root_);
  std::exchange(root_, std::move(revision.root_)).discard();
}

// That is what the new tree lacks of the old one, but for what is about to be freed.
void Document::note_what_view_keeps(const NodePtr& new_root) {
  const std::size_t fresh = new_root.exclusive_memory();
  const std::size_t not_kept = new_root.memory() - fresh + root_.exclusive_memory();
  const std::size_t kept = root_.memory() - std::min(root_.memory(), not_kept);
  const std::size_t replaced = std::min(kept, fresh);
  view_->note_held(replaced, Cause::change);
  view_->note_held(kept - replaced, Cause::deletion);
}

bool Document::try_overwrite(Ref old_value, Ref new_value) noexcept {
  // Between commands, only a view reads the nodes that it shares.
  if (view_ || old_value.size() != new_value.size() || old_value.is_link() || new_value.is_link())
    return false;
  copy_bytes(const_cast<char*>(old_value.data()), new_value.bytes());
  return true;
}

}  // namespace aerie::store::json
