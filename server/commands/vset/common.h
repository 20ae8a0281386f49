#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "server/commands/common/handler.h"
#include "store/types/vset/vector_set.h"

// Redis spells these commands' names in capitals, in its errors and in COMMAND, and so do the rows here.
namespace aerie::vset_commands {

using store::VectorSet;
using store::vset::VectorSetObject;

// Redis declares this for the commands that only read, too.
inline constexpr KeySpec the_key = first_key(KeyUse::rw_access_update);

inline constexpr std::string_view invalid_vector = "ERR invalid vector specification";

// "FP32 blob" or "VALUES count value...".
std::vector<float> read_vector(ArgumentReader& args);
// The word after EF.
std::size_t to_beam_width(std::string_view word);

[[noreturn]] void fail_dimensions(std::size_t given, const VectorSetObject& set);
// Fails unless the vector has as many dimensions as the set's projection takes.
std::vector<float> project(const std::vector<float>& vector, const VectorSetObject& set);

// From 1 for the same direction to 0 for the opposite one.
inline double similarity(float distance) { return 1 - static_cast<double>(distance) / 2; }

inline void reply_with_attributes(ReplyWriter& reply, const store::vset::Element& element) {
  if (element.attributes().empty()) return reply.null();
  reply.bulk(element.attributes());
}

}  // namespace aerie::vset_commands
