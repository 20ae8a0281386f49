#include "base/digest.h"

#include <openssl/sha.h>

#include "base/hex.h"

namespace aerie {
namespace {

std::array<unsigned char, SHA_DIGEST_LENGTH> sha1(std::string_view bytes) {
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest;
  SHA1(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return digest;
}

}  // namespace

std::string sha1_hex(std::string_view bytes) { return to_hex(sha1(bytes)); }

Digest& Digest::then(std::string_view bytes) {
  bytes_ = sha1(std::string(view()).append(bytes));
  return *this;
}

void Digest::join(const Digest& other) {
  for (std::size_t i = 0; i < bytes_.size(); ++i) bytes_[i] ^= other.bytes_[i];
}

std::string Digest::hex() const { return to_hex(bytes_); }

}  // namespace aerie
