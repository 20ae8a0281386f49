#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "base/command_word.h"
#include "store/keyspace/entry.h"
#include "store/rdb/frozen_writer.h"
#include "store/rdb/words.h"

namespace aerie::store::rdb {

// Appends the commands that make a key on another server, in one step.
void write_as_commands(Buffer& out, const Entry& entry, AppendCommand append);

// The same for a big value, in slices that are each quick to send and to run. A slot's migration sends these.
class CommandWriter : public FrozenWriter {
 public:
  // As FrozenWriter::freeze().
  static std::unique_ptr<FrozenWriter> freeze(const Entry& entry, AppendCommand append);

 protected:
  // `adding` is the command that takes the key and then items, if the type has one.
  CommandWriter(const Entry& entry, AppendCommand append, std::string_view adding = {})
      : FrozenWriter(Compression::off),
        append_(append),
        key_(entry.key()),
        expiry_(entry.expiry()),
        adding_(adding) {}

  const std::string& key() const { return key_; }
  bool has_time() const {
    return commands_.size() + items_.bytes() + work_per_item * items_.size() < work_per_slice;
  }
  // An item's words, for a later `adding` command.
  void add_item(std::initializer_list<std::string_view> words) {
    for (const std::string_view word : words) items_.add(word);
  }
  void add_command(std::initializer_list<Word> head, std::span<const std::string_view> tail = {}) {
    append_(commands_, head, tail);
  }

 private:
  // A few items or commands. False after the last.
  virtual bool write_commands() = 0;
  bool write_items(Output& out) final;

  AppendCommand append_;
  std::string key_;
  Expiry expiry_;
  std::string_view adding_;
  Words items_;
  std::string commands_;
};

}  // namespace aerie::store::rdb
