#pragma once

#include <optional>

#include "store/keyspace/frozen.h"
#include "store/keyspace/value.h"
#include "store/types/stream/sharing.h"

namespace aerie::store {

// A frozen view of a stream: a copy that shares all blocks with it, until they change.
class FrozenStream final : public Frozen {
 public:
  explicit FrozenStream(Collection& stream) : Frozen(stream) {
    const streams::sharing::ShallowCopies shallow(*this);
    copy_.assign(stream.clone());
  }
  ~FrozenStream() override { dispose(); }

  const Value& value() const { return copy_; }

 private:
  // The stream knows only which blocks are shared, and that ends as the copy is freed.
  void detach() override {}
  bool release_some() override { return copy_.entry().object()->dispose_some(); }

  OwnedValue copy_{Type::stream};
};

}  // namespace aerie::store
