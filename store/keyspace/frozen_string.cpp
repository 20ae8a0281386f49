#include "store/keyspace/frozen_string.h"

#include <map>
#include <utility>

namespace aerie::store {
namespace {

std::map<const char*, FrozenString*> views;

}  // namespace

FrozenString::FrozenString(std::string_view bytes)
    : FrozenPages({const_cast<char*>(bytes.data()), bytes.size()}) {
  views.emplace(bytes.data(), this);
}

FrozenString* FrozenString::find(const char* data) {
  const auto found = views.find(data);
  return found == views.end() ? nullptr : found->second;
}

void FrozenString::note_move(char* data) noexcept {
  auto node = views.extract(array().data());
  node.key() = data;
  views.insert(std::move(node));
  follow(data);
}

void FrozenString::adopt_bytes(Entry::Outside bytes, Cause cause) noexcept {
  adopted_ = bytes;
  note_held(heap::rounded(bytes.size), cause);
}

void FrozenString::detach() { views.erase(array().data()); }

bool FrozenString::release_some() {
  if (adopted_.data) heap::release(std::exchange(adopted_.data, nullptr), adopted_.size);
  return release_some_pages();
}

}  // namespace aerie::store
