// The commands that tell an array's size and structure.
#include "server/commands/array/common.h"
#include "store/types/array/shape.h"

namespace aerie {
namespace {

using namespace array_commands;
using store::arrays::Shape;

void arcount(Call& call) {
  const auto array = call.read<Array>(call.args.next());
  reply_index(call.reply, elements_of(array).count());
}

void arlen(Call& call) {
  const auto array = call.read<Array>(call.args.next());
  reply_index(call.reply, elements_of(array).length());
}

// The fields are Redis's. Its slices stand for the tree's leaves, and its directories for the branches.
void arinfo(Call& call) {
  const std::string_view key = call.args.next();
  const bool is_full = call.args.accept("FULL");
  call.args.expect_end();
  const auto array = call.read<Array>(key);
  if (!array) fail(errors::no_such_key);

  ReplyWriter& reply = call.reply;
  const auto number = [&](std::string_view name, std::uint64_t value) {
    reply.bulk(name);
    reply_index(reply, value);
  };
  const auto ratio = [&](std::string_view name, std::size_t total, std::size_t count) {
    reply.bulk(name);
    reply.real(count > 0 ? static_cast<double>(total) / static_cast<double>(count) : 0);
  };
  const Tree& elements = elements_of(array);
  const Shape shape(elements, is_full ? Shape::Detail::leaves : Shape::Detail::branches);
  reply.map(is_full ? 12 : 7);
  number("count", elements.count());
  number("len", elements.length());
  number("next-insert-index", array->cursor() > max_index ? 0 : array->cursor());
  number("slices", shape.leaves);
  number("directory-size", shape.leaf_slots);
  number("super-dir-entries", shape.branches_below_root);
  number("slice-size", store::arrays::Leaf::max_slots);
  if (!is_full) return;
  number("dense-slices", shape.dense.count);
  number("sparse-slices", shape.sparse.count);
  ratio("avg-dense-size", shape.dense.slots, shape.dense.count);
  ratio("avg-dense-fill", shape.dense.elements, shape.dense.slots);
  ratio("avg-sparse-size", shape.sparse.slots, shape.sparse.count);
}

}  // namespace

void add_array_info_commands(CommandTable& table) {
  using enum CommandFlag;
  table.add(Group::array, AclCategory::array,
            {{.name = "arcount",
              .run = arcount,
              .arity = 2,
              .flags = readonly | fast,
              .keys = {first_key(KeyUse::ro_access)},
              .syntax = "key",
              .summary = "Returns the number of elements in an array."},
             {.name = "arlen",
              .run = arlen,
              .arity = 2,
              .flags = readonly | fast,
              .keys = {first_key(KeyUse::ro_access)},
              .syntax = "key",
              .summary = "Returns one more than the highest index that an array uses."},
             {.name = "arinfo",
              .run = arinfo,
              .arity = -2,
              .flags = readonly,
              .keys = {first_key(KeyUse::ro_access)},
              .syntax = "key [FULL]",
              .summary = "Describes an array's size, cursor and structure."}});
}

}  // namespace aerie
