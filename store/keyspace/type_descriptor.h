#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

#include "base/digest.h"
#include "base/invariant.h"
#include "store/keyspace/collection.h"
#include "store/keyspace/event.h"
#include "store/keyspace/type.h"
#include "store/keyspace/value.h"

namespace aerie::store {

// All that the keyspace and the generic commands know of a type. A new type derives from ObjectType, below.
class TypeDescriptor {
 public:
  // How the removal of expired fields reaches replicas and subscribers.
  struct FieldExpiry {
    // It takes the key and then the fields.
    std::string_view command;
    Event event;
  };

  // As TYPE answers.
  virtual std::string_view name() const = 0;
  // What follows "db0_distrib_" in INFO keysizes. Empty for a type that is not shown there.
  virtual std::string_view keysizes_name() const = 0;
  // Its bytes or items, or else 1, in constant time. INFO keysizes goes by it.
  virtual std::size_t length(const Value& value) const = 0;
  // Adds the content for DEBUG DIGEST: the same for equal values, whatever their encoding and history.
  virtual void add_to_digest(const Value& value, Digest& digest) const = 0;

  // As OBJECT ENCODING answers, for a value that is not an object.
  virtual std::string_view packed_encoding(const Value& value) const = 0;
  // The object that a new value starts as, or null if it starts as empty bytes.
  virtual std::unique_ptr<Collection> make_empty() const = 0;
  // For the bytes of an entry that has_references(): a copy of them has been made (1), or is about to go
  // (-1). The latter is undone if the change fails, so what loses its last reference must not be freed at
  // once.
  virtual void count_references(std::string_view /*bytes*/, int /*change*/) const noexcept {}
  // Whether COPY takes such a key.
  virtual bool allows_copy() const { return true; }
  // Only for a type that calls Value::note_field_expiry().
  virtual std::optional<FieldExpiry> field_expiry() const { return std::nullopt; }

 protected:
  ~TypeDescriptor() = default;
};

// A type whose values start as bytes in the entry. That takes a code in its header: see has_header_code().
class PackedType : public TypeDescriptor {
 public:
  std::unique_ptr<Collection> make_empty() const final { return nullptr; }

 protected:
  ~PackedType() = default;
};

// A type whose values are always an `Object`.
template <class Object>
class ObjectType : public TypeDescriptor {
 public:
  std::unique_ptr<Collection> make_empty() const final { return std::make_unique<Object>(); }
  std::string_view packed_encoding(const Value& /*value*/) const final {
    fail_invariant("a value of this type is an object");
  }

 protected:
  ~ObjectType() = default;
};

#define AERIE_DECLARE(name) extern const TypeDescriptor& name##_type;
AERIE_FOR_EACH_TYPE(AERIE_DECLARE)
#undef AERIE_DECLARE

inline const TypeDescriptor& descriptor_of(Type type) {
#define AERIE_CASE(name) \
  case Type::name: return name##_type;
  switch (type) { AERIE_FOR_EACH_TYPE(AERIE_CASE) }
#undef AERIE_CASE
  fail_invariant("a value has a known type");
}

inline std::string_view name_of(Type type) { return descriptor_of(type).name(); }

}  // namespace aerie::store
