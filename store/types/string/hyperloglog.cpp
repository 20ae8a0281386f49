#include "store/types/string/hyperloglog.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <string>
#include <utility>

#include "base/bytes.h"
#include "base/murmur.h"

namespace aerie::store {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view magic = "HYLL";
constexpr std::size_t encoding_at = 4;
constexpr std::size_t count_at = 8;
constexpr std::size_t header_size = 16;

constexpr std::size_t register_count = HyperLogLog::register_count;
constexpr unsigned index_bits = 14;
constexpr unsigned rank_bits = 64 - index_bits;
constexpr unsigned register_bits = 6;
constexpr unsigned register_mask = 63;
constexpr std::size_t dense_size = register_count * register_bits / 8;
constexpr std::uint8_t largest_sparse_value = 32;

using kernels::Histogram;
using kernels::Registers;

// The layout fixes it.
constexpr std::uint64_t hash_seed = 0xadc83b19;

// The series that correct for empty registers and for full ones, in Otmar Ertl's improved raw estimator.
double sigma(double x) {
  double sum = x;
  double weight = 1;
  for (double previous = -1; sum != previous; weight *= 2) {
    x *= x;
    previous = std::exchange(sum, sum + x * weight);
  }
  return sum;
}

double tau(double x) {
  if (x == 0 || x == 1) return 0;
  double sum = 1 - x;
  double weight = 0.5;
  for (double previous = -1; sum != previous; weight /= 2) {
    x = std::sqrt(x);
    previous = std::exchange(sum, sum - (1 - x) * (1 - x) * weight);
  }
  return sum / 3;
}

std::int64_t estimate(const Histogram& histogram) {
  if (histogram[0] == register_count) return 0;
  constexpr double m = register_count;
  const auto with_value = [&](unsigned value) { return static_cast<double>(histogram[value]); };
  double z = m * tau(1 - with_value(rank_bits + 1) / m);
  for (unsigned value = rank_bits; value > 0; --value) z = (z + with_value(value)) / 2;
  z += m * sigma(with_value(0) / m);
  constexpr double scale = std::numbers::log2e / 2 * m * m;
  // Only made-up registers come near this.
  if (z * 0x1p63 <= scale) return std::numeric_limits<std::int64_t>::max();
  return std::llround(scale / z);
}

std::string dense_body(const Registers& registers) {
  std::string body(dense_size, '\0');
  kernels::pack_registers(registers, body.data());
  return body;
}

struct Run {
  std::uint8_t value;
  std::size_t length;
};

// A place between two runs of a sparse body.
struct RunReader {
  bool done() const { return at == body.size(); }
  Run next() {
    previous = at;
    const unsigned code = static_cast<std::uint8_t>(body[at++]);
    Run run{0, (code & 0x3f) + 1};
    if (code & 0x80) {
      run = {static_cast<std::uint8_t>((code >> 2 & 0x1f) + 1), (code & 3) + 1};
    } else if (code & 0x40) {
      // A run that is cut short counts as longer than any body.
      run.length =
          done() ? register_count + 1 : ((code & 0x3f) << 8 | static_cast<std::uint8_t>(body[at++])) + 1;
    }
    index += run.length;
    return run;
  }

  // Moves to just before the run that holds a register, or to the end.
  void seek(std::size_t wanted) {
    while (!done()) {
      if (skip_eight(wanted)) continue;
      RunReader ahead = *this;
      ahead.next();
      if (ahead.index > wanted) return;
      *this = ahead;
    }
  }

  // A body that is long enough to be slow consists mostly of one-byte runs, whose lengths add up in parallel.
  bool skip_eight(std::size_t wanted) {
    constexpr std::uint64_t each = 0x0101010101010101;
    if (body.size() - at < 8) return false;
    const auto codes = load<std::uint64_t>(&body[at]);
    const std::uint64_t zero_runs = ~codes >> 7 & each;
    if (codes >> 6 & zero_runs) return false;
    const std::uint64_t lengths = codes & (zero_runs * 0x3f | each * 3);
    constexpr std::uint64_t low_bytes = 0x00ff00ff00ff00ff;
    const std::size_t total =
        8 + (((lengths & low_bytes) + (lengths >> 8 & low_bytes)) * 0x0001000100010001 >> 48);
    if (index + total > wanted) return false;
    index += total;
    at += 8;
    previous = at - 1;
    return true;
  }

  std::string_view body;
  std::size_t at = 0;
  // Where the last run began; the same as `at` before the first.
  std::size_t previous = 0;
  // The first register of the next run.
  std::size_t index = 0;
};

// Joins neighbours of the same value.
class RunWriter {
 public:
  void add(Run run) {
    if (run.length == 0) return;
    if (run.value != pending_.value) flush();
    pending_ = {run.value, pending_.length + run.length};
  }
  std::string finish() {
    flush();
    return std::move(bytes_);
  }

 private:
  void flush() {
    while (pending_.length > 0) {
      const std::size_t length =
          pending_.value == 0 ? pending_.length : std::min<std::size_t>(pending_.length, 4);
      if (pending_.value > 0) {
        bytes_ += static_cast<char>(0x80U | (pending_.value - 1U) << 2 | (length - 1));
      } else {
        if (length > 64) bytes_ += static_cast<char>(0x40 | (length - 1) >> 8);
        bytes_ += static_cast<char>(length - 1);
      }
      pending_.length -= length;
    }
  }

