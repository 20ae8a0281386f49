#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "server/engine/call.h"
#include "store/types/hash/hash.h"

// What the files of hash commands share.
namespace aerie {

void remove_expired_fields(const Call& call, Write<store::Hash>& hash, Arguments words, std::size_t step);

// A hash in which the command may change the fields words[0], words[step], words[2 * step]... and no others.
inline Write<store::Hash> write_fields(Call& call, std::string_view key, Arguments words,
                                       std::size_t step = 1) {
  auto hash = call.write<store::Hash>(key);
  if (hash && hash.value().variant() && hash.has_expired_fields())
    remove_expired_fields(call, hash, words, step);
  return hash;
}

// The fields to which a command has done one thing. Their names are kept only if they will be announced or
// propagated.
class ChangedFields {
 public:
  explicit ChangedFields(const Call& call)
      : keeps_names_(call.is_propagating() || !call.dataset().observers.empty()) {}
  // Those of a list of names and values.
  ChangedFields(const Call& call, Arguments pairs) : ChangedFields(call) {
    for (std::size_t index = 0; index < pairs.size(); index += 2) add(pairs[index]);
  }

  void add(std::string_view name) {
    ++count_;
    if (keeps_names_) names_.push_back(name);
  }
  std::int64_t count() const { return count_; }
  Arguments names() const { return names_; }

  // Returns whether there were any.
  bool announce(KeyWriter& hash, Event event) const {
    if (count_ == 0) return false;
    if (keeps_names_) {
      hash.changed(event, names());
    } else {
      hash.changed(event, count_);
    }
    return true;
  }

 private:
  bool keeps_names_;
  std::int64_t count_ = 0;
  std::vector<std::string_view> names_;
};

// As commands that servers without field expiry also know, unless the field expires.
void propagate_field(Call& call, std::string_view key, const store::Field& field);

}  // namespace aerie
