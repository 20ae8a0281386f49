#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "admin/top/questioner.h"

namespace aerie::admin::top {

inline Reply text(std::string value) { return {.text = std::move(value)}; }
inline Reply number(std::int64_t value) { return {.integer = value}; }
inline Reply error(std::string value) { return {.is_error = true, .text = std::move(value)}; }
inline Reply array(std::vector<Reply> elements) { return {.elements = std::move(elements)}; }
inline Reply fields(const std::vector<std::pair<std::string, Reply>>& pairs) {
  Reply reply;
  for (const auto& [name, value] : pairs) reply.elements.insert(reply.elements.end(), {text(name), value});
  return reply;
}

// Gives the reply whose key the request starts with, on a clock that the test moves.
struct FakeServer {
  std::ptrdiff_t count(const std::string& start) const {
    return std::ranges::count_if(requests, [&](const std::string& line) { return line.starts_with(start); });
  }
  Reply answer(const Client::Request& request) {
    std::string& line = requests.emplace_back();
    for (const std::string& word : request) line += (line.empty() ? "" : " ") + word;
    now += reply_time;
    for (const auto& [start, reply] : replies) {
      if (line.starts_with(start)) return reply;
    }
    return error("ERR unknown command");
  }

  std::map<std::string, Reply> replies;
  std::vector<std::string> requests;
  TimePoint now{std::chrono::hours(1)};
  TimePoint::duration reply_time{};
  Questioner questioner{[this](const Client::Request& request) { return answer(request); },
                        [this] { return now; }};
};

}  // namespace aerie::admin::top
