#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace gpusign {

// A pool that spreads loops over up to `threads` threads, callers included. Each thread starts
// when it is first needed.
class WorkerPool {
 public:
  explicit WorkerPool(unsigned threads) : threads_(threads) {}
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  [[nodiscard]] unsigned threads() const { return threads_; }

  // Runs body(0) … body(count - 1) and waits. The caller takes part, so loops may nest, and several
  // threads may call at once. The first exception cancels the steps not yet begun, and is rethrown.
  void for_each(size_t count, const std::function<void(size_t)>& body);

 private:
  struct Loop {
    const std::function<void(size_t)>& body;
    size_t count;
    size_t next = 0;
    size_t running = 0;
    std::exception_ptr failure = nullptr;
  };

  void run_step(Loop& loop, std::unique_lock<std::mutex>& lock);
  void help();

  const unsigned threads_;
  std::mutex mutex_;  // Guards everything below, and every Loop.
  std::condition_variable work_available_;
  std::condition_variable loop_finished_;
  std::deque<Loop*> open_loops_;  // Oldest first; each has a step not yet begun.
  std::vector<std::thread> helpers_;
  unsigned busy_ = 0;
  bool closing_ = false;
};

}  // namespace gpusign
