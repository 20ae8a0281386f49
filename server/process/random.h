#pragma once

#include <cstddef>
#include <string>

// Values that nobody can predict, from OpenSSL's generator. They throw std::runtime_error if it fails.
namespace aerie {

// `length` lower-case hexadecimal digits. Run and replication ids have 40.
std::string random_hex(std::size_t length);

}  // namespace aerie
