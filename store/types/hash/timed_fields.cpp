#include "store/types/hash/timed_fields.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace aerie::store {
namespace {

using packed_fields::Record;

Expiry expiry_at(const char* at) { return at ? Record(at).expiry() : Expiry(); }

}  // namespace

TimedFields::TimedFields(std::string_view packed, bool with_long_words)
    : has_long_words(with_long_words), bytes_(packed.size()) {
  copy_bytes(bytes_.data(), packed);
  packed_fields::count_references(packed, 1);
  find_earliest();
}

void TimedFields::put(const char* at, const Field& field) {
  const Expiry before = expiry_at(at);
  packed_fields::put(*this, at, field);
  note_change(before, field.expiry);
}

void TimedFields::set_expiry(const char* at, Expiry expiry) {
  const Expiry before = expiry_at(at);
  packed_fields::write(records::resize(*this, Record(at).after_name(), packed_fields::size_of(before),
                                       packed_fields::size_of(expiry)),
                       expiry);
  note_change(before, expiry);
}

void TimedFields::erase(const char* at) {
  const Expiry before = expiry_at(at);
  packed_fields::erase(*this, at);
  note_change(before, std::nullopt);
}

void TimedFields::note_change(Expiry before, Expiry after) {
  if (after && *after <= earliest_) {
    earliest_ = *after;
  } else if (before == earliest_) {
    find_earliest();
  }
}

void TimedFields::find_earliest() {
  earliest_ = never;
  packed_fields::for_each_record(
      bytes(), [&](Record record) { earliest_ = std::min(earliest_, record.expiry().value_or(never)); });
}

char* TimedFields::splice(std::size_t at, std::size_t removed, std::size_t added) {
  const std::string_view tail = bytes().substr(at + removed);
  const std::size_t size = at + added + tail.size();
  if (size > 0 && heap::rounded(size) == bytes_.memory()) {
    std::memmove(data() + at + added, tail.data(), tail.size());
    bytes_.resize(size);
  } else {
    Block<> resized(size);
    copy_bytes(resized.data(), bytes().substr(0, at));
    copy_bytes(resized.data() + at + added, tail);
    bytes_ = std::move(resized);
  }
  return data() + at;
}

std::uint64_t TimedFields::relocate_some(std::uint64_t /*cursor*/) {
  bytes_.relocate();
  return 0;
}

// One pass removes them all, which is less work than several with a limit.
std::vector<std::string> TimedFields::remove_expired_fields(Time now, std::size_t /*limit*/) {
  std::vector<std::string> names;
  std::size_t kept_size = 0;
  const auto has_expired = [now](Record record) { return record.expiry().value_or(never) < now; };
  packed_fields::for_each_record(bytes(), [&](Record record) {
    Digits digits;
    if (has_expired(record)) {
      names.emplace_back(record.name(digits));
    } else {
      kept_size += record.size();
    }
  });
  // It takes the old bytes with it, and their references.
  TimedFields other{std::string_view()};
  if (kept_size > 0) {
    char* out = records::append(other, kept_size, records::count(bytes()) - names.size());
    packed_fields::for_each_record(bytes(), [&](Record record) {
      if (has_expired(record)) return;
      out = std::copy(record.start(), record.end(), out);
      record.count_reference(1);
    });
  }
  std::swap(bytes_, other.bytes_);
  find_earliest();
  return names;
}

}  // namespace aerie::store
