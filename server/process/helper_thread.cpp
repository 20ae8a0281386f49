#include "server/process/helper_thread.h"

#include <pthread.h>
#include <sys/eventfd.h>

#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "base/scope_guard.h"
#include "eventloop/event_loop.h"
#include "eventloop/file_descriptor.h"
#include "server/process/crash_report.h"
#include "server/process/log.h"

namespace aerie {
namespace {

// The thread inherits a mask of all signals but those of its own crashes.
std::thread start_without_signals(std::function<void()> work) {
  sigset_t blocked;
  sigset_t previous;
  sigfillset(&blocked);
  for (const int signal : crash_signals) sigdelset(&blocked, signal);
  pthread_sigmask(SIG_BLOCK, &blocked, &previous);
  const ScopeGuard restore([&] { pthread_sigmask(SIG_SETMASK, &previous, nullptr); });
  return std::thread(std::move(work));
}

struct Task {
  HelperThread::Job job;
  HelperThread::Completion completion;
  std::exception_ptr error;

  void run() {
    try {
      std::exchange(job, nullptr)();
    } catch (const std::exception& failure) {
      error = std::current_exception();
      if (!completion) log::warning("A background job failed: {}", failure.what());
    }
  }
};

}  // namespace

class HelperThread::State final : private eventloop::FileHandler {
 public:
  State(eventloop::EventLoop& loop, const std::string& name, std::size_t limit) : loop_(loop), limit_(limit) {
    loop_.add_file(wakeup_.get(), eventloop::Events::readable, *this);
    try {
      thread_ = start_without_signals([this] { work(); });
    } catch (...) {
      loop_.remove_file(wakeup_.get());
      throw;
    }
    pthread_setname_np(thread_.native_handle(), name.c_str());
  }

  ~State() override {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    has_work_.notify_one();
    thread_.join();
    loop_.remove_file(wakeup_.get());
    loop_.cancel_timer(delivery_);
  }

  bool is_full() const { return unfinished() >= limit_; }

  std::size_t unfinished() const {
    const std::lock_guard lock(mutex_);
    return queued_.size();
  }

  void submit(Task task) {
    {
      std::unique_lock lock(mutex_);
      made_progress_.wait(lock, [this] { return queued_.size() < limit_; });
      queued_.push_back(std::move(task));
    }
    has_work_.notify_one();
  }

  void drain() {
    do {
      std::unique_lock lock(mutex_);
      made_progress_.wait(lock, [this] { return queued_.empty(); });
    } while (complete_one());
  }

 private:
  void work() {
    std::unique_lock lock(mutex_);
    while (true) {
      has_work_.wait(lock, [this] { return stopping_ || !queued_.empty(); });
      if (queued_.empty()) return;
      Task& task = queued_.front();
      lock.unlock();
      task.run();
      lock.lock();
      if (task.completion) {
        finished_.splice(finished_.end(), queued_, queued_.begin());
        eventfd_write(wakeup_.get(), 1);
      } else {
        queued_.pop_front();
      }
      made_progress_.notify_one();
    }
  }

  void on_ready(int fd, eventloop::Events /*ready*/) override {
    if (delivery_ == eventloop::TimerId{}) {
      delivery_ = loop_.add_timer({}, [this] {
        delivery_ = {};
        complete_finished();
        return eventloop::timer_done;
      });
    }
    eventfd_t count = 0;
    eventfd_read(fd, &count);
  }

  // Takes only those that are finished now, so that a chain of quick jobs cannot hold up the loop.
  void complete_finished() {
    std::unique_lock lock(mutex_);
    std::size_t count = finished_.size();
    lock.unlock();
    while (count > 0 && complete_one()) --count;
  }

  bool complete_one() {
    std::unique_lock lock(mutex_);
    if (finished_.empty()) return false;
    const Task task = std::move(finished_.front());
    finished_.pop_front();
    lock.unlock();
    task.completion(task.error);
    return true;
  }

  eventloop::EventLoop& loop_;
  const std::size_t limit_;
  const eventloop::FileDescriptor wakeup_{
      eventloop::checked(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC), "eventfd")};
  eventloop::TimerId delivery_{};

  mutable std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable made_progress_;
  // Lists, so that the helper hands a task back without allocating. The running task is the first queued.
  std::list<Task> queued_;
  std::list<Task> finished_;
  bool stopping_ = false;
  std::thread thread_;
};

HelperThread::HelperThread(eventloop::EventLoop& loop, const std::string& name, std::size_t limit)
    : state_(std::make_unique<State>(loop, name, limit)) {}

HelperThread::~HelperThread() = default;

bool HelperThread::try_submit(Job job, Completion completion) {
  if (state_->is_full()) return false;
  submit(std::move(job), std::move(completion));
  return true;
}

void HelperThread::submit(Job job, Completion completion) {
  state_->submit({std::move(job), std::move(completion)});
}
std::size_t HelperThread::unfinished() const { return state_->unfinished(); }
void HelperThread::drain() { state_->drain(); }

}  // namespace aerie
