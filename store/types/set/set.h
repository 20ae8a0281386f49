#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/numbers.h"
#include "base/random.h"
#include "store/containers/counted_text.h"
#include "store/containers/records.h"
#include "store/keyspace/encoding_limits.h"
#include "store/keyspace/value.h"
#include "store/types/set/intset.h"
#include "store/types/set/table.h"

namespace aerie::store {

class Sample;

// A view of a value as a set. A small one is SortedIntegers (the variant) or records of one counted text
// each; a big one is a MemberTable, and stays one.
//
// A member that is handed to `visit` lasts only for that call, and `visit` must not change the set. A member
// that is given to a change must not lie in the set's own memory.
class Set {
 public:
  static constexpr Type type = Type::set;
  using Members = std::span<const std::string_view>;

  Set(Value& value, const EncodingLimits& limits) : value_(value), limits_(limits) {}

  std::size_t size() const;
  bool contains(std::string_view member) const;

  // Calls visit(member) for a few members, or for all of a small set, and returns the next cursor, with the
  // guarantees of Table::scan().
  template <class Visit>
  Cursor scan(Cursor cursor, Visit&& visit) const {
    if (value_.is_object()) {
      return table().nodes()->scan(cursor, [&](const MemberTable::Node& node) { visit(node.key()); });
    }
    const std::string_view bytes = value_.bytes();
    if (value_.variant()) {
      const SortedIntegers numbers(bytes);
      Digits digits;
      for (std::size_t index = 0; index < numbers.size(); ++index) visit(digits.print(numbers[index]));
      return 0;
    }
    for (const char* at = records::begin(bytes); at != records::end(bytes);) {
      const std::string_view member = counted::read(at);
      at = counted::after(member);
      visit(member);
    }
    return 0;
  }
  template <class Visit>
  void for_each(Visit visit) const {
    for (Cursor cursor = scan(0, visit); cursor != 0;) cursor = scan(cursor, visit);
  }
  // Stops early if `visit` returns false.
  void draw(const Sample& sample, Random& random, const std::function<bool(std::string_view)>& visit) const;

  // These return whether the set changed.
  bool add(std::string_view member);
  bool erase(std::string_view member);
  // Returns how many were new.
  std::size_t add_all(Members members);
  // Fills an empty set at once, in this order even if the members are integers. Does nothing and returns
  // false if they are too many, too long or not all different.
  bool pack(Members members);
  // Says that this many members are about to be added, so that a set that will be big becomes so now.
  void expect(std::size_t count);
  // Removes a random member of a set that is not empty.
  std::string pop(Random& random);

  // As a command's prefetch, for looking up `member` in a value of any type.
  static bool prefetch(const Value& value, std::string_view member, int round);

 private:
  MemberTable& table() const { return value_.object<MemberTable>(); }
  bool is_empty() const { return !value_.is_object() && value_.bytes().empty(); }
  bool fits_packed(std::size_t count, std::size_t longest) const;
  const char* find_packed(std::string_view member) const;
  bool add_to_integers(std::string_view member);
  void become_table();

  Value& value_;
  const EncodingLimits& limits_;
};

}  // namespace aerie::store
