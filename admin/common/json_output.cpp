#include <nlohmann/json.hpp>

#include "admin/common/output.h"

namespace aerie::admin {
namespace {

using Json = nlohmann::ordered_json;

struct CellJson {
  Json operator()(const std::string& text) const { return text; }
  Json operator()(const KeyName& key) const { return shown_key(key.bytes); }
  Json operator()(std::uint64_t number) const { return number; }
  Json operator()(Size size) const { return size.bytes; }
  Json operator()(UnixTime time) const { return iso_8601(time); }
};

Json json_of(const Table& table) {
  Json rows = Json::array();
  for (const std::vector<Cell>& cells : table.rows) {
    Json row = Json::object();
    for (std::size_t i = 0; i < cells.size(); ++i) row[table.columns[i]] = std::visit(CellJson(), cells[i]);
    rows.push_back(std::move(row));
  }
  return rows;
}

Json json_of(const Finding& finding) {
  Json json;
  json["severity"] = name_of(finding.severity);
  json["topic"] = finding.topic;
  json["message"] = finding.message;
  if (finding.place) {
    json["file"] = finding.place->file;
    json["offset"] = finding.place->offset;
  }
  return json;
}

std::string document(std::string_view status, const Report& report) {
  Json json;
  json["status"] = status;
  json["summary"] = report.summary;
  for (const auto& [name, value] : report.facts) json[name] = std::visit(CellJson(), value);
  for (const Table& table : report.tables) json[table.name] = json_of(table);
  json["findings"] = Json::array();
  for (const Finding& finding : report.findings) json["findings"].push_back(json_of(finding));
  // Paths and messages need not be UTF-8.
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace

std::string as_json(const Report& report) {
  if (report.is_fine()) return document("ok", report);
  return document(report.count(Severity::problem) > 0 ? "problems" : "incomplete", report);
}

std::string failure_as_json(std::string_view cause) {
  return document("error", {.summary = std::string(cause)});
}

}  // namespace aerie::admin
