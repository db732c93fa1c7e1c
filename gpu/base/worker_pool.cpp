#include "gpu/base/worker_pool.h"

#include <algorithm>

#include "gpu/base/extra_thread.h"
#include "gpu/base/stack_wiping.h"

namespace gpusign {

WorkerPool::~WorkerPool() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  work_available_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void WorkerPool::for_each(size_t count, const std::function<void(size_t)>& body) {
  if (count <= 1 || threads_ <= 1) {
    for (size_t step = 0; step < count; ++step) body(step);
    return;
  }
  Loop loop{body, count};
  std::unique_lock lock(mutex_);
  while (helpers_.size() + 1 < std::min<size_t>(threads_, count)) {
    if (!try_add_thread(helpers_, [this] { help(); })) break;
  }
  open_loops_.push_back(&loop);
  work_available_.notify_all();
  while (loop.next < loop.count) run_step(loop, lock);
  work_available_.notify_one();  // A waiting thread may now take this one's place.
  loop_finished_.wait(lock, [&] { return loop.running == 0; });
  if (loop.failure) std::rethrow_exception(loop.failure);
}

void WorkerPool::run_step(Loop& loop, std::unique_lock<std::mutex>& lock) {
  const size_t step = loop.next++;
  if (loop.next == loop.count) std::erase(open_loops_, &loop);
  ++loop.running;
  ++busy_;
  lock.unlock();
  std::exception_ptr failure;
  try {
    loop.body(step);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  --busy_;
  if (failure && !loop.failure) {
    loop.failure = failure;
    loop.next = loop.count;
    std::erase(open_loops_, &loop);
  }
  if (--loop.running == 0 && loop.next == loop.count) loop_finished_.notify_all();
}

void WorkerPool::help() {
  const StackWipingScope wiping;
  std::unique_lock lock(mutex_);
  for (;;) {
    work_available_.wait(lock,
                         [&] { return closing_ || (!open_loops_.empty() && busy_ < threads_); });
    if (closing_) return;
    run_step(*open_loops_.front(), lock);
  }
}

}  // namespace gpusign
