#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "base/clock.h"
#include "server/data/dataset.h"
#include "server/engine/engine.h"
#include "server/engine/gates.h"
#include "server/engine/jobs.h"
#include "server/persistence/load.h"

namespace aerie {

class ValueCompression;
// Runs one Load at a time, in slices, while clients get LOADING and INFO shows how far it is. Meanwhile no
// snapshot starts.
class Loader final : private Job {
 public:
  struct Parts {
    const Settings& settings;
    Clock& clock;
    Dataset& dataset;
    Engine& engine;
    Jobs& jobs;
    ValueCompression& compression;
  };

  enum class Serving : bool {
    nothing,
    old_data,  // Only commands with `no_async_loading` are refused.
  };
  using Done = std::function<void(const LoadResult&)>;

  Loader(const Parts& parts, Snapshots& snapshots);
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  ~Loader();

  // Takes the place of any load that is running, as cancel() does. `done` is called later, once.
  void start(std::unique_ptr<Load> load, Serving serving, Done done);
  // Blocks until the load has ended.
  void finish();
  // Ends the load, if there is one, without calling back.
  void cancel();
  // Ends it, and calls back with this error.
  void abort(const std::string& cause);

  bool is_loading() const { return load_ != nullptr; }
  void report(InfoFields& fields) const;

 private:
  std::string_view activity() const override { return "loading data"; }
  bool has_work() override { return is_loading(); }
  bool step() override;
  // For `key-load-delay`.
  bool is_ahead_of_pace() const;
  void conclude(const LoadResult& result);
  void set_loading(bool loading);
  Verdict admit(const Request& request) const;
  double percent_loaded() const;

  Parts parts_;
  Snapshots& snapshots_;
  std::unique_ptr<Load> load_;
  Serving serving_ = Serving::nothing;
  Done done_;
  Clock::Steady start_;
  Clock::Steady last_logged_;
  std::uint64_t keys_loaded_ = 0;
  std::uint64_t keys_expired_ = 0;
};

}  // namespace aerie
