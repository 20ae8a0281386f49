#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

struct ZSTD_CCtx_s;
struct ZSTD_CDict_s;
struct ZSTD_DDict_s;

// Compression in memory, which never reaches a file or a replica. This header wraps the library, strings.h
// keeps strings compressed, and training.h makes their dictionaries. All throw std::bad_alloc.
namespace aerie::store::zstd {

struct Free {
  void operator()(ZSTD_CCtx_s* context) const noexcept;
  void operator()(ZSTD_CDict_s* dictionary) const noexcept;
  void operator()(ZSTD_DDict_s* dictionary) const noexcept;
};

// The library's levels.
enum class Level : int { fast = 1, usual = 3, tight = 12 };

// A level and a dictionary, which may be empty. It never changes, so threads can share it.
class Encoding {
 public:
  explicit Encoding(Level level, std::string dictionary = {});

  const std::string& dictionary() const { return dictionary_; }
  std::size_t memory() const;

 private:
  friend class Compressor;

  Level level_;
  std::string dictionary_;
  std::unique_ptr<ZSTD_CDict_s, Free> prepared_;
};

class Compressor {
 public:
  Compressor();
  // The frame lasts until the next call.
  std::string_view compress(std::string_view text, const Encoding& encoding);

 private:
  std::unique_ptr<ZSTD_CCtx_s, Free> context_;
  std::string frame_;
};

// Only for the thread that runs commands.
class Decompressor {
 public:
  explicit Decompressor(std::string_view dictionary = {});

  // `text` has the size that was compressed.
  void decompress(std::string_view frame, std::span<char> text) const;
  std::size_t memory() const;

 private:
  std::unique_ptr<ZSTD_DDict_s, Free> prepared_;
};

// Of the text in a frame.
std::size_t text_size(std::string_view frame);

}  // namespace aerie::store::zstd
