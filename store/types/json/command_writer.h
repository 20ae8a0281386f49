#pragma once

#include <string>
#include <vector>

#include "store/rdb/command_writer.h"
#include "store/types/json/containers.h"
#include "store/types/json/document.h"

namespace aerie::store::json {

// Rebuilds a big document: each tree is first made empty, and then filled by JSON.ARRAPPEND or JSON.SET.
class DocumentCommandWriter final : public rdb::CommandWriter {
 public:
  DocumentCommandWriter(const Entry& entry, AppendCommand append);

 private:
  struct Open {
    Kind kind;
    Slots slots;
    std::string path;
  };

  Frozen& view() override { return view_; }
  bool write_commands() override;
  void write_elements();
  // The text that a value starts as. If that is not all of it, the rest is written next.
  std::string begin(Ref value, std::string path);

  FrozenDocument view_;
  bool has_root_ = false;
  std::vector<Open> open_;
};

}  // namespace aerie::store::json
