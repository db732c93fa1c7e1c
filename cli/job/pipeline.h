// The one pipeline of every job: chunks are cut one at a time, worked on in parallel, and written
// in the order of their cutting. Each worker has one chunk in hand, so memory follows the number of
// workers and not the input.
#pragma once

#include "cli/job/sequencer.h"
#include "formats/io/source.h"

namespace gpusign {

// A chunk's place in the order.
class Turn {
 public:
  Turn(Sequencer& order, uint64_t chunk) : order_(order), chunk_(chunk) {}

  // Waits until all earlier chunks are written. The turn then lasts until write() has returned.
  void await() { order_.await_turn(chunk_); }

  // Lets workers number their records before their turn: each announces its chunk's extent, and
  // learns where the chunk starts. If any chunk of a pipeline announces, every one must.
  void announce(Extent extent) { order_.publish(chunk_, extent); }
  Extent await_start(size_t input) { return order_.await_start(chunk_, input); }

  // Hints that Worker::cut() may set.
  bool is_last = false;  // Nothing is likely to follow, so no further worker is started.
  bool is_huge = false;  // Nothing else is cut until it is written, and then its worker is freed.

 private:
  Sequencer& order_;
  uint64_t chunk_;
};

// The steps of a job. Each thread has its own worker, and calls these in a loop.
class Worker {
 public:
  virtual ~Worker() = default;

  // Takes the next chunk; false at the end. One thread at a time, so it should do little.
  virtual bool cut(Turn& turn) = 0;

  // Parses the chunk, runs the engine and renders a page. Workers do this in parallel.
  virtual void work(Turn& turn) = 0;

  // Writes the page, in the chunk's turn. It may overlap another worker's cut().
  virtual void write() = 0;

  // What is left of the write once the turn has passed on.
  virtual void finish_write() {}

  // Follows the worker's last chunk.
  virtual void finish() {}

  // Ends another worker's wait for input in cut(), after this one has failed.
  virtual void cancel() {}
};

// The caller is the first of at most `workers`; each chunk starts another. `make_worker` is called
// by one thread at a time. The first exception stops them all, and is thrown again here.
void run_workers(unsigned workers, const std::function<std::unique_ptr<Worker>()>& make_worker);

template <class SomeWorker, class... Shared>
void run_pipeline(unsigned workers, Shared&&... shared) {
  run_workers(workers, [&] { return std::make_unique<SomeWorker>(shared...); });
}

// The input that is being cut, which another thread may cancel.
template <class Open>
class CurrentInput {
 public:
  // The open input, for the thread that cuts. set() throws InputCancelled after cancel().
  [[nodiscard]] const std::shared_ptr<Open>& get() const { return open_; }
  void set(std::shared_ptr<Open> open) {
    const std::scoped_lock lock(mutex_);
    if (cancelled_) throw InputCancelled();
    open_ = std::move(open);
  }

  void cancel() {
    const std::scoped_lock lock(mutex_);
    cancelled_ = true;
    if (open_) open_->cancel();
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<Open> open_;
  bool cancelled_ = false;
};

}  // namespace gpusign
