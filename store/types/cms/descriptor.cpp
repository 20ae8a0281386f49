#include "store/types/cms/count_min.h"

namespace aerie::store {
namespace {

constexpr ProbabilisticType<CountMinSketch> descriptor;

}  // namespace

const TypeDescriptor& cms_type = descriptor;

}  // namespace aerie::store
