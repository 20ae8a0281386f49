#pragma once

#include <memory>
#include <optional>

#include "base/command_word.h"
#include "base/invariant.h"
#include "store/keyspace/encoding_limits.h"
#include "store/keyspace/value.h"
#include "store/rdb/format.h"
#include "store/rdb/frozen_writer.h"
#include "store/rdb/input.h"
#include "store/rdb/module_fields.h"
#include "store/rdb/writer.h"

// This folder frames files and payloads, and knows no type but the string. writer.h and reader.h are for
// files, and payload.h for DUMP and RESTORE. They leave each value to its type's Codec, which works with
// output.h and input.h.
namespace aerie::store::rdb {

// Reads values of one type, one after another, each in as many slices as it takes. It checks every byte, and
// reports damage with require() or refuse(), after which it is of no more use.
class ValueReader {
 public:
  virtual ~ValueReader() = default;

  // The input is at the value's first byte. `version` is that of the file or the payload. For a
  // module's type, the input is past the ID, and `version` is the ID's.
  virtual void start(Code code, int version) = 0;
  // Adds a slice to the value, which starts empty. Says whether it is complete.
  virtual bool read_some(Value& value) = 0;
};

// How one type is saved and loaded.
class Codec {
 public:
  // The oldest format that has the type at all. A file with such a key is written in no older one.
  virtual Format first_format() const = 0;
  // For a type of which only some values need a newer one.
  virtual Needs further_needs(const Value& /*value*/) const { return {}; }
  virtual Needs further_needs_of_all(const Keyspace& /*keyspace*/) const { return {}; }

  // The byte that comes before the key, in a format that can hold the value.
  virtual Code code_for(const Value& value, Format format) const = 0;
  // All of the value, in one step.
  virtual void write(Buffer& out, const Value& value, const WriteOptions& options) const = 0;
  // For a value that takes more than FrozenWriter::largest_small_value. With null, write() is used after all,
  // and all clients wait for it.
  virtual std::unique_ptr<FrozenWriter> freeze(const Entry& entry, const WriteOptions& options) const = 0;
  // The same with a CommandWriter, for a slot's migration. With null, the value goes as one RESTORE.
  virtual std::unique_ptr<FrozenWriter> freeze_as_commands(const Entry& /*entry*/,
                                                           AppendCommand /*append*/) const {
    return nullptr;
  }

  // Whether a value that starts with this byte is of this type.
  virtual bool reads(Code code) const = 0;
  virtual std::optional<ModuleId> module_id() const { return std::nullopt; }
  virtual std::unique_ptr<ValueReader> make_reader(Input& in, const EncodingLimits& limits) const = 0;

 protected:
  ~Codec() = default;
};

// For a type that Redis has in a module. It writes the ID itself: see module_fields.h.
class ModuleCodec : public Codec {
 public:
  Format first_format() const final { return Format::redis_7_0; }
  Code code_for(const Value& /*value*/, Format /*format*/) const final { return Code::module; }
  bool reads(Code /*code*/) const final { return false; }
  std::optional<ModuleId> module_id() const override = 0;

 protected:
  ~ModuleCodec() = default;
};

#define AERIE_DECLARE(name) extern const Codec& name##_codec;
AERIE_FOR_EACH_TYPE(AERIE_DECLARE)
#undef AERIE_DECLARE

inline const Codec& codec_of(Type type) {
#define AERIE_CASE(name) \
  case Type::name: return name##_codec;
  switch (type) { AERIE_FOR_EACH_TYPE(AERIE_CASE) }
#undef AERIE_CASE
  fail_invariant("a value has a known type");
}

}  // namespace aerie::store::rdb
