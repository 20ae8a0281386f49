#include "server/process/random.h"

#include <openssl/rand.h>

#include <span>
#include <stdexcept>

namespace aerie {
namespace {

void fill_randomly(std::span<std::byte> bytes) {
  if (RAND_bytes_ex(nullptr, reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(), 0) != 1) {
    throw std::runtime_error("OpenSSL has no source of random bytes");
  }
}

}  // namespace

std::string random_hex(std::size_t length) {
  std::string digits(length, '\0');
  fill_randomly(std::as_writable_bytes(std::span(digits)));
  for (char& digit : digits) digit = "0123456789abcdef"[digit & 0xf];
  return digits;
}

}  // namespace aerie
