#include <array>

#include "server/commands/array/common.h"

namespace aerie::array_commands {
namespace {

using store::arrays::Leaf;

// What one round has found for a request, so that the later ones need not search the tree again. No command
// runs between the rounds, so the leaf is still there.
struct Found {
  const std::string_view* request;
  const Leaf* leaf;
  Index index;
};

// The words of a batch's requests lie side by side, so two seldom share a place.
Found& place_for(Arguments arguments) {
  static std::array<Found, 128> places;
  return places[reinterpret_cast<std::uintptr_t>(arguments.data()) / sizeof(std::string_view) %
                places.size()];
}

const Tree& tree_of(const store::Value& value) { return value.object<store::ArrayObject>().elements; }

}  // namespace

bool prefetch_element(const store::Value& value, Arguments arguments, int round) {
  switch (round) {
    case 0:
      if (!value.is_object()) return false;
      prefetch(value.entry().object(), sizeof(store::ArrayObject));
      return true;
    case 1:
      if (!value.entry().is(store::Type::array) || !tree_of(value).root()) return false;
      prefetch(tree_of(value).root(), sizeof(Leaf));
      return true;
    case 2: {
      const std::optional<Index> index = parse_plain_index(arguments[2]);
      if (!index) return false;
      const Leaf& leaf = tree_of(value).leaf_for(*index);
      place_for(arguments) = {arguments.data(), &leaf, *index};
      prefetch(&leaf, sizeof leaf);
      return true;
    }
    default: {
      const Found& found = place_for(arguments);
      if (found.request != arguments.data()) return false;
      if (round == 3) {
        found.leaf->prefetch(found.index);
        return found.leaf->has_blocks();
      }
      found.leaf->find(found.index).prefetch();
      return false;
    }
  }
}

}  // namespace aerie::array_commands
