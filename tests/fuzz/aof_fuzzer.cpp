// Any bytes are read as a manifest and as an AOF. What is read must be what the bytes say, and a file that is
// cut back to where reading stopped must read to its end.
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "server/persistence/aof_reader.h"
#include "server/persistence/manifest.h"
#include "tests/fuzz/fuzzing.h"

namespace aerie::test {
namespace {

class Bytes final : public File {
 public:
  explicit Bytes(std::string_view bytes) : bytes_(bytes) {}

  std::uint64_t size() const override { return bytes_.size(); }
  std::size_t read(std::uint64_t offset, std::span<char> room) const override {
    return bytes_.copy(room.data(), room.size(), offset);
  }
  void write(std::uint64_t /*offset*/, std::string_view /*bytes*/) override { require(false); }
  void truncate(std::uint64_t /*size*/) override { require(false); }
  void sync() override {}
  void start_writeback() override {}
  void drop_cache(std::uint64_t /*offset*/, std::uint64_t /*count*/) override {}

 private:
  std::string_view bytes_;
};

struct Reading {
  AofReader::Status status = AofReader::Status::command;
  std::uint64_t offset = 0;
  std::size_t commands = 0;
};

Reading read_all(std::string_view bytes) {
  const Bytes file(bytes);
  AofReader reader(file, 0);
  Reading reading;
  for (; (reading.status = reader.next()) == AofReader::Status::command; ++reading.commands) {
    std::size_t at = reader.offset();
    require(bytes[at] == '*' && !reader.words().empty());
    for (const std::string_view word : reader.words()) {
      at = bytes.find(word, at);
      require(at != std::string_view::npos);
      at += word.size();
    }
  }
  reading.offset = reader.offset();
  return reading;
}

void check_aof(std::string_view bytes) {
  const Reading whole = read_all(bytes);
  require((whole.status == AofReader::Status::end) == (whole.offset == bytes.size()));
  const Reading cut = read_all(bytes.substr(0, whole.offset));
  require(cut.status == AofReader::Status::end && cut.commands == whole.commands);
}

void check_manifest(std::string_view bytes) {
  std::string text;
  try {
    text = Manifest::parse(bytes).text();
  } catch (const std::runtime_error&) {
    return;
  }
  require(Manifest::parse(text).text() == text);
}

}  // namespace
}  // namespace aerie::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  aerie::test::check_aof(aerie::test::as_text(data, size));
  aerie::test::check_manifest(aerie::test::as_text(data, size));
  return 0;
}
