#include "store/types/set/set.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "store/containers/sample.h"

namespace aerie::store {

std::size_t Set::size() const {
  if (value_.is_object()) return table().nodes()->size();
  return value_.variant() ? SortedIntegers(value_.bytes()).size() : records::count(value_.bytes());
}

bool Set::contains(std::string_view member) const {
  if (value_.is_object()) return table().nodes()->find(member) != nullptr;
  if (!value_.variant()) return find_packed(member) != nullptr;
  const auto number = parse_integer(member);
  return number && SortedIntegers(value_.bytes()).contains(*number);
}

const char* Set::find_packed(std::string_view member) const {
  const std::string_view bytes = value_.bytes();
  for (const char* at = records::begin(bytes); at != records::end(bytes);) {
    const std::string_view candidate = counted::read(at);
    if (same_bytes(candidate, member)) return at;
    at = counted::after(candidate);
  }
  return nullptr;
}

void Set::draw(const Sample& sample, Random& random,
               const std::function<bool(std::string_view)>& visit) const {
  if (value_.is_object()) {
    sample.draw(*table().nodes(), random, [&](const MemberTable::Node& node) { return visit(node.key()); });
  } else if (value_.variant()) {
    const SortedIntegers numbers(value_.bytes());
    Digits buffer;
    sample.draw(numbers.size(), random,
                [&](std::size_t index) { return visit(buffer.print(numbers[index])); });
  } else {
    std::vector<std::string_view> members;
    members.reserve(size());
    for_each([&](std::string_view member) { members.push_back(member); });
    sample.draw(members.size(), random, [&](std::size_t index) { return visit(members[index]); });
  }
}

bool Set::fits_packed(std::size_t count, std::size_t longest) const {
  return count <= std::min(limits_.set_max_listpack_entries, records::max_count) &&
         longest <= limits_.set_max_listpack_value;
}

bool Set::add(std::string_view member) {
  if (value_.is_object()) return table().add(member);
  if (is_empty()) value_.set_variant(limits_.set_max_intset_entries > 0 && parse_integer(member));
  if (value_.variant()) return add_to_integers(member);
  if (find_packed(member)) return false;
  if (!fits_packed(size() + 1, member.size())) {
    become_table();
    return table().add(member);
  }
  counted::write(records::append(value_, counted::size_of(member)), member);
  return true;
}

bool Set::add_to_integers(std::string_view member) {
  if (const auto number = parse_integer(member)) {
    if (size() < limits_.set_max_intset_entries) return SortedIntegers::insert(value_, *number);
    if (contains(member)) return false;
  } else if (fits_packed(size() + 1, member.size())) {
    std::vector<std::string> texts;
    for_each([&](std::string_view digits) { texts.emplace_back(digits); });
    std::vector<std::string_view> members(texts.begin(), texts.end());
    members.push_back(member);
    OwnedValue packed(type);
    if (Set(packed, limits_).pack(members)) {
      value_.assign(packed.bytes());
      value_.set_variant(false);
      return true;
    }
  }
  become_table();
  return table().add(member);
}

bool Set::erase(std::string_view member) {
  if (value_.is_object()) return table().erase(member);
  if (value_.variant()) {
    const auto number = parse_integer(member);
    return number && SortedIntegers::erase(value_, *number);
  }
  const char* at = find_packed(member);
  if (at) records::remove(value_, at, counted::size_of(member));
  return at != nullptr;
}

std::size_t Set::add_all(Members members) {
  if (members.size() > 1) {
    if (is_empty()) {
      const bool starts_sorted =
          members.size() <= limits_.set_max_intset_entries && parse_integer(members[0]);
      if (!starts_sorted && pack(members)) return members.size();
      value_.set_variant(starts_sorted);
    }
    expect(members.size());
  }
  std::size_t added = 0;
  for (std::size_t index = 0; index < members.size(); ++index) {
    if (value_.is_object()) table().nodes().prefetch_ahead(members, index);
    added += add(members[index]) ? 1 : 0;
  }
  return added;
}

bool Set::pack(Members members) {
  std::size_t total = 0;
  for (const std::string_view member : members) {
    if (!fits_packed(members.size(), member.size())) return false;
    total += counted::size_of(member);
  }
  if (members.empty() || records::has_repeats(members, 1)) return false;
  char* out = records::append(value_, total, members.size());
  for (const std::string_view member : members) out = counted::write(out, member);
  value_.set_variant(false);
  return true;
}

void Set::expect(std::size_t count) {
  if (value_.is_object()) return;
  if (value_.variant() ? count > limits_.set_max_intset_entries : !fits_packed(count, 0)) become_table();
}

std::string Set::pop(Random& random) {
  std::string picked;
  draw(Sample(1), random, [&](std::string_view member) {
    picked = member;
    return true;
  });
  erase(picked);
  return picked;
}

void Set::become_table() {
  auto table = std::make_unique<MemberTable>();
  for_each([&](std::string_view member) { table->add(member); });
  value_.assign(std::move(table));
  value_.set_variant(false);
}

bool Set::prefetch(const Value& value, std::string_view member, int round) {
  if (value.type() != type || !value.is_object()) return false;
  if (round > 0) return value.object<MemberTable>().nodes().prefetch(member, round - 1);
  aerie::prefetch(value.entry().object(), sizeof(MemberTable));
  return true;
}

}  // namespace aerie::store
