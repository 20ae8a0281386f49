#include "server/upkeep/active_expiry.h"

namespace aerie {

bool ActiveExpiry::has_anything_to_expire(int db) const {
  return dataset_.database(db).with_expiry() + dataset_.database(db).with_expiring_fields() > 0;
}

bool ActiveExpiry::step() {
  if (!has_work()) return false;
  while (!has_anything_to_expire(db_)) {
    cursor_ = 0;
    if ((db_ = (db_ + 1) % dataset_.database_count()) == 0) return false;
  }
  const Clock::Steady start = clock_.steady();
  dataset_.set_time(clock_.now());
  due_keys_.clear();
  const store::Cursor next = dataset_.collect_due(db_, cursor_, due_keys_);
  bool bucket_is_done = true;
  for (const std::string& key : due_keys_) bucket_is_done &= expire(key);
  counters_.time_in_active_expiry += clock_.tick() - start;
  if (!bucket_is_done) return true;
  cursor_ = next;
  return cursor_ != 0 || (db_ = (db_ + 1) % dataset_.database_count()) != 0;
}

bool ActiveExpiry::expire(const std::string& key) {
  const std::uint64_t keys_before = counters_.expired_keys;
  const std::uint64_t fields_before = counters_.expired_subkeys;
  const Expiry next = dataset_.expire(db_, key);
  const bool is_done = !next || *next >= dataset_.now();
  counters_.expired_keys_active += counters_.expired_keys - keys_before;
  counters_.expired_subkeys_active += counters_.expired_subkeys - fields_before;
  engine_.settle();
  return is_done;
}

}  // namespace aerie
