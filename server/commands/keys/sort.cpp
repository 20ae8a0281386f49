#include "server/commands/keys/sort.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory_resource>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "server/commands/common/handler.h"
#include "store/types/hash/hash.h"
#include "store/types/list/events.h"
#include "store/types/list/list.h"
#include "store/types/set/set.h"
#include "store/types/string/string.h"
#include "store/types/zset/sorted_set.h"

namespace aerie {
namespace {

using store::Type;
using Text = std::optional<std::string_view>;

struct Options {
  std::string_view key;
  Text by;
  std::vector<std::string_view> gets;
  Text destination;
  std::int64_t offset = 0;
  std::int64_t count = -1;
  bool is_descending = false;
  bool is_alphabetic = false;
  // BY a pattern with no star, which is the same key for all.
  bool keeps_order = false;
};

Options read_options(Call& call, const MayReadEveryKey& may_read_every_key) {
  ArgumentReader& args = call.args;
  const auto require_access = [&](const std::string& option, std::string_view pattern) {
    if (call.settings().cluster_enabled && pattern != "#" &&
        slot_of_pattern(pattern) != slot_of(args.all()[1]))
      fail("ERR " + option +
           " option of SORT denied in Cluster mode when keys formed by the pattern may be in different "
           "slots.");
    if (!may_read_every_key({call.session, call.command, args.all()}))
      fail("ERR " + option + " option of SORT denied due to insufficient ACL permissions.");
  };
  Options options{.key = args.next()};
  while (!args.done()) {
    if (args.accept("ASC")) {
      options.is_descending = false;
    } else if (args.accept("DESC")) {
      options.is_descending = true;
    } else if (args.accept("ALPHA")) {
      options.is_alphabetic = true;
    } else if (args.accept("LIMIT", 2)) {
      options.offset = args.next_integer();
      options.count = args.next_integer();
    } else if (call.command.is(CommandFlag::write) && args.accept("STORE", 1)) {
      options.destination = args.next();
    } else if (args.accept("BY", 1)) {
      options.by = args.next();
      const bool has_star = excerpt(*options.by).find('*') != std::string_view::npos;
      if (has_star) require_access("BY", *options.by);
      options.keeps_order |= !has_star;
    } else if (args.accept("GET", 1)) {
      require_access("GET", args.peek());
      options.gets.push_back(args.next());
    } else {
      fail(errors::syntax);
    }
  }
  return options;
}

// One run of the command. It works on copies of the elements, each followed by a zero byte for strcoll().
class Sorter {
 public:
  Sorter(Call& call, Options options) : call_(call), options_(std::move(options)) {}

  void run() {
    load();
    if (!options_.keeps_order) sort();
    if (options_.destination) {
      store_list();
    } else {
      reply();
    }
  }

 private:
  struct Element {
    std::string_view text;
    // What ALPHA compares. It has no address if BY found nothing.
    std::string_view weight;
    double score = 0;
    std::size_t position = 0;
  };

  std::string_view keep(std::string_view text) {
    auto* copy = static_cast<char*>(texts_.allocate(text.size() + 1, 1));
    copy_bytes(copy, text);
    copy[text.size()] = '\0';
    return {copy, text.size()};
  }

  void apply_limit(std::size_t size) {
    first_ = std::min(static_cast<std::size_t>(std::max<std::int64_t>(options_.offset, 0)), size);
    count_ = std::min(options_.count < 0 ? size : static_cast<std::size_t>(options_.count), size - first_);
  }

