#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "server/commands/common/probabilistic.h"
#include "server/commands/tdigest/family.h"
#include "store/types/tdigest/estimates.h"

namespace aerie {
namespace {

using store::Estimates;
using store::TDigest;

enum class Order : bool { ascending, descending };

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

// A query's digest. It must be compressed first, which decides later answers, so the replicas have to do that
// at the same point: they are sent a query too. Where nothing may be sent, a copy is compressed instead.
class Queried {
 public:
  explicit Queried(Call& call)
      : call_(call), key_(call.read(call.args.next())), digest_(object_of<TDigest>(key_, no_such_tdigest)) {}

  const TDigest::Summary& summary() const { return digest_.summary(); }

  Estimates estimates() {
    if (!digest_.needs_compression()) return Estimates(digest_);
    const Dataset& dataset = call_.dataset();
    if (!call_.session.is_from_primary_or_aof() && (dataset.follows_primary || dataset.is_paused))
      return Estimates(copy_.emplace(digest_.compressed()));
    // The write handle is for a running snapshot. WATCH and tracking are not told, since no estimate changes.
    call_.write(key_.key()).value().object<TDigest>().compress();
    call_.propagate({"TDIGEST.QUANTILE", key_.key(), "0"});
    return Estimates(digest_);
  }

 private:
  Call& call_;
  const KeyReader key_;
  const TDigest& digest_;
  std::optional<TDigest> copy_;
};

std::vector<double> to_doubles(Arguments words, std::string_view error) {
  std::vector<double> numbers;
  numbers.reserve(words.size());
  for (const std::string_view word : words) numbers.push_back(to_double(word, error));
  return numbers;
}

bool is_share(double number) { return number >= 0 && number <= 1; }

template <double TDigest::Summary::*end>
void extreme(Call& call) {
  const Queried digest(call);
  call.reply.real(digest.summary().weight() > 0 ? digest.summary().*end : unknown);
}

void quantile(Call& call) {
  Queried digest(call);
  const std::vector<double> shares = to_doubles(call.args.rest(), "ERR T-Digest: error parsing quantile");
  if (!std::ranges::all_of(shares, is_share)) fail("ERR T-Digest: quantile should be in [0,1]");
  const Estimates estimates = digest.estimates();
  call.reply.array(shares.size());
  for (const double share : shares) call.reply.real(estimates.quantile(share));
}

void cdf(Call& call) {
  Queried digest(call);
  const std::vector<double> values = to_doubles(call.args.rest(), "ERR T-Digest: error parsing cdf");
  const Estimates estimates = digest.estimates();
  call.reply.array(values.size());
  for (const double value : values) call.reply.real(estimates.share_below(value));
}

template <Order order>
void rank(Call& call) {
  constexpr bool ascends = order == Order::ascending;
  Queried digest(call);
  const std::vector<double> values = to_doubles(call.args.rest(), "ERR T-Digest: error parsing value");
  const TDigest::Summary summary = digest.summary();
  const auto size = static_cast<std::int64_t>(summary.weight());
  std::optional<Estimates> estimates;
  call.reply.array(values.size());
  for (const double value : values) {
    if (size == 0) {
      call.reply.integer(-2);
    } else if (value < summary.min || value > summary.max) {
      call.reply.integer((value < summary.min) == ascends ? -1 : size);
    } else {
      if (!estimates) estimates = digest.estimates();
      const double below = estimates->share_below(value) * summary.weight();
      if (!std::isfinite(below)) {
        // What Redis answers for a lone value.
        call.reply.integer(std::numeric_limits<std::int64_t>::min());
      } else if (ascends) {
        call.reply.integer(static_cast<std::int64_t>(std::ceil(below - 0.5)));
      } else {
        call.reply.integer(size - static_cast<std::int64_t>(std::round(below)));
      }
    }
  }
}

template <Order order>
void byrank(Call& call) {
  constexpr bool ascends = order == Order::ascending;
  Queried digest(call);
  std::vector<std::int64_t> ranks;
  for (const std::string_view word : call.args.rest()) {
    ranks.push_back(to_integer(word, "ERR T-Digest: error parsing rank"));
    if (ranks.back() < 0) fail("ERR T-Digest: rank needs to be non negative");
  }
  const TDigest::Summary summary = digest.summary();
  const auto size = static_cast<std::int64_t>(summary.weight());
  std::optional<Estimates> estimates;
  call.reply.array(ranks.size());
  for (const std::int64_t wanted : ranks) {
    if (size == 0) {
      call.reply.real(unknown);
    } else if (wanted == 0) {
      call.reply.real(ascends ? summary.min : summary.max);
    } else if (wanted >= size) {
      call.reply.real(ascends ? infinity : -infinity);
    } else {
      if (!estimates) estimates = digest.estimates();
      const std::int64_t below = ascends ? wanted : size - 1 - wanted;
      call.reply.real(estimates->quantile(static_cast<double>(below) / summary.weight()));
    }
  }
}

void trimmed_mean(Call& call) {
  Queried digest(call);
  const double low = to_double(call.args.next(), "ERR T-Digest: error parsing low_cut_percentile");
  const double high = to_double(call.args.next(), "ERR T-Digest: error parsing high_cut_percentile");
  if (!is_share(low) || !is_share(high))
    fail("ERR T-Digest: low_cut_percentile and high_cut_percentile should be in [0,1]");
  if (low >= high) fail("ERR T-Digest: low_cut_percentile should be lower than high_cut_percentile");
  call.reply.real(digest.estimates().trimmed_mean(low, high));
}

CommandRow query_row(std::string_view name, Handler run, int arity, std::string_view syntax,
                     std::string_view summary, AclCategory speed = AclCategory::fast) {
  return {.name = name,
          .run = std::move(run),
          .arity = arity,
          .flags = CommandFlag::readonly,
          .keys = {first_key(KeyUse::ro_access)},
          .syntax = syntax,
          .summary = summary,
          .acl = AclCategory::read | speed};
}

}  // namespace

void add_tdigest_queries(CommandTable& table) {
  table.add(Group::module, AclCategory::tdigest,
            {query_row("tdigest.min", extreme<&TDigest::Summary::min>, 2, "key",
                       "Returns a t-digest's least value."),
             query_row("tdigest.max", extreme<&TDigest::Summary::max>, 2, "key",
                       "Returns a t-digest's greatest value."),
             query_row("tdigest.quantile", quantile, -3, "key quantile [quantile ...]",
                       "Estimates the values at some quantiles."),
             query_row("tdigest.cdf", cdf, -3, "key value [value ...]",
                       "Estimates the share of all values that are below each of these."),
             query_row("tdigest.rank", rank<Order::ascending>, -3, "key value [value ...]",
                       "Estimates how many values are below each of these."),
             query_row("tdigest.revrank", rank<Order::descending>, -3, "key value [value ...]",
                       "Estimates how many values are above each of these."),
             query_row("tdigest.byrank", byrank<Order::ascending>, -3, "key rank [rank ...]",
                       "Estimates the values at some ranks, counted from the least."),
             query_row("tdigest.byrevrank", byrank<Order::descending>, -3, "key rank [rank ...]",
                       "Estimates the values at some ranks, counted from the greatest."),
             query_row("tdigest.trimmed_mean", trimmed_mean, 4, "key low_cut_quantile high_cut_quantile",
                       "Estimates the mean of the values between two quantiles.", AclCategory::none)});
}

}  // namespace aerie
