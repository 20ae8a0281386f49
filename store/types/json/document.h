#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "store/keyspace/collection.h"
#include "store/keyspace/frozen.h"
#include "store/types/json/matches.h"
#include "store/types/json/node.h"
#include "store/types/json/sequence.h"

// A Document is one value in the bytes of encoding.h. A small one is packed whole into one node. Bigger
// containers are trees of nodes (containers.h, sequence.h), whose leaves hold packed values again.
//
// Nodes are copied on write (node.h). That gives both a Revision, in which a command makes all its changes
// before any of them shows, and the FrozenDocument that a snapshot reads.
//
// Text and CBOR come in through a Builder (text_reader.h, cbor.h), and go out through printer.h and cbor.h.
// A Path (path.h) selects Matches (matches.h).
namespace aerie::store::json {

class Document;

// The next state of a document. One whose change has thrown is good for nothing but to be dropped.
class Revision {
 public:
  // Of a document that does not exist yet. It starts as null.
  Revision();
  explicit Revision(const Document& document);
  Revision(Revision&&) noexcept = default;
  ~Revision() { root_.discard(); }

  Ref root() const { return Ref(root_->data()); }
  std::size_t memory() const { return root_.memory(); }

  void replace_root(Fragment value);
  void change(Location location, const Change& apply);
  // Of any value but the root.
  void remove(Location location);

 private:
  friend class Document;

  NodePtr root_;
};

class FrozenDocument final : public Frozen {
 public:
  explicit FrozenDocument(Document& document);
  ~FrozenDocument() override { dispose(); }

  Ref root() const { return Ref(root_->data()); }

 private:
  void detach() override;
  bool release_some() override { return root_.dispose_some(); }

  Document& document_;
  NodePtr root_;
};

class Document final : public CollectionOf<Document, Type::json> {
 public:
  Document() = default;
  Document(const Document& other);
  Document(Document&& other) noexcept : root_(std::move(other.root_)) {}

  // Only until it has its first value.
  bool empty() const override { return !root_; }
  std::string_view encoding() const override { return "raw"; }
  std::size_t memory() const override { return heap::rounded(sizeof(Document)) + root_.memory(); }
  bool dispose_some() override { return root_.dispose_some(); }

  Ref root() const { return Ref(root_->data()); }
  const Node& root_node() const { return *root_; }

  void commit(Revision revision) noexcept;
  // Changes one of its values where it lies, which is much quicker than a revision. False if it cannot.
  bool try_overwrite(Ref old_value, Ref new_value) noexcept;

 private:
  friend class FrozenDocument;

  std::uint64_t relocate_some(std::uint64_t cursor) override { return root_.relocate_some(cursor); }
  void note_what_view_keeps(const NodePtr& new_root);

  // A leaf of one value.
  NodePtr root_;
  FrozenDocument* view_ = nullptr;
};

}  // namespace aerie::store::json
