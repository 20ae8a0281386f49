#include "server/commands/json/assignment.h"

#include <algorithm>
#include <utility>

#include "server/commands/json/update.h"

namespace aerie {

bool Assignment::apply(json::Revision& revision, json::Budget& budget) {
  const std::size_t memory_before = revision.memory();
  budget.allow_for(value.ref().memory());
  json::Matches matches(revision.root(), path.steps(), budget, json::Matches::Purpose::write);
  bool has_changed = false;
  if (!matches.empty() && mode != Mode::set_if_missing) {
    has_changed = replace(revision, matches, budget);
  } else if (mode != Mode::set_if_present) {
    if (!path.is_static()) fail("Err wrong static path");
    has_changed = matches.empty() && add(revision, budget);
  }
  if (revision.memory() > memory_before) require_room(revision, 0, budget);
  return has_changed;
}

bool Assignment::replace(json::Revision& revision, json::Matches& matches, json::Budget& budget) {
  if (path.is_root() && mode != Mode::merge) {
    revision.replace_root(std::move(value.fragment));
    return true;
  }
  if (mode == Mode::merge) {
    budget.spend(matches.size() * value.ref().memory() * json::Budget::per_value);
    matches.put_inner_first();
  } else {
    matches.keep_outermost();
  }
  std::size_t growth = 0;
  for (const json::Match& match : matches) {
    if (match.depth + value.depth > json::max_depth) return false;
    growth += value.ref().memory() - std::min(value.ref().memory(), match.value.memory());
  }
  if (growth > 0) require_room(revision, growth, budget);
  for (const json::Match& match : matches) {
    const bool is_last = &match + 1 == matches.end();
    revision.change(matches.location_of(match), [this, is_last](json::Fragment& old) {
      if (mode == Mode::merge) return json::merge(old, value.ref());
      old = is_last ? json::Fragment(std::move(value.fragment)) : json::Fragment::copy(value.ref());
    });
  }
  return true;
}

// Only an object's member can be new, and only as the last step.
bool Assignment::add(json::Revision& revision, json::Budget& budget) {
  const json::Steps steps = path.steps();
  if (steps.back().form == json::Step::Form::index) fail("ERR array index out of range");
  const json::Matches parent(revision.root(), steps.first(steps.size() - 1), budget,
                             json::Matches::Purpose::write);
  if (parent.empty() || !parent[0].value.is(json::Kind::object) ||
      steps.size() + value.depth > json::max_depth)
    return false;
  revision.change(parent.location_of(parent[0]), [&](json::Fragment& object) {
    json::add_member(object, json::Fragment::name(steps.back().name), std::move(value.fragment));
  });
  return true;
}

}  // namespace aerie
