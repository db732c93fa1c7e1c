#include "cli/job/pipeline.h"

#include "gpu/base/extra_thread.h"
#include "gpu/base/stack_wiping.h"

namespace gpusign {
namespace {

class Pipeline {
 public:
  using Factory = std::function<std::unique_ptr<Worker>()>;

  Pipeline(unsigned workers, const Factory& make_worker)
      : workers_(workers), make_worker_(make_worker), order_(workers) {}

  void run() {
    work();
    {
      // A worker that was in the middle of a cut may still be starting another.
      const std::scoped_lock lock(cut_mutex_);
      ended_ = true;
    }
    for (std::thread& thread : threads_) thread.join();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void work() noexcept {
    const StackWipingScope wiping;
    std::unique_ptr<Worker> worker;
    try {
      while (take_chunk(worker)) {
      }
      if (worker) worker->finish();
    } catch (...) {
      if (failed_.exchange(true)) return;
      failure_ = std::current_exception();
      order_.stop();
      if (worker) worker->cancel();
    }
  }

  bool take_chunk(std::unique_ptr<Worker>& worker) {
    std::unique_lock lock(cut_mutex_);
    if (ended_ || failed_) return false;
    ended_ = true;  // Stays so if cut() throws: its input may be in no state to go on.
    if (!worker) worker = make_worker_();
    Turn turn(order_, chunks_++);
    if (!worker->cut(turn)) return false;
    ended_ = false;
    if (!turn.is_huge) {
      if (!turn.is_last && threads_.size() + 1 < workers_) {
        try_add_thread(threads_, [this] { work(); });
      }
      lock.unlock();
    }
    worker->work(turn);
    turn.await();
    worker->write();
    order_.pass_turn();
    worker->finish_write();
    if (turn.is_huge) std::exchange(worker, nullptr)->finish();
    return true;
  }

  const unsigned workers_;
  const Factory& make_worker_;
  Sequencer order_;
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;  // Written by the thread that set `failed_`.

  std::mutex cut_mutex_;  // Guards this group.
  bool ended_ = false;
  uint64_t chunks_ = 0;
  std::vector<std::thread> threads_;
};

}  // namespace

void run_workers(unsigned workers, const std::function<std::unique_ptr<Worker>()>& make_worker) {
  Pipeline(workers, make_worker).run();
}

}  // namespace gpusign
