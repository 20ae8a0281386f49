#include <liburing.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>

#include "eventloop/backends/backends.h"

namespace aerie::eventloop {
namespace {

// Makes a whole list of transfers in one system call. Waiting is left to epoll, since a poll through the ring
// is level-triggered only if it is submitted anew after each event.
class UringBackend final : public Backend {
 public:
  UringBackend() {
    check(io_uring_queue_init(capacity, &ring_, 0), "io_uring_setup");
    if (has_transfers()) return;
    io_uring_queue_exit(&ring_);
    check(-EOPNOTSUPP, "this kernel's io_uring cannot receive and send, which takes Linux 5.6");
  }
  UringBackend(const UringBackend&) = delete;
  ~UringBackend() override { io_uring_queue_exit(&ring_); }

  std::string_view name() const override { return "io_uring"; }
  void watch(int fd, Events before, Events after) override { epoll_->watch(fd, before, after); }
  void unwatch(int fd, Events before, Events after) noexcept override { epoll_->unwatch(fd, before, after); }
  void wait(Timeout timeout, std::vector<ReadyFile>& ready) override { epoll_->wait(timeout, ready); }

  void receive(std::span<Read> reads) override {
    if (reads.size() < 2) return Backend::receive(reads);
    run(reads, [](io_uring_sqe* entry, const Read& read) {
      io_uring_prep_recv(entry, read.fd, read.room.data(), read.room.size(), MSG_DONTWAIT);
    });
  }

  void send(std::span<Write> writes) override {
    if (writes.size() < 2) return Backend::send(writes);
    run(writes, [](io_uring_sqe* entry, const Write& write) {
      io_uring_prep_send(entry, write.fd, write.bytes.data(), write.bytes.size(),
                         MSG_DONTWAIT | MSG_NOSIGNAL);
    });
  }

 private:
  static constexpr unsigned capacity = 64;

  static void check(int result, const char* what) {
    if (result < 0) throw std::system_error(-result, std::generic_category(), what);
  }

  // A kernel that lacks an operation makes the ring all the same, and then fails every transfer. One that is
  // too old to be asked has neither.
  bool has_transfers() {
    const std::unique_ptr<io_uring_probe, decltype(&io_uring_free_probe)> probe(
        io_uring_get_probe_ring(&ring_), io_uring_free_probe);
    return probe && io_uring_opcode_supported(probe.get(), IORING_OP_RECV) != 0 &&
           io_uring_opcode_supported(probe.get(), IORING_OP_SEND) != 0;
  }

  // With MSG_DONTWAIT a transfer ends with EAGAIN instead of waiting, so none outlasts this call.
  template <class Transfer, class Prepare>
  void run(std::span<Transfer> transfers, Prepare prepare) {
    for (std::size_t queued = 0, finished = 0; finished < transfers.size();) {
      for (; queued < std::min(transfers.size(), finished + capacity); ++queued) {
        io_uring_sqe* entry = io_uring_get_sqe(&ring_);
        prepare(entry, transfers[queued]);
        io_uring_sqe_set_data64(entry, queued);
      }
      const int result = io_uring_submit_and_wait(&ring_, 1);
      if (result != -EINTR && result != -EAGAIN) check(result, "io_uring_enter");
      for (io_uring_cqe* done = nullptr; io_uring_peek_cqe(&ring_, &done) == 0;) {
        transfers[done->user_data].result = done->res;
        io_uring_cqe_seen(&ring_, done);
        if (++finished == queued) break;
      }
    }
  }

  std::unique_ptr<Backend> epoll_ = make_epoll_backend();
  io_uring ring_{};
};

}  // namespace

std::unique_ptr<Backend> make_io_uring_backend() { return std::make_unique<UringBackend>(); }

}  // namespace aerie::eventloop
