#include "store/types/json/command_writer.h"

#include <utility>

#include "store/types/json/printer.h"

namespace aerie::store::json {
namespace {

std::string text_of(Ref value) {
  Budget budget = Budget::unlimited();
  Printer printer(budget);
  printer.value(value);
  return std::string(printer.text());
}

}  // namespace

DocumentCommandWriter::DocumentCommandWriter(const Entry& entry, AppendCommand append)
    : CommandWriter(entry, append), view_(static_cast<Document&>(*entry.object())) {}

bool DocumentCommandWriter::write_commands() {
  if (!std::exchange(has_root_, true)) {
    add_command({"JSON.SET", key(), "$", std::string_view(begin(view_.root(), "$"))});
  } else if (Open& open = open_.back(); open.slots.done()) {
    open_.pop_back();
  } else if (open.kind == Kind::array) {
    write_elements();
  } else {
    const std::string path = open.path + step_for_name(open.slots.next().text());
    add_command(
        {"JSON.SET", key(), std::string_view(path), std::string_view(begin(open.slots.next(), path))});
  }
  return !open_.empty();
}

void DocumentCommandWriter::write_elements() {
  constexpr std::size_t max_count = 64;
  constexpr std::size_t max_size = std::size_t{8} * 1024;
  const std::string path = open_.back().path;
  Slots& slots = open_.back().slots;
  std::vector<std::string> texts;
  for (std::size_t size = 0; !slots.done() && texts.size() < max_count && size < max_size;) {
    const std::size_t index = slots.position();
    const Ref element = slots.next();
    if (element.is_link()) {
      texts.push_back(begin(element, path + '[' + std::to_string(index) + ']'));
      break;
    }
    size += texts.emplace_back(text_of(element)).size();
  }
  const std::vector<std::string_view> words(texts.begin(), texts.end());
  add_command({"JSON.ARRAPPEND", key(), std::string_view(path)}, words);
}

std::string DocumentCommandWriter::begin(Ref value, std::string path) {
  // Every command for the content would repeat it.
  constexpr std::size_t longest_path = 4096;
  if (!value.is_container() || !value.is_link() || path.size() > longest_path) return text_of(value);
  open_.push_back({value.kind(), Slots(value), std::move(path)});
  return value.is(Kind::array) ? "[]" : "{}";
}

}  // namespace aerie::store::json
