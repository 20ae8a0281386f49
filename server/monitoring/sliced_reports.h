#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>

#include "server/engine/blocking.h"
#include "server/engine/call.h"
#include "server/engine/jobs.h"

namespace aerie {

// Reports that can be too much work for one turn. Only the client that has asked waits for one.
class SlicedReports final : private Job {
 public:
  static constexpr std::size_t max_waiting = 16;

  struct Report {
    // False once it is ready. Like `answer`, it is called only while the client is there.
    std::function<bool()> step;
    Blocking::Answer answer;
  };

  SlicedReports(Jobs& jobs, Blocking& blocking) : jobs_(jobs), blocking_(blocking) {}
  SlicedReports(const SlicedReports&) = delete;
  ~SlicedReports() { jobs_.remove(*this); }

  // Answers at once if a few steps are enough, and otherwise blocks the client. False if it cannot block.
  [[nodiscard]] bool start(Call& call, Report report);

 private:
  struct Waiting {
    Session* session;
    // The client's wait owns it, so it goes however that ends.
    std::weak_ptr<Report> report;
  };

  std::string_view activity() const override { return "making a report on memory"; }
  bool has_work() override { return !waiting_.empty(); }
  bool step() override;

  Jobs& jobs_;
  Blocking& blocking_;
  std::deque<Waiting> waiting_;
};

}  // namespace aerie
