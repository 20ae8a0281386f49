#include "store/types/tdigest/t_digest.h"

namespace aerie::store {
namespace {

constexpr ProbabilisticType<TDigest> descriptor;

}  // namespace

const TypeDescriptor& tdigest_type = descriptor;

}  // namespace aerie::store
