#include "store/types/topk/top_k.h"

namespace aerie::store {
namespace {

constexpr ProbabilisticType<TopK> descriptor;

}  // namespace

const TypeDescriptor& topk_type = descriptor;

}  // namespace aerie::store
