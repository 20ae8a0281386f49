#include "server/monitoring/sliced_reports.h"

#include <new>
#include <utility>

namespace aerie {
namespace {

bool has_few_keys(const Dataset& dataset) {
  constexpr std::size_t few = 1000;
  std::size_t keys = 0;
  for (int db = 0; db < dataset.database_count() && keys <= few; ++db) keys += dataset.database(db).size();
  return keys <= few;
}

}  // namespace

bool SlicedReports::start(Call& call, Report report) {
  constexpr int steps_at_once = 40;
  for (int left = has_few_keys(call.dataset()) ? steps_at_once : 0; left > 0; --left) {
    if (report.step()) continue;
    report.answer(call.reply);
    return true;
  }
  if (!call.can_block()) return false;
  std::erase_if(waiting_, [](const Waiting& one) { return one.report.expired(); });
  if (waiting_.size() == max_waiting) fail("ERR too many clients are waiting for a report on memory");
  const auto shared = std::make_shared<Report>(std::move(report));
  waiting_.push_back({&call.session, shared});
  jobs_.start(*this);
  call.block({.on_timeout = [shared](ReplyWriter& reply) { reply.null_array(); }});
  return true;
}

bool SlicedReports::step() {
  if (waiting_.empty()) return false;
  Session* const session = waiting_.front().session;
  if (const std::shared_ptr<Report> report = waiting_.front().report.lock()) {
    try {
      if (report->step()) return true;
      blocking_.release(*session, report->answer);
    } catch (const std::bad_alloc&) {
      blocking_.release(*session, [](ReplyWriter& reply) { reply.error(errors::out_of_memory); });
    }
  }
  waiting_.pop_front();
  return has_work();
}

}  // namespace aerie
