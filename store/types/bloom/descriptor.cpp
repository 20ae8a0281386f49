#include "store/types/bloom/bloom_filter.h"

namespace aerie::store {
namespace {

constexpr ProbabilisticType<BloomFilter> descriptor;

}  // namespace

const TypeDescriptor& bloom_type = descriptor;

}  // namespace aerie::store