  std::string bytes_;
  Run pending_{0, 0};
};

std::optional<std::string> sparse_body(const Registers& registers) {
  RunWriter writer;
  for (std::size_t at = 0; at < register_count;) {
    // Most are zero.
    const std::size_t first = at;
    while (at + 8 <= register_count && load<std::uint64_t>(&registers[at]) == 0) at += 8;
    if (at == first) ++at;
    if (registers[first] > largest_sparse_value) return std::nullopt;
    writer.add({registers[first], at - first});
  }
  return writer.finish();
}

void mark_stale(char* header) { header[count_at + 7] |= '\x80'; }

}  // namespace

std::int64_t HyperLogLog::Union::count() const {
  return estimate(kernels::count_registers(registers.values()));
}

std::string_view HyperLogLog::empty() { return "HYLL\1\0\0\0\0\0\0\0\0\0\0\x80\x7f\xff"sv; }

std::string_view HyperLogLog::body() const { return value_.bytes().substr(header_size); }
bool HyperLogLog::is_dense() const { return value_.bytes()[encoding_at] == 0; }

HyperLogLog::Validity HyperLogLog::check() const {
  if (value_.is_integer() || value_.is_compressed()) return Validity::foreign;
  const std::string_view bytes = value_.bytes();
  if (bytes.size() < header_size || !bytes.starts_with(magic)) return Validity::foreign;
  if (is_dense()) return body().size() == dense_size ? Validity::valid : Validity::foreign;
  if (bytes[encoding_at] != 1) return Validity::foreign;
  RunReader reader{body()};
  reader.seek(register_count);
  return reader.done() && reader.index == register_count ? Validity::valid : Validity::damaged;
}

bool HyperLogLog::add(std::string_view element) {
  const std::uint64_t hash = murmur_hash_64(element, hash_seed);
  const std::size_t index = hash % register_count;
  const auto rank =
      static_cast<std::uint8_t>(std::countr_zero(hash >> index_bits | std::uint64_t{1} << rank_bits) + 1);
  if (!(is_dense() ? raise_dense(index, rank) : raise_sparse(index, rank))) return false;
  mark_stale(value_.data());
  return true;
}

bool HyperLogLog::raise_dense(std::size_t index, std::uint8_t value) {
  // The two bytes that end with the register's last bit. For the first register, one is the header's.
  const std::size_t first_bit = 8 * header_size + register_bits * index;
  const std::size_t at = (first_bit + register_bits - 1) / 8 - 1;
  const std::size_t shift = first_bit - 8 * at;
  char* const pair = value_.data() + at;
  const unsigned bits = load<std::uint16_t>(pair);
  const unsigned old = bits >> shift & register_mask;
  if (old >= value) return false;
  put(pair, static_cast<std::uint16_t>(bits + ((value - old) << shift)));
  return true;
}

// Writes the register's run anew, together with its neighbours, which it may now join.
bool HyperLogLog::raise_sparse(std::size_t index, std::uint8_t value) {
  RunReader reader{body()};
  reader.seek(index);
  const RunReader before = reader;
  const Run run = reader.next();
  if (run.value >= value) return false;
  if (value <= largest_sparse_value) {
    RunWriter writer;
    if (before.at > 0) writer.add(RunReader{body(), before.previous}.next());
    writer.add({run.value, index - before.index});
    writer.add({value, 1});
    writer.add({run.value, reader.index - index - 1});
    if (!reader.done()) writer.add(reader.next());
    const std::string runs = writer.finish();
    const std::size_t replaced = reader.at - before.previous;
    if (runs.size() <= replaced || value_.bytes().size() - replaced + runs.size() <= sparse_limit_) {
      copy_bytes(string_.splice(header_size + before.previous, replaced, runs.size()), runs);
      return true;
    }
  }
  make_dense();
  return raise_dense(index, value);
}

void HyperLogLog::make_dense() {
  Union all;
  add_to(all);
  assign_body(true, dense_body(all.registers.values()));
}

void HyperLogLog::assign_body(bool dense, std::string_view body) {
  copy_bytes(string_.splice(header_size, this->body().size(), body.size()), body);
  value_.data()[encoding_at] = dense ? 0 : 1;
  mark_stale(value_.data());
}

void HyperLogLog::add_to(Union& all) const {
  if (is_dense()) {
    all.has_dense_part = true;
    return all.registers.raise_all(body().data());
  }
  for (RunReader reader{body()}; !reader.done();) {
    const Run run = reader.next();
    if (run.value == 0) continue;
    for (std::size_t index = reader.index - run.length; index < reader.index; ++index)
      all.registers.raise(index, run.value);
  }
}

void HyperLogLog::assign(const Union& all) {
  const Registers registers = all.registers.values();
  const auto sparse = all.has_dense_part ? std::nullopt : sparse_body(registers);
  if (sparse && header_size + sparse->size() <= std::max(sparse_limit_, value_.bytes().size())) {
    assign_body(false, *sparse);
  } else {
    assign_body(true, dense_body(registers));
  }
}

std::optional<std::int64_t> HyperLogLog::cached_count() const {
  const auto count = load<std::int64_t>(&value_.bytes()[count_at]);
  return count < 0 ? std::nullopt : std::optional(count);
}

std::int64_t HyperLogLog::recount() {
  Histogram histogram{};
  if (is_dense()) {
    Union all;
    add_to(all);
    histogram = kernels::count_registers(all.registers.values());
  } else {
    for (RunReader reader{body()}; !reader.done();) {
      const Run run = reader.next();
      histogram[run.value] += run.length;
    }
  }
  const std::int64_t count = estimate(histogram);
  put(value_.data() + count_at, count);
  return count;
}

}  // namespace aerie::store
