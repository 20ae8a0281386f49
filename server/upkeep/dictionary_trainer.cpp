#include "server/upkeep/dictionary_trainer.h"

#include <algorithm>
#include <cmath>
#include <exception>
#include <system_error>

#include "server/info/info.h"
#include "server/process/log.h"
#include "store/memory/tidying.h"

namespace aerie {

using store::compressed::Dictionary;

void DictionaryTrainer::offer(std::string_view text) {
  if (!samples_) return;
  samples_->add(text);
  if (samples_->is_full()) train();
}

void DictionaryTrainer::note_result(std::size_t text_bytes, std::size_t stored_bytes) {
  constexpr std::size_t windows_between_reviews = 64;
  constexpr double tolerated_drift = 0.15;
  if (samples_ || is_training_) return;
  stored_bytes_ += stored_bytes;
  if ((text_bytes_ += text_bytes) < window_) return;
  const double ratio = static_cast<double>(std::exchange(text_bytes_, 0)) /
                       static_cast<double>(std::exchange(stored_bytes_, 0));
  if (windows_++ == 0) usual_ratio_ = ratio;
  if (windows_ >= windows_between_reviews || std::abs(ratio / usual_ratio_ - 1) > tolerated_drift)
    samples_.emplace();
}

void DictionaryTrainer::note_rest() {
  if (samples_ && samples_->bytes() >= enough_at_rest_) train();
}

void DictionaryTrainer::finish() {
  if (is_training_ && helper_) helper_->drain();
}

void DictionaryTrainer::train() try {
  const std::size_t bytes = samples_->bytes();
  auto samples = std::make_shared<store::zstd::Samples>(*std::exchange(samples_, std::nullopt));
  windows_ = text_bytes_ = stored_bytes_ = 0;
  if (!Dictionary::has_room()) return;
  if (!helper_) helper_.emplace(loop_, "aerie-zstd");
  const auto trained = std::make_shared<std::shared_ptr<const store::zstd::Encoding>>();
  helper_->submit(
      [samples, trained, current = dictionary_->encoding()] { *trained = samples->train(*current); },
      [this, trained, bytes](const std::exception_ptr& /*error*/) { conclude(*trained, bytes); });
  is_training_ = true;
} catch (const std::system_error& error) {
  log::warning("No dictionary can be trained for value-compression: {}", error.what());
}

void DictionaryTrainer::conclude(const std::shared_ptr<const store::zstd::Encoding>& trained,
                                 std::size_t sampled_bytes) {
  is_training_ = false;
  has_ever_trained_ = true;
  if (sampled_bytes < full) {
    // More samples may well give a better one.
    samples_.emplace();
    enough_at_rest_ = std::min(4 * sampled_bytes, full);
  } else {
    enough_at_rest_ = full / 8;
    window_ = trained ? full / 2 : std::min(2 * window_, 32 * full);
  }
  const bool is_new = trained && Dictionary::has_room() &&
                      store::if_memory_allows([&] { dictionary_ = std::make_unique<Dictionary>(trained); });
  if (is_new)
    log::notice("Trained a dictionary for value-compression on {} of samples", human_bytes(sampled_bytes));
  done_(is_new);
}

}  // namespace aerie
