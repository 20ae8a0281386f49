#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string_view>

#include "server/commands/json/common.h"
#include "store/types/json/events.h"

namespace aerie {

// Fails if the revision, with that much more, would be beyond the limit on a document's size.
void require_room(const json::Revision& revision, std::size_t growth, const json::Budget& budget);

// A write to the matches of a path, in a key that must exist. Nothing shows until commit().
class Update {
 public:
  Update(Call& call, std::string_view key, std::string_view path);

  bool is_legacy() const { return found_.path.is_legacy(); }
  json::Budget& budget() { return found_.budget; }
  // Their values stay as they were until commit().
  json::Matches& matches() { return found_.matches; }
  std::size_t count_of(json::Kind kind) const;
  // The match that a legacy path's reply is about: the last of this kind. It fails if there is none.
  std::size_t last_of(json::Kind kind, std::string_view error) const;

  // Refuses early what would make the document too big.
  void expect_growth(std::size_t bytes);
  // Calls apply(the match's index, its value) for each match of this kind, inner ones first.
  void change_each(json::Kind kind, const std::function<void(std::size_t, json::Fragment&)>& apply);
  void change(const json::Match& match, const json::Change& apply);
  // The quick way, instead of the above, to give the only match a scalar. False if it cannot be taken.
  bool try_overwrite(json::Ref value);
  // It does nothing if nothing was changed.
  void commit(Event event);

  // Calls reply_one(the match's index) for each match of this kind, or for a legacy path's last.
  template <class ReplyOne>
  void reply_each(json::Kind kind, std::string_view legacy_error, ReplyOne reply_one) {
    if (is_legacy()) return reply_one(last_of(kind, legacy_error));
    reply_.array(matches().size());
    for (std::size_t index = 0; index < matches().size(); ++index) {
      if (matches()[index].value.is(kind)) {
        reply_one(index);
      } else {
        reply_.null();
      }
    }
  }
  // Calls std::size_t apply(Fragment&) as change_each() does, replies with the results, and commits.
  void change_and_reply_lengths(json::Kind kind, std::string_view legacy_error, Event event,
                                const std::function<std::size_t(json::Fragment&)>& apply);

 private:
  json::Revision& revision();

  ReplyWriter& reply_;
  KeyWriter key_;
  json::Document& document_;
  Selection found_;
  std::optional<json::Revision> revision_;
  bool has_changed_ = false;
};

}  // namespace aerie
