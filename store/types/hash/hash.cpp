#include "store/types/hash/hash.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "store/containers/sample.h"

namespace aerie::store {

std::size_t Hash::size(std::size_t max_expired) const {
  if (!value_.is_object()) return records::count(value_.bytes());
  if (is_table(value_)) return table().nodes()->size() - table().count_expired(now_, max_expired);
  if (!hides_fields()) return records::count(timed().bytes());
  std::size_t live = 0;
  for_each([&](const Field&) { ++live; });
  return live;
}

std::optional<Field> Hash::find(std::string_view name, Digits& digits) const {
  std::optional<Field> field;
  if (is_table(value_)) {
    if (const FieldNode* node = table().nodes()->find(name)) field = table().field_of(*node);
  } else if (const char* at = packed_fields::find(packed(), name)) {
    const packed_fields::Record record(at);
    field = {name, PackedWord::text_at(record.value(), digits), record.expiry()};
  }
  return field && is_live(*field) ? field : std::nullopt;
}

void Hash::draw(const Sample& sample, Random& random, const std::function<bool(const Field&)>& visit) const {
  const std::size_t live = size();
  if (live == 0) return;
  // Where most fields are hidden, picking until a live one comes up would take longer than listing them.
  if (is_table(value_) && live > table().nodes()->size() / 16) {
    sample.draw_among(
        *table().nodes(), live, random,
        [&](const FieldNode& node) { return is_live(table().field_of(node)); },
        [&](const FieldNode& node) { return visit(table().field_of(node)); });
    return;
  }
  if (!is_table(value_)) return draw_packed(sample, random, visit);
  std::vector<Field> fields;
  fields.reserve(live);
  for_each([&](const Field& field) { fields.push_back(field); });
  sample.draw(live, random, [&](std::size_t index) { return visit(fields[index]); });
}

void Hash::draw_packed(const Sample& sample, Random& random,
                       const std::function<bool(const Field&)>& visit) const {
  std::vector<packed_fields::Record> live;
  live.reserve(records::count(packed()));
  packed_fields::for_each_record(packed(), [&](packed_fields::Record record) {
    if (is_live({.expiry = record.expiry()})) live.push_back(record);
  });
  sample.draw(live.size(), random, [&](std::size_t index) {
    Digits name;
    Digits value;
    return visit(
        {live[index].name(name), PackedWord::text_at(live[index].value(), value), live[index].expiry()});
  });
}

std::optional<std::string> Hash::random_name(Random& random) const {
  // A few tries nearly always meet a live field, and save counting them.
  constexpr int tries = 64;
  for (int attempt = 0; is_table(value_) && attempt < tries; ++attempt) {
    const FieldNode* node = table().nodes()->random(random);
    if (node && is_live(table().field_of(*node))) return std::string(node->key());
  }
  std::optional<std::string> name;
  draw(Sample(1), random, [&](const Field& field) {
    name = field.name;
    return true;
  });
  return name;
}

bool Hash::fits_packed(std::size_t count) const {
  return count <= std::min(limits_.hash_max_listpack_entries, records::max_count);
}

// Up to here, passing over fields and shifting bytes costs about what a table's cache misses do.
bool Hash::fits_with_long_words(std::size_t count, std::size_t bytes) {
  constexpr std::size_t max_count = 128;
  constexpr std::size_t max_bytes = 8192;
  return count <= max_count && bytes <= max_bytes;
}

bool Hash::set(Field field, OldExpiry old_expiry) {
  if (field.expiry) prepare_for(field.expiry);
  const char* old = nullptr;
  const bool has_long = has_long_words() || is_long(field.name) || is_long(field.value);
  if (!is_table(value_)) {
    old = packed_fields::find(packed(), field.name);
    const std::size_t count = records::count(packed()) + (old ? 0 : 1);
    const auto bytes = [&] {
      return packed().size() - (old ? packed_fields::Record(old).size() : 0) + field.name.size() +
             field.value.size();
    };
    if (!fits_packed(count) || (has_long && !fits_with_long_words(count, bytes()))) become_table();
  }
  bool is_new = old == nullptr;
  if (!value_.is_object()) {
    packed_fields::put(value_, old, field);
    if (has_long) value_.set_variant(true);
    return is_new;
  }
  if (is_table(value_)) {
    is_new = table().put(field, old_expiry);
  } else {
    if (old && old_expiry == OldExpiry::keep) field.expiry = packed_fields::Record(old).expiry();
    timed().put(old, field);
    timed().has_long_words = has_long;
  }
  update_variant();
  return is_new;
}

std::size_t Hash::set_all(std::span<const std::string_view> pairs, Expiry expiry) {
  if (pairs.size() > 2) {
    if (!expiry && !value_.is_object() && value_.bytes().empty() && pack(pairs)) return pairs.size() / 2;
    expect(pairs.size() / 2);
  }
  std::size_t added = 0;
  for (std::size_t index = 0; index < pairs.size(); index += 2) {
    if (pairs.size() > 2 && is_table(value_)) table().nodes().prefetch_ahead(pairs, index, 2);
    added += set({pairs[index], pairs[index + 1], expiry}) ? 1 : 0;
  }
  return added;
}

bool Hash::pack(std::span<const std::string_view> pairs) {
  const std::size_t count = pairs.size() / 2;
  std::size_t text_bytes = 0;
  bool has_long = false;
  for (const std::string_view word : pairs) {
    text_bytes += word.size();
    has_long |= is_long(word);
  }
  if (!fits_packed(count) || (has_long && !fits_with_long_words(count, text_bytes))) return false;
  if (records::has_repeats(pairs, 2)) return false;

  std::vector<std::pair<packed_fields::NewName, PackedWord>> fields;
  fields.reserve(count);
  std::size_t size = 0;
  for (std::size_t index = 0; index < pairs.size(); index += 2) {
    const auto& [name, value] = fields.emplace_back(pairs[index], pairs[index + 1]);
    size += name.size() + value.size();
  }
  char* out = records::append(value_, size, count);
  for (auto& [name, value] : fields) out = value.write(name.write(out));
  value_.set_variant(has_long);
  return true;
}

void Hash::expect(std::size_t count) {
  if (!is_table(value_) && !fits_packed(count)) become_table();
}

bool Hash::set_expiry(std::string_view name, Expiry expiry) {
  if (expiry) prepare_for(expiry);
  bool exists = false;
  if (is_table(value_)) {
    exists = table().set_expiry(name, expiry);
  } else if (const char* at = packed_fields::find(packed(), name)) {
    exists = true;
    if (value_.is_object()) timed().set_expiry(at, expiry);
  }
  update_variant();
  return exists;
}

bool Hash::erase(std::string_view name) {
  bool existed = false;
  if (is_table(value_)) {
    existed = table().erase(name);
  } else if (const char* at = packed_fields::find(packed(), name)) {
    existed = true;
    if (value_.is_object()) {
      timed().erase(at);
    } else {
      packed_fields::erase(value_, at);
    }
  }
  update_variant();
  return existed;
}

void Hash::become_table() {
  auto table = std::make_unique<FieldTable>();
  packed_fields::for_each(packed(), [&](const Field& field) { table->put(field); });
  value_.assign(std::move(table));
}

// Brings the time into range, and has the keyspace come back for it.
void Hash::prepare_for(Expiry& expiry) {
  expiry = std::clamp(*expiry, Time(), Time(Time::duration(FieldRecord::greatest_stamp)));
  if (!value_.is_object()) value_.assign(std::make_unique<TimedFields>(value_.bytes(), has_long_words()));
  value_.note_field_expiry(*expiry);
}

void Hash::update_variant() {
  if (value_.entry().has_expiring_fields() && !next_expiry()) value_.set_variant(false);
}

bool Hash::prefetch(const Value& value, std::string_view name, int round) {
  if (value.type() != type || !value.is_object()) return false;
  if (round == 0) {
    aerie::prefetch(value.entry().object(), sizeof(FieldTable));
    return true;
  }
  if (is_table(value)) return value.object<FieldTable>().nodes().prefetch(name, round - 1);
  constexpr std::size_t maximum = 512;
  const std::string_view bytes = value.object<TimedFields>().bytes();
  aerie::prefetch(bytes.data(), std::min(bytes.size(), maximum));
  return false;
}

}  // namespace aerie::store
