#pragma once

#include <optional>
#include <string_view>

#include "server/commands/zset/common.h"
#include "store/types/zset/geo.h"

// What the files of geo commands share.
namespace aerie {

// A longitude and a latitude.
store::geo::Point read_point(ArgumentReader& args);
// How many meters the next word's unit is.
double read_unit(ArgumentReader& args);

std::optional<store::geo::Point> position_of(const Read<store::SortedSet>& places, std::string_view member);

void reply_with_point(ReplyWriter& reply, store::geo::Point point);
// With four decimals, and a string even in RESP3.
void reply_with_distance(ReplyWriter& reply, double distance);

}  // namespace aerie
