#include "store/rdb/flat_writer.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "store/rdb/command_writer.h"

namespace aerie::store::rdb {
namespace {

class FrozenFlatWriter final : public FrozenWriter {
 public:
  FrozenFlatWriter(Collection& collection, FlatArrays& arrays, std::unique_ptr<FlatWriter> writer,
                   Compression compression)
      : FrozenWriter(compression), view_(collection, arrays), writer_(std::move(writer)) {}

 private:
  Frozen& view() override { return view_; }
  bool write_items(Output& out) override { return writer_->write_some(out, FlatSource(view_)); }

  FrozenArrays view_;
  std::unique_ptr<FlatWriter> writer_;
};

// The header has the iterator 1, and each chunk 1 more than the position of its end.
class ChunkWriter final : public CommandWriter {
 public:
  ChunkWriter(const Entry& entry, AppendCommand append, FlatArrays& arrays, std::string_view command,
              std::string_view header)
      : CommandWriter(entry, append), view_(*entry.object(), arrays), command_(command) {
    for (std::size_t index = 0; index < arrays.count(); ++index) sizes_.push_back(arrays[index].size());
    add_command({command_, key(), iterator_, header});
  }

 private:
  Frozen& view() override { return view_; }
  bool write_commands() override {
    std::array<char, work_per_slice> chunk;
    const std::size_t size = std::min(chunk.size(), sizes_[index_] - offset_);
    view_.read(index_, offset_, {chunk.data(), size});
    iterator_ += static_cast<std::int64_t>(size);
    add_command({command_, key(), iterator_, std::string_view(chunk.data(), size)});
    view_.pass(index_, offset_ += size);
    if (offset_ < sizes_[index_]) return true;
    offset_ = 0;
    return ++index_ < sizes_.size();
  }

  FrozenArrays view_;
  std::string_view command_;
  std::vector<std::size_t> sizes_;
  std::size_t index_ = 0;
  std::size_t offset_ = 0;
  std::int64_t iterator_ = 1;
};

}  // namespace

void FlatSource::read(std::size_t index, std::size_t offset, std::span<char> out) const {
  if (view_) return view_->read(index, offset, out);
  std::memcpy(out.data(), (*arrays_)[index].data() + offset, out.size());
}

void FlatWriter::add_array(std::size_t size) {
  fields().tagged(FieldTag::text);
  arrays_.push_back({fields_.size(), size});
}

void FlatWriter::write_fields(Output& out, std::size_t end) {
  for (; fields_written_ < end; ++fields_written_) out.raw(fields_.view()[fields_written_]);
}

bool FlatWriter::write_some(Output& out, const FlatSource& source) {
  if (arrays_written_ == arrays_.size()) {
    write_fields(out, fields_.size());
    return false;
  }
  const Array& array = arrays_[arrays_written_];
  write_fields(out, array.fields_end);
  std::array<char, work_per_slice> slice;
  if (array.size <= slice.size()) {
    source.read(arrays_written_, 0, {slice.data(), array.size});
    out.string({slice.data(), array.size});
  } else {
    if (!long_array_) long_array_.emplace(array.size, compression_);
    const auto [offset, size] = long_array_->wanted();
    source.read(arrays_written_, offset, {slice.data(), size});
    const bool is_whole = long_array_->write_some(out.take_whole_slice(), {slice.data(), size});
    source.pass(arrays_written_, long_array_->passed());
    if (!is_whole) return true;
    long_array_.reset();
  }
  source.pass(++arrays_written_, 0);
  return true;
}

void write_flat(Buffer& out, const FlatArrays& arrays, FlatWriter& writer, Compression compression) {
  Output output(out, compression);
  while (writer.write_some(output, FlatSource(arrays))) continue;
}

std::unique_ptr<FrozenWriter> freeze_flat(Collection& collection, FlatArrays& arrays,
                                          std::unique_ptr<FlatWriter> writer, Compression compression) {
  return std::make_unique<FrozenFlatWriter>(collection, arrays, std::move(writer), compression);
}

std::unique_ptr<FrozenWriter> freeze_as_chunks(const Entry& entry, AppendCommand append, FlatArrays& arrays,
                                               std::string_view command, std::string_view header) {
  return std::make_unique<ChunkWriter>(entry, append, arrays, command, header);
}

}  // namespace aerie::store::rdb
