#include "store/compression/zstd.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <new>
#include <utility>

#include "base/invariant.h"

namespace aerie::store::zstd {
namespace {

template <class Made>
Made* checked(Made* made) {
  if (!made) throw std::bad_alloc();
  return made;
}

// Frames go without the four bytes that mark one in a file.
constexpr ZSTD_format_e format = ZSTD_f_zstd1_magicless;

ZSTD_DCtx* make_decompression_context() {
  ZSTD_DCtx* context = checked(ZSTD_createDCtx());
  ZSTD_DCtx_setParameter(context, ZSTD_d_format, format);
  return context;
}

}  // namespace

void Free::operator()(ZSTD_CCtx* context) const noexcept { ZSTD_freeCCtx(context); }
void Free::operator()(ZSTD_CDict* dictionary) const noexcept { ZSTD_freeCDict(dictionary); }
void Free::operator()(ZSTD_DDict* dictionary) const noexcept { ZSTD_freeDDict(dictionary); }

Encoding::Encoding(Level level, std::string dictionary) : level_(level), dictionary_(std::move(dictionary)) {
  if (!dictionary_.empty())
    prepared_.reset(
        checked(ZSTD_createCDict(dictionary_.data(), dictionary_.size(), static_cast<int>(level))));
}

std::size_t Encoding::memory() const { return dictionary_.size() + ZSTD_sizeof_CDict(prepared_.get()); }

Compressor::Compressor() : context_(checked(ZSTD_createCCtx())) {
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_format, format);
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_dictIDFlag, 0);
}

std::string_view Compressor::compress(std::string_view text, const Encoding& encoding) {
  if (const std::size_t bound = ZSTD_compressBound(text.size()); frame_.size() < bound) frame_.resize(bound);
  ZSTD_CCtx_reset(context_.get(), ZSTD_reset_session_only);
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, static_cast<int>(encoding.level_));
  ZSTD_CCtx_refCDict(context_.get(), encoding.prepared_.get());
  const std::size_t size =
      ZSTD_compress2(context_.get(), frame_.data(), frame_.size(), text.data(), text.size());
  // With room for the worst case, it can only lack memory.
  if (ZSTD_isError(size)) throw std::bad_alloc();
  return {frame_.data(), size};
}

Decompressor::Decompressor(std::string_view dictionary) {
  if (!dictionary.empty()) prepared_.reset(checked(ZSTD_createDDict(dictionary.data(), dictionary.size())));
}

void Decompressor::decompress(std::string_view frame, std::span<char> text) const {
  static ZSTD_DCtx* const context = make_decompression_context();
  const std::size_t size = ZSTD_decompress_usingDDict(context, text.data(), text.size(), frame.data(),
                                                      frame.size(), prepared_.get());
  invariant(size == text.size(), "what was compressed in memory decompresses");
}

std::size_t Decompressor::memory() const { return ZSTD_sizeof_DDict(prepared_.get()); }

std::size_t text_size(std::string_view frame) {
  ZSTD_frameHeader header;
  invariant(ZSTD_getFrameHeader_advanced(&header, frame.data(), frame.size(), format) == 0,
            "a frame has its header");
  return header.frameContentSize;
}

}  // namespace aerie::store::zstd
