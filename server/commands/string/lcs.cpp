#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "server/commands/common/handler.h"
#include "server/commands/string/family.h"
#include "store/types/string/string.h"

namespace aerie {
namespace {

using store::String;

// The usual table of the common lengths of all prefixes. Along a row they grow by one or not at all, so a
// cell is a bit, and one addition works out 64 of them (Hyyrö's bit-parallel recurrence).
class LengthTable {
 public:
  LengthTable(std::string_view a, std::string_view b) : rows_(a.size()) {
    flat_cells_.reserve(rows_ * ((b.size() + word_bits - 1) / word_bits));
    std::vector<std::uint8_t> carries(rows_);
    std::array<std::uint64_t, 256> places{};
    for (std::size_t start = 0; start < b.size(); start += word_bits) {
      const std::string_view columns = b.substr(start, word_bits);
      for (std::size_t at = 0; at < columns.size(); ++at) {
        places[static_cast<std::uint8_t>(columns[at])] |= std::uint64_t{1} << at;
      }
      std::uint64_t flat = ~std::uint64_t{0};
      for (std::size_t row = 0; row < rows_; ++row) {
        const std::uint64_t matches = places[static_cast<std::uint8_t>(a[row])];
        const __uint128_t sum = __uint128_t{flat} + (flat & matches) + carries[row];
        carries[row] = static_cast<std::uint8_t>(sum >> word_bits);
        flat = static_cast<std::uint64_t>(sum) | (flat & ~matches);
        flat_cells_.push_back(flat);
      }
      for (const char byte : columns) places[static_cast<std::uint8_t>(byte)] = 0;
    }
  }

  // Whether a[0..row] has more in common with b[0..column] than it has without b[column].
  bool needs(std::size_t row, std::size_t column) const {
    return (flat_cells_[column / word_bits * rows_ + row] >> column % word_bits & 1) == 0;
  }

 private:
  static constexpr std::size_t word_bits = 64;

  std::size_t rows_;
  std::vector<std::uint64_t> flat_cells_;
};

struct Match {
  std::size_t in_a;
  std::size_t in_b;
  std::size_t length;
};

// The unbroken pieces of the subsequence that Redis picks, last first.
std::vector<Match> find_matches(std::string_view a, std::string_view b) {
  const LengthTable table(a, b);
  std::vector<Match> matches;
  std::size_t in_a = a.size();
  std::size_t in_b = b.size();
  while (in_a > 0 && in_b > 0) {
    std::size_t length = 0;
    for (; in_a > 0 && in_b > 0 && a[in_a - 1] == b[in_b - 1]; --in_a, --in_b) ++length;
    if (length > 0) {
      matches.push_back({in_a, in_b, length});
    } else {
      --(table.needs(in_a - 1, in_b - 1) ? in_a : in_b);
    }
  }
  return matches;
}

struct LcsOptions {
  explicit LcsOptions(ArgumentReader& args) {
    while (!args.done()) {
      if (args.accept("len")) {
        gives_length = true;
      } else if (args.accept("idx")) {
        gives_places = true;
      } else if (args.accept("withmatchlen")) {
        gives_match_lengths = true;
      } else if (args.accept("minmatchlen", 1)) {
        shortest_match = static_cast<std::size_t>(std::max<std::int64_t>(args.next_integer(), 0));
      } else {
        fail(errors::syntax);
      }
    }
    if (gives_length && gives_places)
      fail("ERR If you want both the length and indexes, please just use IDX.");
  }

  bool gives_length = false;
  bool gives_places = false;
  bool gives_match_lengths = false;
  std::size_t shortest_match = 0;
};

void reply_with_places(ReplyWriter& reply, std::vector<Match> matches, const LcsOptions& options) {
  std::erase_if(matches, [&](const Match& match) { return match.length < options.shortest_match; });
  reply.array(matches.size());
  for (const Match& match : matches) {
    reply.array(options.gives_match_lengths ? 3 : 2);
    for (const std::size_t first : {match.in_a, match.in_b}) {
      reply.array(2);
      reply.integer(static_cast<std::int64_t>(first));
      reply.integer(static_cast<std::int64_t>(first + match.length - 1));
    }
    if (options.gives_match_lengths) reply.integer(static_cast<std::int64_t>(match.length));
  }
}

std::string_view text_of(const KeyReader& key, store::TextBuffer& buffer) {
  if (!key) return "";
  if (key.type() != String::type) fail("ERR The specified keys must contain string values");
  return key.as<String>().text(buffer);
}

void lcs(Call& call) {
  const auto first = call.read(call.args.next());
  const auto second = call.read(call.args.next());
  std::array<store::TextBuffer, 2> buffers;
  const std::string_view a = text_of(first, buffers[0]);
  const std::string_view b = text_of(second, buffers[1]);
  const LcsOptions options(call.args);
  // The limit is Redis's, whose cells take four bytes. Here it mostly bounds the time.
  if (__uint128_t{a.size() + 1} * (b.size() + 1) * 4 > call.settings().proto_max_bulk_len) {
    fail("ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len");
  }

  const std::vector<Match> matches = find_matches(a, b);
  std::string common;
  for (auto match = matches.rbegin(); match != matches.rend(); ++match)
    common += a.substr(match->in_a, match->length);
  if (options.gives_places) {
    call.reply.map(2);
    call.reply.bulk("matches");
    reply_with_places(call.reply, matches, options);
    call.reply.bulk("len");
  }
  if (options.gives_length || options.gives_places) {
    call.reply.integer(std::ssize(common));
  } else {
    call.reply.bulk(common);
  }
}

}  // namespace

void add_lcs_command(CommandTable& table) {
  table.add(Group::string, AclCategory::string,
            {
                {.name = "lcs",
                 .run = lcs,
                 .arity = -3,
                 .flags = CommandFlag::readonly,
                 .keys = {keys_from(1, KeyUse::ro_access, 1)},
                 .syntax = "key1 key2 [LEN] [IDX] [MINMATCHLEN min-match-len] [WITHMATCHLEN]",
                 .summary = "Finds the longest common subsequence of two strings."},
            });
}

}  // namespace aerie
