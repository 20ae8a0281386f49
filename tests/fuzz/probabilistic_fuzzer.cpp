#include <array>
#include <optional>
#include <string>

#include "store/rdb/value_reader.h"
#include "store/types/bloom/bloom_filter.h"
#include "store/types/cms/count_min.h"
#include "store/types/cuckoo/cuckoo_filter.h"
#include "store/types/tdigest/estimates.h"
#include "store/types/topk/top_k.h"
#include "tests/fuzz/fuzzing.h"

using namespace aerie;
using namespace aerie::store;

namespace {

// The server's own limit is maxmemory.
constexpr std::size_t budget = std::size_t{256} * 1024;
constexpr std::array types{Type::bloom, Type::cuckoo, Type::cms, Type::topk, Type::tdigest};

std::optional<OwnedValue> read(Type type, std::string_view fields) try {
  rdb::Input in(fields);
  const rdb::Codec& codec = rdb::codec_of(type);
  const auto reader = codec.make_reader(in, {});
  OwnedValue value(type);
  reader->start(rdb::Code::module, codec.module_id().value_or(rdb::ModuleId(0)).version());
  while (!reader->read_some(value)) continue;
  return value;
} catch (const rdb::Damage&) {
  return std::nullopt;
}

template <class Filter, class Layout>
std::optional<OwnedValue> from_header(const std::optional<Layout>& layout, std::string_view header) {
  if (!layout || layout->bytes() > budget) return std::nullopt;
  test::require(layout->header() == header);
  OwnedValue value(Filter::value_type);
  value.object<Filter>().init(*layout);
  return value;
}

std::optional<OwnedValue> make(std::size_t kind, std::string_view bytes) {
  if (kind < types.size()) return read(types[kind], bytes);
  if (kind == types.size()) return from_header<BloomFilter>(BloomLayout::from_header(bytes), bytes);
  const auto layout = CuckooLayout::from_header(bytes);
  return from_header<CuckooFilter>(layout && layout->is_valid() ? layout : std::nullopt, bytes);
}

void use(Value& value, int number) {
  const std::string item = std::to_string(number);
  if (value.type() == Type::bloom) {
    auto& filter = value.object<BloomFilter>();
    test::require(filter.add(BloomHash(item), budget) != BloomFilter::Added::yes ||
                  filter.contains(BloomHash(item)));
  } else if (value.type() == Type::cuckoo) {
    auto& filter = value.object<CuckooFilter>();
    const CuckooHash hash(item);
    if (filter.add(hash, budget) != CuckooFilter::Added::yes) return;
    test::require(number % 2 == 0 ? filter.remove(hash) : filter.count(hash) > 0);
  } else if (value.type() == Type::cms) {
    test::require(value.object<CountMinSketch>().add(item, 3) >= 3);
  } else if (value.type() == Type::topk) {
    auto& top = value.object<TopK>();
    top.add(item, 3);
    test::require(top.ranking().size() <= top.shape().k);
  } else {
    auto& digest = value.object<TDigest>();
    digest.compress();
    const Estimates estimates(digest);
    estimates.share_below(estimates.quantile(number / 8.0));
    estimates.trimmed_mean(0, number / 8.0);
    if (digest.summary().weight() < TDigest::max_weight) digest.add({static_cast<double>(number), 1});
  }
}

void require_reload(const Value& value) {
  const auto save = [](const Value& one) {
    rdb::Buffer out;
    rdb::write_value(out, one, {});
    return std::string(out.view());
  };
  constexpr std::size_t id_size = 9;
  const std::string saved = save(value);
  const std::optional<OwnedValue> copy = read(value.type(), std::string_view(saved).substr(id_size));
  test::require(copy && save(*copy) == saved);
}

}  // namespace

// The first byte picks a type's fields, or a filter's LOADCHUNK header. Whatever is accepted can be used, and
// is saved the same after a reload.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  while (reclaim_some()) continue;
  if (size == 0) return 0;
  std::optional<OwnedValue> value = make(data[0] % (types.size() + 2), test::as_text(data + 1, size - 1));
  if (!value) return 0;
  require_reload(*value);
  for (int number = 0; number <= 8; ++number) use(*value, number);
  require_reload(*value);
  return 0;
}
