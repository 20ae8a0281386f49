#include "store/types/cuckoo/cuckoo_filter.h"

namespace aerie::store {
namespace {

constexpr ProbabilisticType<CuckooFilter> descriptor;

}  // namespace

const TypeDescriptor& cuckoo_type = descriptor;

}  // namespace aerie::store
