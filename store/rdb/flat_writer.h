#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/keyspace/frozen_arrays.h"
#include "store/rdb/codec.h"
#include "store/rdb/long_string_writer.h"

namespace aerie::store::rdb {

// The bytes that are being saved: a value's own, or those of its frozen view.
class FlatSource {
 public:
  explicit FlatSource(const FlatArrays& arrays) : arrays_(&arrays) {}
  explicit FlatSource(FrozenArrays& view) : view_(&view) {}

  void read(std::size_t index, std::size_t offset, std::span<char> out) const;
  // See FrozenArrays::pass().
  void pass(std::size_t index, std::size_t offset) const {
    if (view_) view_->pass(index, offset);
  }

 private:
  const FlatArrays* arrays_ = nullptr;
  FrozenArrays* view_ = nullptr;
};

// Writes a module's value that is short fields and FlatArrays. The type first lists all of them, which notes
// the short fields as they are then. The arrays' bytes are read later, a slice at a time.
class FlatWriter {
 public:
  explicit FlatWriter(Compression compression) : compression_(compression) {}
  virtual ~FlatWriter() = default;

  FieldWriter fields() { return FieldWriter(output_); }
  // The next of the arrays, from the first on, as a text field.
  void add_array(std::size_t size);

  // Appends a little, and says whether more is to come.
  virtual bool write_some(Output& out, const FlatSource& source);

 private:
  struct Array {
    // How much of `fields_` comes before it.
    std::size_t fields_end;
    std::size_t size;
  };

  void write_fields(Output& out, std::size_t end);

  Compression compression_;
  Buffer fields_;
  Output output_{fields_};
  std::vector<Array> arrays_;
  std::size_t fields_written_ = 0;
  std::size_t arrays_written_ = 0;
  std::optional<LongStringWriter> long_array_;
};

// For a Codec's write() and freeze().
void write_flat(Buffer& out, const FlatArrays& arrays, FlatWriter& writer, Compression compression);
std::unique_ptr<FrozenWriter> freeze_flat(Collection& collection, FlatArrays& arrays,
                                          std::unique_ptr<FlatWriter> writer, Compression compression);
// For its freeze_as_commands(). `command` is the filter's LOADCHUNK.
std::unique_ptr<FrozenWriter> freeze_as_chunks(const Entry& entry, AppendCommand append, FlatArrays& arrays,
                                               std::string_view command, std::string_view header);

// The codec of an `Object` that has arrays().
template <class Object>
class FlatCodec : public ModuleCodec {
 public:
  void write(Buffer& out, const Value& value, const WriteOptions& options) const final {
    const auto& object = value.object<Object>();
    write_flat(out, object.arrays(), *make_writer(object, options.compression), options.compression);
  }
  std::unique_ptr<FrozenWriter> freeze(const Entry& entry, const WriteOptions& options) const final {
    Object& object = object_of(entry);
    return freeze_flat(object, object.arrays(), make_writer(object, options.compression),
                       options.compression);
  }

 protected:
  ~FlatCodec() = default;
  static Object& object_of(const Entry& entry) { return static_cast<Object&>(*entry.object()); }

 private:
  virtual std::unique_ptr<FlatWriter> make_writer(const Object& object, Compression compression) const = 0;
};

}  // namespace aerie::store::rdb