  void load() {
    const KeyReader source = call_.read(options_.key);
    if (!source) return;
    const auto add = [&](std::string_view text) {
      elements_.push_back({.text = keep(text), .position = elements_.size()});
    };
    if (source.type() == Type::list) {
      const auto list = source.as<store::List>();
      load_in_order(list.size(),
                    [&](std::size_t first, std::size_t count) { list.for_each(first, count, add); });
    } else if (source.type() == Type::zset) {
      const auto set = source.as<store::SortedSet>();
      load_in_order(set.size(), [&](std::size_t first, std::size_t count) {
        set.for_each({first, count}, false, [&](const store::Scored& item) { add(item.member); });
      });
    } else {
      source.require(Type::set);
      source.as<store::Set>().for_each(add);
      apply_limit(elements_.size());
      // A set has no order of its own, and what is stored or seen by a script must be the same everywhere.
      if (options_.keeps_order && (options_.destination || call_.session.origin == Session::Origin::script)) {
        options_.keeps_order = false;
        options_.is_alphabetic = true;
        options_.by.reset();
      }
    }
  }

  // Where the source's own order is kept, only the part that LIMIT asks for is read.
  template <class Read>
  void load_in_order(std::size_t size, Read read) {
    apply_limit(size);
    if (!options_.keeps_order) return read(0, size);
    read(options_.is_descending ? size - first_ - count_ : first_, count_);
    if (options_.is_descending) std::ranges::reverse(elements_);
    first_ = 0;
  }

  // `#` is the element itself. Otherwise the element takes the place of the first star, which gives a
  // string's key, or with `->field` after it a hash's. The view lasts until the next look-up.
  Text look_up(std::string_view pattern, std::string_view element) {
    if (excerpt(pattern) == "#") return element;
    const std::size_t star = excerpt(pattern).find('*');
    if (star == std::string_view::npos) return std::nullopt;
    std::string_view suffix = pattern.substr(star + 1);
    Text field;
    if (const std::size_t arrow = excerpt(suffix).find("->");
        arrow != std::string_view::npos && arrow + 2 < excerpt(suffix).size()) {
      field = suffix.substr(arrow + 2);
      suffix = suffix.substr(0, arrow);
    }
    key_.assign(pattern.substr(0, star)).append(element).append(suffix);
    const KeyReader key = call_.read(key_);
    if (!key || key.type() != (field ? Type::hash : Type::string)) return std::nullopt;
    has_met_expiring_fields_ |= key.value().entry().has_expiring_fields();
    return field ? key.as<store::Hash>().get(*field, buffer_) : key.as<store::String>().text(buffer_);
  }

  void weigh(Element& element) {
    const Text weight = options_.by ? look_up(*options_.by, element.text) : element.text;
    if (!weight) return;
    if (options_.is_alphabetic) {
      element.weight = options_.by ? keep(*weight) : element.text;
    } else {
      element.score = to_double(*weight, "ERR One or more scores can't be converted into double");
    }
  }

  int compare(const Element& a, const Element& b) const {
    if (!options_.is_alphabetic)
      return a.score == b.score ? a.text.compare(b.text) : a.score < b.score ? -1 : 1;
    if (!a.weight.data() || !b.weight.data())
      return (a.weight.data() != nullptr) - (b.weight.data() != nullptr);
    // What is stored must not depend on the locale.
    return options_.destination ? a.weight.compare(b.weight) : std::strcoll(a.weight.data(), b.weight.data());
  }

  void sort() {
    for (Element& element : elements_) weigh(element);
    const auto precedes = [&](const Element& a, const Element& b) {
      const int order = compare(a, b);
      return order == 0 ? a.position < b.position : (order > 0) == options_.is_descending;
    };
    // Only the part that LIMIT asks for is put in order.
    const auto first = elements_.begin() + static_cast<std::ptrdiff_t>(first_);
    const auto last = first + static_cast<std::ptrdiff_t>(count_);
    std::nth_element(elements_.begin(), last, elements_.end(), precedes);
    if (first_ > 0) std::nth_element(elements_.begin(), first, last, precedes);
    std::sort(first, last, precedes);
  }

  // Calls emit(Text) for each part of the result, while it returns true.
  template <class Emit>
  void produce(Emit emit) {
    if (options_.gets.empty()) options_.gets.emplace_back("#");
    for (const Element& element : std::span(elements_).subspan(first_, count_)) {
      for (const std::string_view pattern : options_.gets) {
        if (!emit(look_up(pattern, element.text))) return;
      }
    }
  }

