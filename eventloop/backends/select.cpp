#include <fcntl.h>
#include <sys/select.h>

#include <system_error>

#include "eventloop/backends/backends.h"
#include "eventloop/backends/conversions.h"

namespace aerie::eventloop {
namespace {

class SelectBackend final : public Backend {
 public:
  SelectBackend() {
    FD_ZERO(&readers_);
    FD_ZERO(&writers_);
  }

  std::string_view name() const override { return "select"; }
  std::size_t descriptor_limit() const override { return FD_SETSIZE; }

  void watch(int fd, Events before, Events after) override {
    if (fd >= FD_SETSIZE) {
      throw std::system_error(ERANGE, std::generic_category(),
                              "select cannot watch a descriptor past FD_SETSIZE");
    }
    // One closed descriptor would fail every later wait.
    if (before == Events::none) checked(fcntl(fd, F_GETFD), "select");
    if (has(after, Events::readable)) FD_SET(fd, &readers_);
    if (has(after, Events::writable)) FD_SET(fd, &writers_);
    end_ = std::max(end_, fd + 1);
  }

  void unwatch(int fd, Events /*before*/, Events after) noexcept override {
    if (!has(after, Events::readable)) FD_CLR(fd, &readers_);
    if (!has(after, Events::writable)) FD_CLR(fd, &writers_);
    while (end_ > 0 && !FD_ISSET(end_ - 1, &readers_) && !FD_ISSET(end_ - 1, &writers_)) --end_;
  }

  void wait(Timeout timeout, std::vector<ReadyFile>& ready) override {
    fd_set readable = readers_;
    fd_set writable = writers_;
    const int count = pselect(end_, &readable, &writable, nullptr, TimespecTimeout(timeout).get(), nullptr);
    if (ready_count(count, "select") == 0) return;
    for (int fd = 0; fd < end_; ++fd) {
      const Events events = to_events(FD_ISSET(fd, &readable), FD_ISSET(fd, &writable));
      if (events != Events::none) ready.push_back({fd, events});
    }
  }

 private:
  fd_set readers_;
  fd_set writers_;
  int end_ = 0;  // One past the highest watched descriptor.
};

}  // namespace

std::unique_ptr<Backend> make_select_backend() { return std::make_unique<SelectBackend>(); }

}  // namespace aerie::eventloop
