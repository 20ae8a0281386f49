#pragma once

#include <cstdint>
#include <string_view>

#include "server/commands/json/common.h"

// The shapes in which a JSON value is sent.
namespace aerie {

// The choices of the option FORMAT.
enum class JsonFormat : std::uint8_t {
  string,   // All matches in one JSON text.
  strings,  // Each match as JSON text.
  expand1,  // Scalars in RESP3's types, and containers as JSON text.
  expand,   // Containers too as arrays and maps.
};

// Fails under RESP2, or if it is neither `usual`, which is the command's default, nor one of the last two.
JsonFormat to_json_format(const Call& call, std::string_view word, JsonFormat usual);

void reply_number(ReplyWriter& reply, json::Number number);
void reply_json(ReplyWriter& reply, json::Ref value, JsonFormat format, json::Budget& budget);
// As JSON.RESP does.
void reply_as_lists(ReplyWriter& reply, json::Ref value, json::Budget& budget);
void reply_string(ReplyWriter& reply, json::Ref value, json::Budget& budget);

}  // namespace aerie
