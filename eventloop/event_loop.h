#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "eventloop/backend.h"
#include "eventloop/duration.h"
#include "eventloop/events.h"
#include "eventloop/timer_queue.h"

namespace aerie::eventloop {

// What one pass of the loop does.
enum class Pass : std::uint8_t {
  none = 0,
  file_events = 1,
  time_events = 2,
  all_events = file_events | time_events,
  dont_wait = 4,
  before_sleep = 8,  // Call the before-sleep hook.
  after_sleep = 16,  // Call the after-sleep hook.
  full = all_events | before_sleep | after_sleep,
};

constexpr Pass operator|(Pass a, Pass b) {
  return static_cast<Pass>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}
constexpr bool has(Pass set, Pass wanted) {
  return (static_cast<unsigned>(set) & static_cast<unsigned>(wanted)) != 0;
}

// Waits for descriptors and timers, and calls their handlers, all on one thread.
// Any member but the destructor may be called from any handler, timer or hook. An exception from one of those
// ends the pass, reaches its caller and leaves the loop usable.
class EventLoop {
 public:
  using Hook = std::function<void()>;

  // Watches descriptors below `capacity`. Memory follows the highest one in use, not the capacity.
  explicit EventLoop(std::size_t capacity, std::unique_ptr<Backend> backend = make_backend(),
                     Clock clock = std::chrono::steady_clock::now);
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

  std::string_view backend_name() const { return backend_->name(); }
  TimePoint now() const { return timers_.now(); }

  std::size_t capacity() const { return capacity_; }
  // The backend watches no descriptor from this one up, whatever the capacity.
  std::size_t descriptor_limit() const { return backend_->descriptor_limit(); }
  // Throws std::system_error if a watched descriptor would not fit.
  void resize(std::size_t capacity);

  // Adds `events` to what `fd` is watched for, with `handler` for those directions. It is first called for
  // what the next poll finds. Readable is served before writable unless there is a barrier, and one handler
  // for both is called once. Throws std::system_error, having changed nothing, if `fd` is beyond the capacity
  // or the backend refuses it.
  void add_file(int fd, Events events, FileHandler& handler);
  // Takes effect at once, also within a pass. Removing `writable` removes the barrier too.
  void remove_file(int fd, Events events = Events::both) noexcept;
  Events file_events(int fd) const;
  // The handler for one direction, or null.
  FileHandler* file_handler(int fd, Events direction) const;

  // Many sockets' transfers at once, which costs some backends a single system call: see Backend.
  void receive(std::span<Read> reads) { backend_->receive(reads); }
  void send(std::span<Write> writes) { backend_->send(writes); }

  // Runs `callback` once `delay` has passed on the monotonic clock, but not in the pass that added it.
  // `finalizer` runs exactly once: when the timer ends, throws or is cancelled, or the loop is destroyed.
  TimerId add_timer(Duration delay, TimerCallback callback, TimerFinalizer finalizer = {});
  // False if there is no such timer (any more). A running timer is finalized when it has returned.
  bool cancel_timer(TimerId id) { return timers_.cancel(id); }

  // One pass: the before-sleep hook, a poll that lasts until the nearest timer, the after-sleep hook, file
  // events, time events. Returns how many descriptors and timers were served. A nested pass leaves the rest
  // of the outer one intact, and may call the very file handler that started it.
  int process_events(Pass pass);

  // Makes full passes until stop(), which lets the current pass finish without sleeping.
  void run();
  void stop() { stopping_ = true; }

  // While on, no pass sleeps. Read after the before-sleep hook, which may therefore set it.
  void set_dont_wait(bool dont_wait) { dont_wait_ = dont_wait; }
  void set_before_sleep(Hook hook);
  void set_after_sleep(Hook hook);

 private:
  // Polls are numbered. A registration hears only of polls that began after it was made, so the new owner of
  // a reused descriptor never gets the old one's events.
  using PollNumber = std::uint64_t;

  struct Registration {
    FileHandler* handler = nullptr;
    PollNumber made_after = 0;

    FileHandler* handler_for(PollNumber poll) const { return made_after < poll ? handler : nullptr; }
  };

  struct File {
    Registration reader;
    Registration writer;
    Events events = Events::none;
  };

  const File* find(int fd) const;
  Timeout timeout_for(Pass pass) const;
  bool dispatch(ReadyFile ready, PollNumber poll);

  std::unique_ptr<Backend> backend_;
  std::size_t capacity_;
  std::vector<File> files_;  // By descriptor. Never shrinks, but may move while a handler runs.
  std::size_t watched_ = 0;
  std::vector<ReadyFile> spare_ready_list_;
  PollNumber polls_ = 0;
  // Shared with the pass that is calling them, so that a hook can replace itself.
  std::shared_ptr<const Hook> before_sleep_;
  std::shared_ptr<const Hook> after_sleep_;
  bool dont_wait_ = false;
  bool stopping_ = false;
  TimerQueue timers_;
};

// Waits for one descriptor, with no loop. Returns which of `events` are ready, or none after the timeout.
// An error or a hang-up counts as all of them. Signals do not cut the wait short.
Events wait_for(int fd, Events events, Timeout timeout);

}  // namespace aerie::eventloop
