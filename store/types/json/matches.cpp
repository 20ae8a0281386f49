#include "store/types/json/matches.h"

#include <algorithm>
#include <compare>
#include <optional>

#include "store/types/json/containers.h"
#include "store/types/json/patterns.h"

namespace aerie::store::json {
namespace {

// Counting from the end if negative. As in RedisJSON, what is before the start means the start.
std::size_t resolve(std::int64_t index, std::size_t length) {
  return static_cast<std::size_t>(
      index >= 0 ? index : std::max<std::int64_t>(index + static_cast<std::int64_t>(length), 0));
}

// Only scalars of one kind have an order.
std::partial_ordering order_of(Ref left, Ref right) {
  if (left.kind() != right.kind() || left.is_container()) return std::partial_ordering::unordered;
  if (left.is(Kind::number)) return compare(left.number(), right.number());
  if (left.is(Kind::string)) return left.text() <=> right.text();
  return left.tag() <=> right.tag();
}

}  // namespace

// Decides conditions. It is shared by a search and those that its filters start.
class Matches::Filter {
 public:
  Filter(Ref root, Budget& budget) : root_(root), budget_(budget) {}

  Budget& budget() const { return budget_; }
  bool holds(const Condition& condition, Ref current);

 private:
  void evaluate(const Operand& operand, Ref current, Matches& values);
  bool holds_for_any(Condition::Form form, const Matches& left, const Matches& right);
  bool holds_for(Condition::Form form, Ref left, Ref right);

  Ref root_;
  Budget& budget_;
  std::unique_ptr<Patterns> patterns_;
};

class Matches::Search {
 public:
  Search(Matches& found, Filter& filter, Purpose purpose)
      : found_(found), filter_(filter), budget_(filter.budget()), purpose_(purpose) {}

  void visit(Ref value, Steps steps) {
    budget_.spend(Budget::per_value);
    if (steps.empty()) return add(value);
    if (!value.is_container()) return;
    const Step& step = steps.front();
    const Steps rest = steps.subspan(1);
    switch (step.form) {
      case Step::Form::name: return visit_member(value, step.name, rest);
      case Step::Form::index: return visit_element(value, step.index, rest);
      case Step::Form::wildcard: return visit_children(value, nullptr, rest);
      case Step::Form::filter: return visit_children(value, &step.bracket->filter, rest);
      case Step::Form::slice: return visit_slice(value, *step.bracket, rest);
      case Step::Form::descendants: visit(value, rest); return visit_children(value, nullptr, steps);
      case Step::Form::names:
        for (const std::string& name : step.bracket->names) visit_member(value, name, rest);
        return;
      case Step::Form::indexes:
        for (const std::int64_t index : step.bracket->indexes) visit_element(value, index, rest);
        return;
    }
  }

 private:
  void add(Ref value) {
    if (budget_.is_limited() && (found_.size() == max_matches || found_.locations_.size() > 8 * max_matches))
      throw Refusal("ERR the path has too many matches");
    found_.matches_.push_back({value, static_cast<std::uint32_t>(found_.locations_.size()),
                               static_cast<std::uint32_t>(location_.size())});
    if (purpose_ == Purpose::read) return;
    budget_.spend(Budget::per_value * location_.size());
    for (const std::uint32_t slot : location_) found_.locations_.push_back(slot);
  }
  void enter(std::size_t slot, Ref child, Steps steps) {
    location_.push_back(static_cast<std::uint32_t>(slot));
    visit(child, steps);
    location_.pop_back();
  }
  void pay_for_seek(Ref container) { budget_.spend(1 + std::min(container.length(), max_packed_length)); }

