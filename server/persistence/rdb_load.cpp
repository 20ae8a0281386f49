#include "server/persistence/rdb_load.h"

#include <algorithm>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "base/clock.h"
#include "server/config/log_privacy.h"
#include "server/data/dataset.h"
#include "server/process/log.h"
#include "server/scripting/scripting.h"
#include "server/upkeep/value_compression.h"
#include "store/keyspace/key_handle.h"
#include "store/memory/reclaimer.h"

namespace aerie {

using store::rdb::FormatError;

RdbLoad::RdbLoad(const Parts& parts, std::shared_ptr<File> file, std::string name, Options options)
    : parts_(parts),
      options_(std::move(options)),
      name_(std::move(name)),
      file_(std::move(file)),
      size_(file_->size()),
      reader_(*this,
              {parts.dataset.limits, parts.settings.rdbchecksum, parts.settings.hide_user_data_from_log}),
      now_(parts.clock.now()) {}

RdbLoad::~RdbLoad() {
  for (auto& [number, database] : databases_) store::reclaim(std::move(database));
}

std::size_t RdbLoad::read(std::span<char> buffer) {
  const std::size_t count =
      file_->read(read_, buffer.first(std::min<std::uint64_t>(buffer.size(), remaining())));
  read_ += count;
  return count;
}

bool RdbLoad::step() try {
  if (growth_) {
    grow_table_some();
    return true;
  }
  if (!samples_.empty() && !parts_.compression.is_sampling()) {
    compress_sample_again();
    return true;
  }
  if (read_some()) return true;
  if (!options_.keeps_cache) drop_cache_soon(parts_.disk, file_);
  swap_in();
  return false;
} catch (const FormatError& error) {
  throw std::runtime_error(name_ + ": " + error.what());
}

bool RdbLoad::read_some() {
  constexpr int max_records = 256;
  const std::uint64_t end = reader_.offset() + 32 * kibibyte;
  for (int left = max_records; left > 0 && reader_.offset() < end; --left) {
    const Record& record = reader_.next();
    if (record.kind == Record::Kind::string || record.kind == Record::Kind::collection) {
      take_key(record);
      continue;
    }
    insert_batch();
    take_other(record);
    if (record.kind == Record::Kind::end) return false;
    if (record.kind == Record::Kind::progress || growth_) break;
  }
  return true;
}

void RdbLoad::compress_sample_again() {
  const auto& [db, key] = samples_.back();
  store::KeyHandle handle(*databases_.at(db), key);
  handle.begin_change();
  parts_.compression.compress_loaded(handle);
  samples_.pop_back();
}

void RdbLoad::grow_table_some() {
  for (int left = 16; left > 0 && growth_; --left) growth_ = database().make_room(*growth_, expected_keys_);
}

void RdbLoad::take_other(const Record& record) {
  // Old files hold a field for each cached script.
  constexpr std::size_t max_fields = 256;
  switch (record.kind) {
    case Record::Kind::select:
      if (record.number >= static_cast<std::uint64_t>(parts_.settings.databases)) {
        throw FormatError(fmt::format("the file has database {}, but 'databases' is {},", record.number,
                                      parts_.settings.databases),
                          reader_.offset());
      }
      number_ = static_cast<int>(record.number);
      selected_ = nullptr;
      break;
    case Record::Kind::resize:
      // A damaged count may claim no more keys than the rest of the file could well hold.
      expected_keys_ = std::min(record.number, (size_ - reader_.offset()) / 16);
      if (expected_keys_ > 0) growth_ = 0;
      break;
    case Record::Kind::aux:
      if (result_.fields.size() < max_fields) result_.fields[std::string(record.key)] = record.text;
      break;
    case Record::Kind::function: libraries_.emplace_back(record.text); break;
    case Record::Kind::skipped: log::warning("Skipped in {}: {}", name_, record.text); break;
    default: break;
  }
}

store::Database& RdbLoad::database() {
  if (!selected_) {
    std::unique_ptr<store::Database>& database = databases_[number_];
    if (!database) database = parts_.dataset.make_database();
    selected_ = database.get();
  }
  return *selected_;
}

void RdbLoad::take_key(const Record& record) {
  constexpr std::size_t longest_batched = 512;
  if (record.expiry && *record.expiry < now_ && !options_.keeps_expired) {
    ++result_.keys_expired;
    return;
  }
  if (record.kind == Record::Kind::collection || record.key.size() + record.text.size() > longest_batched)
    return insert(record);
  database().prefetch_bucket(record.key);
  batch_bytes_.append(record.key);
  batch_bytes_.append(record.text);
  batch_[batch_size_++] = {record, record.key.size(), record.text.size()};
  if (batch_size_ == batch_.size()) insert_batch();
}

void RdbLoad::insert_batch() {
  std::string_view bytes = batch_bytes_.view();
  for (Batched& one : std::span(batch_).first(std::exchange(batch_size_, 0))) {
    one.record.key = bytes.substr(0, one.key_size);
    one.record.text = bytes.substr(one.key_size, one.text_size);
    bytes.remove_prefix(one.key_size + one.text_size);
    insert(one.record);
  }
  batch_bytes_.clear();
}

void RdbLoad::insert(const Record& record) {
  store::KeyHandle handle(database(), record.key);
  if (handle.exists()) {
    const std::string_view shown = word_for_log(excerpt(record.key, 128), parts_.settings);
    throw FormatError(fmt::format("the key '{}' comes twice", shown), reader_.offset());
  }
  handle.begin_change();
  if (record.kind == Record::Kind::string) {
    handle.put_string(record.text, record.expiry);
  } else {
    handle.put(std::move(*record.value), record.expiry);
  }
  if (parts_.compression.compress_loaded(handle)) samples_.emplace_back(number_, record.key);
  const store::AccessClock& access = parts_.dataset.access_clock();
  if (access.measure() == store::AccessClock::Measure::frequency) {
    if (record.frequency) handle.entry().set_access(access.with_frequency(*record.frequency));
  } else if (record.idle) {
    handle.entry().set_access(access.with_idle_time(*record.idle));
  }
  ++result_.keys_loaded;
}

void RdbLoad::swap_in() {
  try {
    const std::vector<std::string_view> codes(libraries_.begin(), libraries_.end());
    parts_.scripting.functions().load(codes, FunctionRegistry::Policy::flush, std::nullopt);
  } catch (const CommandError& error) {
    throw std::runtime_error(name_ + ": a library of functions does not load: " + error.text());
  }
  if (options_.before_swap) options_.before_swap();
  parts_.dataset.replace_all(std::exchange(databases_, {}));
}

}  // namespace aerie
