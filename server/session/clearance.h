#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"
#include "server/command/command.h"

namespace aerie {

// The plainest of what an ACL user may do, in a form that is quick to check: some commands, on keys with some
// prefixes. It allows nothing that the user's rules do not. What it does not allow goes to the gate.
class Clearance {
 public:
  enum class Keys : bool { read, any_use };

  // For a command that has no keys, or only those from `first_key` to `last_key`.
  void allow(const Command& command, Keys use) {
    commands_.set(command.id);
    only_reading_.set(command.id, use == Keys::read);
  }
  // It passes over a long one, and all past the first few.
  void allow_prefix(std::string_view text, Keys use) {
    if (prefix_count_ == prefixes_.size() || text.size() > sizeof(Prefix::text)) return;
    Prefix& prefix = prefixes_[prefix_count_++];
    prefix.size = static_cast<std::uint8_t>(text.copy(prefix.text.data(), text.size()));
    prefix.use = use;
  }

  [[gnu::always_inline]] bool allows(const Command& command, Arguments arguments) const {
    if (!commands_[command.id]) return false;
    if (command.first_key == 0) return true;
    const auto size = static_cast<int>(arguments.size());
    const int last = command.last_key < 0 ? size + command.last_key : std::min(command.last_key, size - 1);
    for (int at = command.first_key; at <= last; at += command.key_step) {
      if (!allows_key(command, arguments[static_cast<std::size_t>(at)])) return false;
    }
    return true;
  }

 private:
  struct Prefix {
    std::uint8_t size;
    Keys use;
    std::array<char, 62> text;
  };

  [[gnu::always_inline]] bool allows_key(const Command& command, std::string_view key) const {
    for (std::size_t index = 0; index < prefix_count_; ++index) {
      const Prefix& prefix = prefixes_[index];
      if (key.size() >= prefix.size &&
          same_bytes({key.data(), prefix.size}, {prefix.text.data(), prefix.size}) &&
          (prefix.use == Keys::any_use || only_reading_[command.id]))
        return true;
    }
    return false;
  }

  std::size_t prefix_count_ = 0;
  std::array<Prefix, 8> prefixes_{};
  std::bitset<max_commands> commands_;
  std::bitset<max_commands> only_reading_;
};

}  // namespace aerie
