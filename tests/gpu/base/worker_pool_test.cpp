// Loops on the pool of threads.
#include "gpu/base/worker_pool.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace gpusign::test {
namespace {

TEST(WorkerPool, RunsEveryStepOfNestedLoopsOnce) {
  WorkerPool pool(4);
  std::vector<std::atomic<int>> visits(900);
  pool.for_each(30, [&](size_t i) { pool.for_each(30, [&](size_t j) { ++visits[30 * i + j]; }); });
  EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), 900);
}

TEST(WorkerPool, RethrowsAFailure) {
  WorkerPool pool(4);
  const auto body = [](size_t step) {
    if (step == 17) throw std::range_error("seventeen");
  };
  EXPECT_THROW(pool.for_each(100, body), std::range_error);
}

}  // namespace
}  // namespace gpusign::test