  void visit_member(Ref value, std::string_view name, Steps rest) {
    pay_for_seek(value);
    if (!value.is(Kind::object)) return;
    budget_.spend(name.size());
    if (const std::optional<Member> member = find_member(value, name))
      enter(member->slot, member->value, rest);
  }
  void visit_element(Ref value, std::int64_t index, Steps rest) {
    pay_for_seek(value);
    const std::size_t slot = resolve(index, value.length());
    if (value.is(Kind::array) && slot < value.length()) enter(slot, slot_at(value, slot), rest);
  }
  void visit_slice(Ref value, const Bracket& slice, Steps rest) {
    const std::size_t start = resolve(slice.start, value.length());
    const std::size_t end = std::min(resolve(slice.end, value.length()), value.length());
    if (!value.is(Kind::array) || start >= end) return;
    pay_for_seek(value);
    const auto stride = static_cast<std::size_t>(slice.stride);
    Slots slots(value, start);
    for (std::size_t slot = start; slot < end; slot += stride) {
      budget_.spend(std::min(slot - slots.position(), max_packed_length));
      if (slot - slots.position() > max_packed_length) slots = Slots(value, slot);
      while (slots.position() < slot) slots.next();
      enter(slot, slots.next(), rest);
    }
  }
  void visit_children(Ref value, const Condition* condition, Steps rest) {
    const bool has_names = value.is(Kind::object);
    for (Slots slots(value); !slots.done();) {
      if (has_names) slots.next();
      const std::size_t slot = slots.position();
      const Ref child = slots.next();
      if (!condition || filter_.holds(*condition, child)) enter(slot, child, rest);
    }
  }

  Matches& found_;
  Filter& filter_;
  Budget& budget_;
  Purpose purpose_;
  SmallVector<std::uint32_t, 16> location_;
};

bool Matches::Filter::holds(const Condition& condition, Ref current) {
  using enum Condition::Form;
  const auto part_holds = [&](const Condition& part) { return holds(part, current); };
  if (condition.form == any_of) return std::ranges::any_of(condition.parts, part_holds);
  if (condition.form == all_of) return std::ranges::all_of(condition.parts, part_holds);
  Matches left;
  evaluate(condition.left, current, left);
  if (condition.form == exists) return !left.empty();
  // RedisJSON matches only what is in the document.
  if (condition.form == matches && condition.left.form == Operand::Form::literal) return false;
  Matches right;
  evaluate(condition.right, current, right);
  if (condition.form == not_equal) return !holds_for_any(equal, left, right);
  return holds_for_any(condition.form, left, right);
}

void Matches::Filter::evaluate(const Operand& operand, Ref current, Matches& values) {
  Ref start = operand.form == Operand::Form::from_root ? root_ : current;
  if (operand.form == Operand::Form::literal) start = operand.literal.ref();
  Search(values, *this, Purpose::read).visit(start, operand.steps);
}

bool Matches::Filter::holds_for_any(Condition::Form form, const Matches& left, const Matches& right) {
  for (const Match& one : left) {
    for (const Match& other : right) {
      if (holds_for(form, one.value, other.value)) return true;
    }
  }
  return false;
}

bool Matches::Filter::holds_for(Condition::Form form, Ref left, Ref right) {
  using enum Condition::Form;
  const std::size_t size = std::min(left.memory(), right.memory());
  budget_.spend(Budget::per_value + (left.is_container() ? size * Budget::per_value : size / 8));
  switch (form) {
    case equal: return left.is_container() ? are_equal(left, right) : std::is_eq(order_of(left, right));
    case less: return std::is_lt(order_of(left, right));
    case less_or_equal: return std::is_lteq(order_of(left, right));
    case greater: return std::is_gt(order_of(left, right));
    case greater_or_equal: return std::is_gteq(order_of(left, right));
    default:
      if (!left.is(Kind::string) || !right.is(Kind::string)) return false;
      if (!patterns_) patterns_ = std::make_unique<Patterns>();
      return patterns_->matches(left.text(), right.text(), budget_);
  }
}

Matches::Matches(Ref root, Steps steps, Budget& budget, Purpose purpose) {
  Filter filter(root, budget);
  Search(*this, filter, purpose).visit(root, steps);
}

void Matches::put_inner_first() {
  std::sort(matches_.begin(), matches_.end(), [](const Match& a, const Match& b) {
    return a.depth != b.depth ? a.depth > b.depth : a.location_start < b.location_start;
  });
}

void Matches::keep_outermost() {
  if (size() < 2) return;
  std::sort(matches_.begin(), matches_.end(), [&](const Match& a, const Match& b) {
    return std::ranges::lexicographical_compare(location_of(a), location_of(b));
  });
  std::size_t kept = 1;
  for (std::size_t next = 1; next < size(); ++next) {
    const Location outer = location_of(matches_[kept - 1]);
    const Location inner = location_of(matches_[next]);
    if (inner.size() < outer.size() || !std::equal(outer.begin(), outer.end(), inner.begin()))
      matches_[kept++] = matches_[next];
  }
  matches_.truncate(kept);
  std::reverse(matches_.begin(), matches_.end());
}

}  // namespace aerie::store::json
