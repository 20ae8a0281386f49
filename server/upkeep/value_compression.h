#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "server/config/config.h"
#include "server/data/dataset.h"
#include "server/data/db_key.h"
#include "server/engine/jobs.h"
#include "server/info/info.h"
#include "server/upkeep/dictionary_trainer.h"
#include "server/upkeep/hot_strings.h"
#include "server/upkeep/recent_keys.h"

namespace aerie {

// `value-compression`. A walk goes round the keyspace and compresses the strings that are cold. When memory
// is short it takes all that are not hot, and a write compresses its own. A compressed one that becomes hot
// is expanded, if there is room. With the setting off, the walk expands them. A read changes nothing itself,
// and so needs no memory.
class ValueCompression final : public Job, private StringObserver {
 public:
  ValueCompression(Config& config, Dataset& dataset, Jobs& jobs, eventloop::EventLoop& loop, Clock& clock,
                   Info& info);
  ValueCompression(const ValueCompression&) = delete;
  ~ValueCompression() { dataset_.string_observer = nullptr; }

  std::string_view activity() const override { return "compressing values"; }
  bool has_work() override;
  bool step() override;

  enum class Relief : std::uint8_t {
    none,
    some,   // It has freed memory, or come closer to that.
    later,  // It waits for a dictionary.
  };
  // For eviction, before each key.
  Relief free_some();
  // What has just been loaded probably fitted `maxmemory` before. So while it is only a little over,
  // free_some() tries all that it can, which is slow, and no command should wait for that.
  bool protects_loaded();

  // For a key that has been read from an RDB file. True if it has become a sample for the next dictionary,
  // and so should be given once more when the sampling and the training are over.
  bool compress_loaded(store::KeyHandle& handle);
  bool is_sampling() const { return active_ && active_->trainer.is_sampling(); }
  // A load should wait meanwhile, or it would compress much without the dictionary.
  bool is_training() const { return active_ && active_->trainer.is_training(); }
  void finish_training();
  // After a training in the middle of an AOF: gives one of the last strings to the new dictionary, as the
  // walk would on a running server. False if none is left.
  bool compress_replayed_again();
  std::function<void()> after_training;

 private:
  // What exists only while the setting is on.
  struct Active {
    Active(eventloop::EventLoop& loop, DictionaryTrainer::Done done) : trainer(loop, std::move(done)) {
      hot.clear();
    }

    DictionaryTrainer trainer;
    store::zstd::Compressor compressor;
    HotStrings hot;
    Clock::Steady hot_since;
    std::vector<DbKey> to_expand;
    RecentKeys replayed{DictionaryTrainer::usual_lag};
    bool redoes_replayed = false;
    // Since `hot_since`, while memory was short.
    std::size_t expanded_bytes = 0;
    // For Pass::tight.
    std::optional<store::compressed::Dictionary> tight;
  };
  // What a round of the walk looks at, besides the strings that have never been tried.
  enum class Pass : std::uint8_t {
    usual,
    rework,  // Those that the current dictionary has not been tried on.
    tight,   // All of them, at a level that is much slower.
  };
  enum class Haste : std::uint8_t { none, short_of_memory, command_waits };

  void on_use(int db, const store::Entry& entry) override;
  void on_put(int db, store::KeyHandle& handle) noexcept override;
  void apply_setting();
  void conclude_training(bool has_new_dictionary);
  void start_pass(Pass pass);
  void finish_pass();
  bool is_short_of_memory() const;
  bool has_room_for(const store::Entry& entry, std::size_t limit) const;
  bool is_wanted(const store::Entry& entry, Haste haste);
  bool walk_some(std::ptrdiff_t& credit, Haste haste);
  bool look_for_gain(std::ptrdiff_t credit);
  bool recode(store::KeyHandle& handle, std::ptrdiff_t& credit);
  bool compress(store::KeyHandle& handle);
  void expand_hot(int db, std::string_view key);
  Relief squeeze_some();

  const Settings& settings_;
  Dataset& dataset_;
  Jobs& jobs_;
  eventloop::EventLoop& loop_;
  Clock& clock_;
  std::optional<Active> active_;

  int db_ = 0;
  store::Cursor cursor_ = 0;
  Pass pass_ = Pass::usual;
  bool reworks_next_ = false;
  // Of the last bucket.
  std::vector<DbKey> keys_;
  // Work that gains nothing is paid for from this, in entries looked at.
  std::ptrdiff_t credit_ = 0;
  // Between passes: the next one waits for this time, and for a reason.
  std::optional<Clock::Steady> rests_until_;
  bool has_left_some_ = false;
  // Of the hot strings that this pass has left plain though memory was short.
  std::size_t spared_bytes_ = 0;
  std::int64_t changes_at_start_ = 0;

  // In a row.
  unsigned failed_puts_ = 0;
  // Evictions that are not to wait for a look, after one that was in vain.
  unsigned skips_ = 0;
  unsigned back_off_ = 0;
  bool protects_loaded_ = false;
};

}  // namespace aerie
