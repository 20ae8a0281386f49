#include "server/commands/json/update.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace aerie {
namespace {

json::Document& existing_document(KeyWriter& key) {
  json::Document* document = document_of(key);
  if (!document) fail(errors::json::no_key);
  return *document;
}

}  // namespace

void require_room(const json::Revision& revision, std::size_t growth, const json::Budget& budget) {
  if (budget.is_limited() && revision.memory() + growth > json::max_document_size)
    fail("ERR the document would be larger than 512 MB");
}

Update::Update(Call& call, std::string_view key, std::string_view path)
    : reply_(call.reply),
      key_(call.write(key)),
      document_(existing_document(key_)),
      found_(call, document_, path, json::Matches::Purpose::write) {}

std::size_t Update::count_of(json::Kind kind) const {
  return static_cast<std::size_t>(
      std::count_if(found_.matches.begin(), found_.matches.end(),
                    [kind](const json::Match& match) { return match.value.is(kind); }));
}

std::size_t Update::last_of(json::Kind kind, std::string_view error) const {
  for (std::size_t index = found_.matches.size(); index-- > 0;) {
    if (found_.matches[index].value.is(kind)) return index;
  }
  fail(error);
}

json::Revision& Update::revision() { return revision_ ? *revision_ : revision_.emplace(document_); }

void Update::expect_growth(std::size_t bytes) { require_room(revision(), bytes, budget()); }

void Update::change(const json::Match& match, const json::Change& apply) {
  revision().change(matches().location_of(match), apply);
  has_changed_ = true;
}

void Update::change_each(json::Kind kind, const std::function<void(std::size_t, json::Fragment&)>& apply) {
  json::SmallVector<std::size_t, 4> order;
  for (std::size_t index = 0; index < matches().size(); ++index) {
    if (matches()[index].value.is(kind)) order.push_back(index);
  }
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return matches()[a].depth != matches()[b].depth ? matches()[a].depth > matches()[b].depth : a < b;
  });
  for (const std::size_t index : order)
    change(matches()[index], [&apply, index](json::Fragment& value) { apply(index, value); });
}

bool Update::try_overwrite(json::Ref value) {
  has_changed_ = document_.try_overwrite(matches()[0].value, value);
  return has_changed_;
}

void Update::commit(Event event) {
  if (!has_changed_) return;
  if (revision_) document_.commit(std::move(*revision_));
  key_.changed(event);
}

void Update::change_and_reply_lengths(json::Kind kind, std::string_view legacy_error, Event event,
                                      const std::function<std::size_t(json::Fragment&)>& apply) {
  std::vector<std::size_t> lengths(matches().size());
  change_each(kind, [&](std::size_t index, json::Fragment& value) { lengths[index] = apply(value); });
  reply_each(kind, legacy_error,
             [&](std::size_t index) { reply_.integer(static_cast<std::int64_t>(lengths[index])); });
  commit(event);
}

}  // namespace aerie
