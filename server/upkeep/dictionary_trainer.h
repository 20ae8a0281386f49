#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "server/process/helper_thread.h"
#include "store/compression/strings.h"
#include "store/compression/training.h"

namespace aerie {

// Keeps the dictionary fit for the strings that are being compressed. It samples them at first, whenever they
// begin to compress better or worse, and now and then in any case. A helper thread trains on the samples, and
// the result is taken only if it is clearly better. Each time that it is not, the next try is put off for
// longer.
class DictionaryTrainer {
 public:
  // Told at the end of each training whether there is a new dictionary.
  using Done = std::function<void(bool is_new)>;

  // From a change in the data to its dictionary: up to two windows, and the samples.
  static constexpr std::size_t usual_lag = 2 * store::zstd::Samples::max_bytes;

  DictionaryTrainer(eventloop::EventLoop& loop, Done done) : loop_(loop), done_(std::move(done)) {}

  const store::compressed::Dictionary& dictionary() const { return *dictionary_; }
  bool is_training() const { return is_training_; }
  bool has_ever_trained() const { return has_ever_trained_; }
  bool is_sampling() const { return samples_.has_value(); }

  // These two come before and after a string's first compression.
  void offer(std::string_view text);
  void note_result(std::size_t text_bytes, std::size_t stored_bytes);
  // No more strings are at hand, so fewer samples than usual may have to do.
  void note_rest();
  // Blocks until it is not training.
  void finish();

 private:
  static constexpr std::size_t full = store::zstd::Samples::max_bytes;

  void train();
  void conclude(const std::shared_ptr<const store::zstd::Encoding>& trained, std::size_t sampled_bytes);

  eventloop::EventLoop& loop_;
  Done done_;
  std::unique_ptr<store::compressed::Dictionary> dictionary_ =
      std::make_unique<store::compressed::Dictionary>();
  // Only while it samples.
  std::optional<store::zstd::Samples> samples_{std::in_place};
  std::size_t enough_at_rest_ = full / 64;
  bool is_training_ = false;
  bool has_ever_trained_ = false;

  // Strings are judged by windows of so many bytes, against the first window since the last training.
  std::size_t window_ = full / 2;
  std::size_t windows_ = 0;
  std::size_t text_bytes_ = 0;
  std::size_t stored_bytes_ = 0;
  double usual_ratio_ = 0;
  // Started by the first training.
  std::optional<HelperThread> helper_;
};

}  // namespace aerie
