#pragma once

#include <memory>

#include "store/rdb/codec.h"

namespace aerie::store::vset {

// It keeps the graph that it reads, and refuses one whose links are not sound.
std::unique_ptr<rdb::ValueReader> make_vector_set_reader(rdb::Input& in);

}  // namespace aerie::store::vset
