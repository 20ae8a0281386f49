#include "store/types/hash/packed.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace aerie::store {
namespace {

Expiry expiry_at(const char* at) {
  return at ? packed_fields::field_of(FieldRecord::read(at)).expiry : Expiry();
}

}  // namespace

TimedFields::TimedFields(std::string_view packed) : bytes_(packed.size()) {
  copy_bytes(bytes_.data(), packed);
}

void TimedFields::put(const char* at, const Field& field) {
  const Expiry before = expiry_at(at);
  packed_fields::put(*this, at, field);
  note_change(before, field.expiry);
}

void TimedFields::set_expiry(const char* at, Expiry expiry) {
  const Expiry before = expiry_at(at);
  const FieldRecord old = FieldRecord::read(at);
  const FieldRecord timed = packed_fields::record_of({.expiry = expiry});
  FieldRecord::write_stamp(
      records::resize(*this, counted::after(old.name), old.stamp_buffer(), timed.stamp_buffer()),
      timed.stamp);
  note_change(before, expiry);
}

void TimedFields::erase(const char* at) {
  const Expiry before = expiry_at(at);
  records::remove(*this, at, FieldRecord::read(at).size());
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
  packed_fields::for_each(
      bytes(), [&](const Field& field) { earliest_ = std::min(earliest_, field.expiry.value_or(never)); });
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
  packed_fields::for_each(bytes(), [&](const Field& field) {
    if (field.expiry.value_or(never) < now) {
      names.emplace_back(field.name);
    } else {
      kept_size += packed_fields::record_of(field).size();
    }
  });
  TimedFields kept{std::string_view()};
  if (kept_size > 0) {
    char* out = records::append(kept, kept_size, records::count(bytes()) - names.size());
    packed_fields::for_each(bytes(), [&](const Field& field) {
      if (field.expiry.value_or(never) >= now) out = packed_fields::record_of(field).write(out);
    });
  }
  bytes_ = std::move(kept.bytes_);
  find_earliest();
  return names;
}

}  // namespace aerie::store
