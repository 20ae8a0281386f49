#include <fmt/core.h>

#include <algorithm>

#include "admin/common/output.h"
#include "base/hex.h"
#include "server/info/info.h"

namespace aerie::admin {
namespace {

std::string on_one_line(std::string_view text) {
  std::string line;
  for (const char byte : text) {
    const bool is_control = static_cast<unsigned char>(byte) < ' ' || byte == '\x7f';
    line += is_control ? "\\x" + to_hex(byte) : std::string(1, byte);
  }
  return line;
}

std::string label_of(std::string name) {
  std::ranges::replace(name, '_', ' ');
  return name;
}

struct CellText {
  std::string operator()(const std::string& text) const { return on_one_line(text); }
  std::string operator()(const KeyName& key) const { return shown_key(key.bytes); }
  std::string operator()(std::uint64_t number) const { return std::to_string(number); }
  std::string operator()(Size size) const { return human_bytes(size.bytes); }
  std::string operator()(UnixTime time) const { return iso_8601(time); }
};

bool is_number(const Cell& cell) {
  return std::holds_alternative<std::uint64_t>(cell) || std::holds_alternative<Size>(cell);
}

std::string text_of(const Table& table) {
  std::vector<std::vector<std::string>> lines(1);
  for (const std::string& column : table.columns) lines[0].push_back(label_of(column));
  for (const std::vector<Cell>& row : table.rows) {
    std::vector<std::string>& line = lines.emplace_back();
    for (const Cell& cell : row) line.push_back(std::visit(CellText(), cell));
  }
  std::vector<std::size_t> widths(table.columns.size());
  for (const auto& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
  }
  std::string text = label_of(table.name) + ":\n";
  for (const auto& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      const std::string padding(widths[i] - line[i].size(), ' ');
      const bool is_last = i + 1 == line.size();
      text += "  " + (is_number(table.rows[0][i]) ? padding + line[i] : line[i] + (is_last ? "" : padding));
    }
    text += '\n';
  }
  return text;
}

std::string text_of(const Finding& finding) {
  const std::string place =
      finding.place ? fmt::format("{}, offset {}: ", finding.place->file, finding.place->offset) : "";
  return fmt::format("{}: {}\n", name_of(finding.severity), on_one_line(place + finding.message));
}

}  // namespace

std::string as_text(const Report& report) {
  std::string text;
  for (const auto& [name, value] : report.facts)
    text += fmt::format("{}: {}\n", label_of(name), std::visit(CellText(), value));
  if (!text.empty()) text += '\n';
  for (const Table& table : report.tables) {
    if (!table.rows.empty()) text += text_of(table) + '\n';
  }
  // The worst come last, where the eye is when the program ends.
  for (const Severity severity :
       {Severity::note, Severity::warning, Severity::unchecked, Severity::problem}) {
    for (const Finding& finding : report.findings) {
      if (finding.severity == severity) text += text_of(finding);
    }
  }
  return text + on_one_line(report.summary) + '\n';
}

std::string failure_as_text(std::string_view cause) { return "aerie-admin: " + on_one_line(cause) + '\n'; }

}  // namespace aerie::admin
