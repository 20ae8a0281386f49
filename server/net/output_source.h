#pragma once

#include <sys/types.h>

namespace aerie {

class Transport;

// What a connection sends in place of replies: bytes that lie elsewhere, such as a replica's stream.
class OutputSource {
 public:
  virtual bool empty() const = 0;
  // One write, with the result and errno of send().
  virtual ssize_t send(Transport& transport) = 0;

 protected:
  ~OutputSource() = default;
};

}  // namespace aerie
