#include "server/commands/json/replies.h"

#include "store/types/json/printer.h"

namespace aerie {
namespace {

using json::Kind;

// For any but a container or a boolean.
void reply_scalar(ReplyWriter& reply, json::Ref value, json::Budget& budget) {
  if (value.is(Kind::string)) {
    reply_string(reply, value, budget);
  } else if (value.is(Kind::number)) {
    reply_number(reply, value.number());
  } else {
    reply.null();
  }
}

}  // namespace

JsonFormat to_json_format(const Call& call, std::string_view word, JsonFormat usual) {
  constexpr std::string_view wrong_format = "ERR wrong reply format";
  if (usual != JsonFormat::string && is_keyword(word, "STRING")) fail(wrong_format);
  if (!call.reply.resp3()) fail("ERR FORMAT argument is not supported on RESP2");
  if (is_keyword(word, "EXPAND")) return JsonFormat::expand;
  if (is_keyword(word, "EXPAND1")) return JsonFormat::expand1;
  if (!is_keyword(word, usual == JsonFormat::string ? "STRING" : "STRINGS")) fail(wrong_format);
  return usual;
}

void reply_number(ReplyWriter& reply, json::Number number) {
  if (const auto* integer = std::get_if<std::int64_t>(&number)) {
    reply.integer(*integer);
  } else {
    reply.real(json::to_double(number));
  }
}

void reply_string(ReplyWriter& reply, json::Ref value, json::Budget& budget) {
  budget.spend(json::Budget::per_value + value.text().size());
  reply.bulk(value.text());
}

void reply_json(ReplyWriter& reply, json::Ref value, JsonFormat format, json::Budget& budget) {
  budget.spend(json::Budget::per_value);
  if (format != JsonFormat::expand && (format != JsonFormat::expand1 || value.is_container())) {
    json::Printer printer(budget);
    printer.value(value);
    return reply.bulk(printer.text());
  }
  if (value.is(Kind::boolean)) return reply.boolean(value.boolean());
  if (!value.is_container()) return reply_scalar(reply, value, budget);
  if (value.is(Kind::array)) {
    reply.array(value.length());
  } else {
    reply.map(value.length());
  }
  for (json::Slots slots(value); !slots.done();) reply_json(reply, slots.next(), format, budget);
}

void reply_as_lists(ReplyWriter& reply, json::Ref value, json::Budget& budget) {
  budget.spend(json::Budget::per_value);
  if (value.is(Kind::boolean)) return reply.simple(value.boolean() ? "true" : "false");
  if (!value.is_container()) return reply_scalar(reply, value, budget);
  reply.array(1 + value.slot_count());
  reply.simple(value.is(Kind::array) ? "[" : "{");
  for (json::Slots slots(value); !slots.done();) reply_as_lists(reply, slots.next(), budget);
}

}  // namespace aerie
