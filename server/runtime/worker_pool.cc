#include "server/runtime/worker_pool.h"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include "server/runtime/log.h"
#include "symbolizer/base/error.h"

namespace gpusym::server {

WorkerPool::WorkerPool(Options options) : options_(std::move(options)) {
  for (size_t i = 0; i < options_.threads; ++i) threads_.emplace_back([this] { Work(); });
}

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  has_work_.notify_all();
}

void WorkerPool::Submit(std::function<void()> job) {
  const std::lock_guard lock(mutex_);
  if (queue_.size() >= options_.max_queued) {
    Fail(ErrorKind::kBusy, "the server is busy: {} requests are waiting (--max-queued); try again shortly",
         queue_.size());
  }
  queue_.push_back(std::move(job));
  has_work_.notify_one();
}

bool WorkerPool::WaitUntilIdle(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  return idle_.wait_until(lock, deadline, [this] { return queue_.empty() && running_ == 0; });
}

size_t WorkerPool::queued() const {
  const std::lock_guard lock(mutex_);
  return queue_.size();
}

size_t WorkerPool::running() const {
  const std::lock_guard lock(mutex_);
  return running_;
}

void WorkerPool::Work() {
  pthread_setname_np(pthread_self(), options_.name.substr(0, 15).c_str());
  // On Linux a priority belongs to one thread, and the threads that it starts inherit it.
  setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + options_.nice);
  std::unique_lock lock(mutex_);
  while (true) {
    has_work_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
    if (queue_.empty()) return;
    std::function<void()> job = std::move(queue_.front());
    queue_.pop_front();
    ++running_;
    lock.unlock();
    try {
      job();
    } catch (const std::exception& error) {
      Log(LogLevel::kError, "a job failed", {{"pool", options_.name}, {"error", error.what()}});
    }
    job = nullptr;  // What it holds is freed outside the lock.
    lock.lock();
    if (--running_ == 0 && queue_.empty()) idle_.notify_all();
  }
}

uint32_t UsableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores)
                                                         : std::thread::hardware_concurrency();
}

}  // namespace gpusym::server
