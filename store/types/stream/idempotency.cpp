#include "store/types/stream/idempotency.h"

#include <xxhash.h>

#include <string>

#include "base/bytes.h"

namespace aerie::store {

std::array<char, 16> StreamIdempotency::digest(StreamWords words) {
  XXH128_hash_t sum{};
  std::string pair;
  for (std::size_t i = 0; i < words.size(); i += 2) {
    pair.assign(std::to_string(words[i].size())).append(":").append(words[i]).append(words[i + 1]);
    const XXH128_hash_t hash = XXH3_128bits(pair.data(), pair.size());
    sum.low64 += hash.low64;
    sum.high64 += hash.high64;
  }
  return load<std::array<char, 16>>(&sum);
}

void StreamIdempotency::set_limits(std::chrono::seconds duration, std::size_t max_size) {
  duration_ = duration;
  max_size_ = max_size;
  update_is_used();
}

void StreamIdempotency::set_counts(std::uint64_t added, std::uint64_t duplicates) {
  added_ = added;
  duplicates_ = duplicates;
  update_is_used();
}

void StreamIdempotency::update_is_used() {
  is_used_.set(duration_ != usual_duration || max_size_ != usual_max_size || added_ > 0 || duplicates_ > 0 ||
               !producers().empty());
}

bool StreamIdempotency::has_expired(StreamId id, Time now) const {
  const std::int64_t newest_expired = (now - duration_).time_since_epoch().count();
  return std::cmp_less_equal(id.ms, newest_expired);
}

StreamIdempotency::Tracked StreamIdempotency::tracked(Time now) const {
  Tracked tracked;
  producers().for_each([&](const Producer& producer) {
    std::size_t live = producer.size;
    visit_records(producer,
                  [&](std::string_view, StreamId id) { return has_expired(id, now) && --live > 0; });
    tracked.producers += live > 0 ? 1 : 0;
    tracked.records += live;
  });
  return tracked;
}

std::optional<StreamId> StreamIdempotency::find(std::string_view producer, std::string_view iid) const {
  const Producer* found = producers().find(producer);
  const IidIndex* index = found ? records_.by_iid.find({found->number, iid}) : nullptr;
  if (!index) return std::nullopt;
  return records_.by_age.find({index->producer, index->turn})->id;
}

void StreamIdempotency::record(std::string_view producer, std::string_view iid, StreamId id) {
  Producer* owner = records_.producers.find(producer);
  if (!owner) owner = &records_.producers.insert({streams::Name(producer), ++last_number_});
  if (const IidIndex* old = records_.by_iid.find({owner->number, iid})) {
    forget(*owner, *records_.by_age.find({old->producer, old->turn}));
  }
  records_.by_age.insert({owner->number, ++last_number_, streams::Name(iid), id});
  try {
    records_.by_iid.insert({owner->number, last_number_, streams::Name(iid)});
  } catch (...) {
    records_.by_age.erase({owner->number, last_number_});
    throw;
  }
  set_counts(added_ + 1, duplicates_);
  if (++owner->size > max_size_) forget(*owner, oldest(*owner));
}

void StreamIdempotency::forget(Producer& producer, const Record& record) noexcept {
  records_.by_iid.erase({record.producer, record.iid.view()});
  records_.by_age.erase(record.key());
  --producer.size;
}

void StreamIdempotency::expire(std::string_view producer, Time now) {
  if (Producer* found = records_.producers.find(producer)) expire(*found, now, found->size);
}

void StreamIdempotency::expire(Producer& producer, Time now, std::size_t maximum) {
  for (; maximum > 0 && producer.size > 0 && has_expired(oldest(producer).id, now); --maximum) {
    forget(producer, oldest(producer));
  }
  if (producer.size == 0) records_.producers.erase(producer.key());
}

void StreamIdempotency::sweep(Time now) {
  // More than a write can add, so that the sweep keeps up with producers that come and go.
  constexpr int producers_per_write = 3;
  constexpr std::size_t records_per_producer = 16;
  for (int i = 0; i < producers_per_write && !producers().empty(); ++i) {
    expire(records_.producers.take_turn(sweep_cursor_), now, records_per_producer);
  }
}

}  // namespace aerie::store
