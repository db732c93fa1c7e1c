// Parallel work whose results leave in the order that it was taken in.
#pragma once

#include <functional>
#include <memory>

namespace gpusign {

// Each thread has its own, and calls these three in a loop. So memory follows the number of
// threads, and not the amount of work.
class OrderedWorker {
 public:
  virtual ~OrderedWorker() = default;

  // Takes the next share of the work; false at the end. One thread at a time.
  virtual bool take() = 0;
  // Any number at once.
  virtual void work() = 0;
  // One thread at a time, in the order of take(). It may overlap another worker's take().
  virtual void deliver() = 0;
};

// The caller is the first of at most `workers`; each share taken starts another. `make_worker` is
// called by one thread at a time. The first exception stops them all and is thrown again here.
void run_in_order(unsigned workers,
                  const std::function<std::unique_ptr<OrderedWorker>()>& make_worker);

}  // namespace gpusign
