#include "server/cluster/compatibility_sampler.h"

#include "base/text.h"
#include "server/cluster/router.h"
#include "server/config/config.h"
#include "server/info/info.h"

namespace aerie::cluster {
namespace {

// Whether it uses another database than 0, or keys that it does not name.
bool reaches_beyond_its_slot(const Request& request) {
  const std::string& name = request.command.full_name;
  const Arguments words = request.arguments;
  if (name == "move" || name == "swapdb") return true;
  if (name == "select") return words[1] != "0";
  if (name != "copy" && name != "sort" && name != "sort_ro") return false;
  for (std::size_t at = name == "copy" ? 3 : 2; at + 1 < words.size(); ++at) {
    const std::string_view value = words[at + 1];
    if (is_keyword(words[at], "DB") && value != "0") return true;
    const bool is_pattern = (is_keyword(words[at], "BY") && value.find('*') != std::string_view::npos) ||
                            (is_keyword(words[at], "GET") && value != "#");
    if (is_pattern && slot_of_pattern(value) != slot_of(words[1])) return true;
  }
  return false;
}

}  // namespace

CompatibilitySampler::CompatibilitySampler(Config& config, Engine& engine, Info& info)
    : settings_(config.settings()), engine_(engine) {
  const auto follow_settings = [this] { engine_.observers.set(*this, is_on()); };
  follow_settings();
  config.on_change({"cluster-compatibility-sample-ratio"}, follow_settings);
  info.add(InfoSection::stats, [this](InfoFields& fields) {
    if (is_on()) fields.set("cluster_incompatible_ops", incompatible_);
  });
  info.on_reset([this] { incompatible_ = 0; });
}

void CompatibilitySampler::before_command(const Request& request) {
  if (!engine_.is_running()) {
    is_sampled_ = !request.session.is_from_primary_or_aof() &&
                  std::cmp_less(random_.below(100), settings_.cluster_compatibility_sample_ratio);
    slot_.reset();
  }
  if (!is_sampled_) return;
  bool is_refused = reaches_beyond_its_slot(request);
  for_each_key(request.command, request.arguments, [&](std::string_view key, bool /*is_key*/) {
    const Slot slot = slot_of(key);
    is_refused |= std::exchange(slot_, slot).value_or(slot) != slot;
  });
  incompatible_ += is_refused;
  is_sampled_ = !is_refused;
}

}  // namespace aerie::cluster
