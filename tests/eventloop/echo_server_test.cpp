#include <gtest/gtest.h>
#include <sys/socket.h>

#include <string>
#include <thread>

#include "eventloop/backend.h"
#include "tests/support/backends.h"
#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/random.h"
#include "tests/support/socket.h"

namespace aerie::test {
namespace {

void send_and_finish(const Socket& socket, const std::string& bytes) {
  send(socket.descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  shutdown(socket.descriptor(), SHUT_WR);
}

std::string receive_all(const Socket& socket) {
  std::string bytes;
  char buffer[64 * 1024];
  for (ssize_t count = 0; (count = recv(socket.descriptor(), buffer, sizeof buffer, 0)) > 0;) {
    bytes.append(buffer, count);
  }
  return bytes;
}

TEST(EchoServer, ServesOneClientWhileAnotherIsNotReading) {
  const std::string flood = Random(1).bytes(16 << 20);  // More than the sockets' buffers hold.
  for (const std::string_view backend : eventloop::backend_names()) {
    if (!require_backend(backend)) continue;
    const TemporaryFolder folder;
    const Process server({.command = {ECHO_SERVER_BINARY, "0", std::string(backend)}}, folder.path(),
                         folder.path("output"));
    std::string greeting;
    ASSERT_TRUE(eventually([&] { return (greeting = read_file(folder.path("output"))).ends_with('\n'); }));
    ASSERT_TRUE(greeting.starts_with("Echoing with " + std::string(backend))) << greeting;
    const int port = std::stoi(greeting.substr(greeting.rfind(' ')));

    const Socket slow = Socket::connect_tcp(port);
    const std::jthread sender([&] { send_and_finish(slow, flood); });
    const Socket quick = Socket::connect_tcp(port);
    send_and_finish(quick, "hello");
    EXPECT_EQ(receive_all(quick), "hello");
    EXPECT_TRUE(receive_all(slow) == flood) << backend;
  }
}

}  // namespace
}  // namespace aerie::test
