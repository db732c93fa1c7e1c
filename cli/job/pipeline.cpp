#include "cli/job/pipeline.h"

#include <atomic>
#include <thread>

#include "cli/job/sequencer.h"
#include "gpu/base/extra_thread.h"
#include "gpu/base/stack_wiping.h"

namespace gpusign {
namespace {

class Crew {
 public:
  using Factory = std::function<std::unique_ptr<OrderedWorker>()>;

  Crew(unsigned workers, const Factory& make_worker)
      : workers_(workers), make_worker_(make_worker), order_(workers) {}

  void run() {
    work();
    {
      // A worker that was in the middle of take() may still be starting another.
      const std::scoped_lock lock(take_mutex_);
      ended_ = true;
    }
    for (std::thread& thread : threads_) thread.join();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void work() noexcept {
    const StackWipingScope wiping;
    try {
      std::unique_ptr<OrderedWorker> worker;
      while (const std::optional<uint64_t> share = take(worker)) {
        worker->work();
        order_.await_turn(*share);
        worker->deliver();
        order_.pass_turn();
      }
    } catch (...) {
      stop();
    }
  }

  std::optional<uint64_t> take(std::unique_ptr<OrderedWorker>& worker) {
    const std::scoped_lock lock(take_mutex_);
    if (ended_ || failed_) return std::nullopt;
    ended_ = true;  // Stays so if take() throws: its source may be in no state to go on.
    if (!worker) worker = make_worker_();
    if (!worker->take()) return std::nullopt;
    ended_ = false;
    if (threads_.size() + 1 < workers_) try_add_thread(threads_, [this] { work(); });
    return shares_++;
  }

  void stop() {
    if (failed_.exchange(true)) return;
    failure_ = std::current_exception();
    order_.stop();
  }

  const unsigned workers_;
  const Factory& make_worker_;
  Sequencer order_;
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;  // Written by the thread that set `failed_`.

  std::mutex take_mutex_;  // Guards this group.
  bool ended_ = false;
  uint64_t shares_ = 0;
  std::vector<std::thread> threads_;
};

}  // namespace

void run_in_order(unsigned workers,
                  const std::function<std::unique_ptr<OrderedWorker>()>& make_worker) {
  Crew(workers, make_worker).run();
}

}  // namespace gpusign