  void reply() {
    call_.reply.array(count_ * std::max<std::size_t>(options_.gets.size(), 1));
    produce([&](Text text) {
      call_.reply.bulk_or_null(text);
      return !call_.reply.abandoned();
    });
  }

  void store_list() {
    auto result = call_.draft<store::List>();
    produce([&](Text text) {
      result->push(store::End::back, text.value_or(""));
      return true;
    });
    const std::size_t size = result->size();
    KeyWriter destination = call_.write(*options_.destination);
    destination.store_result(result.finish(), events::sortstore);
    if (size > 1) call_.changed(static_cast<std::int64_t>(size - 1));
    if (size > 0 && may_differ_elsewhere() && call_.is_propagating())
      propagate_result(destination.as<store::List>());
    call_.reply.integer(static_cast<std::int64_t>(size));
  }

  // Nothing settles the order of equal weights under BY with ALPHA. And a replica sees the fields that have
  // expired here and are not yet removed.
  bool may_differ_elsewhere() const {
    return (options_.is_alphabetic && options_.by && !options_.keeps_order) || has_met_expiring_fields_;
  }

  void propagate_result(const store::List& list) {
    constexpr std::size_t batch = 1024;
    call_.propagate({"DEL", *options_.destination});
    for (std::size_t first = 0; first < list.size(); first += batch) {
      std::vector<std::string_view> items;
      list.for_each(first, std::min(batch, list.size() - first),
                    [&](std::string_view item) { items.push_back(keep(item)); });
      call_.propagate({"RPUSH", *options_.destination}, items);
    }
  }

  Call& call_;
  Options options_;
  std::pmr::monotonic_buffer_resource texts_;
  std::vector<Element> elements_;
  // The part of `elements_` that makes the result.
  std::size_t first_ = 0;
  std::size_t count_ = 0;
  bool has_met_expiring_fields_ = false;
  std::string key_;
  store::TextBuffer buffer_;
};

std::vector<KeyPosition> find_source(Arguments /*words*/) { return {{1, KeyUse::ro_access}}; }

std::vector<KeyPosition> find_source_and_destination(Arguments words) {
  std::vector<KeyPosition> keys = find_source(words);
  for (ArgumentReader args(words, 2); !args.done(); args.next()) {
    if (args.accept("STORE", 1)) {
      keys.resize(1);
      keys.push_back({args.position(), KeyUse::ow_update});
    } else if (!args.accept("BY", 1)) {
      args.accept("GET", 1);
    }
  }
  return keys;
}

}  // namespace

void add_sort_commands(CommandTable& table, const MayReadEveryKey& may_read_every_key) {
  using enum CommandFlag;
  using enum KeyUse;
  const auto sort = [may_read_every_key](Call& call) {
    Sorter(call, read_options(call, may_read_every_key)).run();
  };
  table.add(
      Group::generic, AclCategory::set | AclCategory::sortedset | AclCategory::list | AclCategory::dangerous,
      {
          {.name = "sort",
           .run = sort,
           .arity = -2,
           .flags = write | denyoom,
           .keys = {first_key(ro_access), unknown_keys(ro_access), unknown_keys(ow_update)},
           .syntax = "key [BY pattern] [LIMIT offset count] [GET pattern [GET pattern ...]] [ASC | DESC] "
                     "[ALPHA] [STORE destination]",
           .summary = "Sorts a list, a set or a sorted set, and returns or stores the result.",
           .find_keys = find_source_and_destination},
          {.name = "sort_ro",
           .run = sort,
           .arity = -2,
           .flags = readonly,
           .keys = {first_key(ro_access), unknown_keys(ro_access)},
           .syntax =
               "key [BY pattern] [LIMIT offset count] [GET pattern [GET pattern ...]] [ASC | DESC] [ALPHA]",
           .summary = "As SORT, but never stores.",
           .find_keys = find_source},
      });
}

}  // namespace aerie
