#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "server/config/settings.h"
#include "server/data/dataset.h"
#include "server/data/db_key.h"
#include "server/persistence/disk.h"
#include "server/persistence/load.h"
#include "store/keyspace/database.h"
#include "store/rdb/buffer.h"
#include "store/rdb/reader.h"

namespace aerie {

class Scripting;
class ValueCompression;

// Reads an RDB file into databases of its own. Only when the whole file has proved sound do they and its
// functions replace the dataset's. No snapshot may start meanwhile.
class RdbLoad final : public Load, private store::rdb::Source {
 public:
  struct Parts {
    const Settings& settings;
    Disk disk;
    Clock& clock;
    Dataset& dataset;
    Scripting& scripting;
    ValueCompression& compression;
  };

  struct Options {
    // A replica's keys, and those that an AOF may yet revive, stay although they have expired.
    bool keeps_expired = false;
    // Called just before the old data goes, when nothing can fail any more.
    std::function<void()> before_swap;
    // The file is about to be removed. Dropping it from the page cache would write it to the disk first.
    bool keeps_cache = false;
  };

  // `name` is for messages.
  RdbLoad(const Parts& parts, std::shared_ptr<File> file, std::string name, Options options);
  RdbLoad(const RdbLoad&) = delete;
  RdbLoad& operator=(const RdbLoad&) = delete;
  ~RdbLoad() override;

  bool step() override;
  std::uint64_t total_bytes() const override { return size_; }
  // At the end, where the RDB part of the file stops.
  std::uint64_t loaded_bytes() const override { return reader_.offset(); }
  LoadResult result() const override { return result_; }

 private:
  using Record = store::rdb::Record;

  // A short string whose bucket is on its way from memory. Its key and its text are in `batch_bytes_`.
  struct Batched {
    Record record;
    std::size_t key_size = 0;
    std::size_t text_size = 0;
  };

  std::size_t read(std::span<char> buffer) override;
  std::uint64_t remaining() const override { return size_ - read_; }

  bool read_some();
  void compress_sample_again();
  void grow_table_some();
  void take_key(const Record& record);
  void take_other(const Record& record);
  void insert_batch();
  void insert(const Record& record);
  store::Database& database();
  void swap_in();

  Parts parts_;
  Options options_;
  std::string name_;
  std::shared_ptr<File> file_;
  std::uint64_t size_;
  std::uint64_t read_ = 0;
  store::rdb::Reader reader_;
  Time now_;

  Dataset::Databases databases_;
  int number_ = 0;
  store::Database* selected_ = nullptr;
  // While the selected database grows, ahead of its keys.
  std::optional<store::Cursor> growth_;
  std::size_t expected_keys_ = 0;
  std::vector<std::string> libraries_;
  // The strings that the next dictionary is trained on.
  std::vector<DbKey> samples_;
  std::array<Batched, 16> batch_;
  std::size_t batch_size_ = 0;
  store::rdb::Buffer batch_bytes_;
  LoadResult result_;
};

}  // namespace aerie
