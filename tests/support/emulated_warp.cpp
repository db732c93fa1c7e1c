#include "tests/support/emulated_warp.h"

#include <ucontext.h>

#include <stdexcept>

namespace gpusign::test {
namespace {

struct Warp {
  struct Lane {
    ucontext_t context;
    std::array<char, size_t{128} << 10> stack;
  };
  const std::function<void(int)>* body = nullptr;
  ucontext_t scheduler;
  std::array<Lane, kWarpSize> lanes;
  int current = 0;
  int finished = 0;
  unsigned runs = 0;
  WarpValues given;
  WarpValues exchanged;
};

Warp& this_warp() {
  thread_local std::vector<Warp> warp(1);  // On the heap: only some threads need its 4 MiB.
  return warp.front();
}

void lane_main() {
  Warp& warp = this_warp();
  (*warp.body)(warp.current);
  ++warp.finished;
}

[[gnu::noinline]] void prepare(Warp::Lane& lane, ucontext_t& scheduler) {
  getcontext(&lane.context);
  lane.context.uc_stack = {lane.stack.data(), 0, lane.stack.size()};
  lane.context.uc_link = &scheduler;
  makecontext(&lane.context, lane_main, 0);
}

[[gnu::noinline]] void resume(Warp& warp, int lane) {
  warp.current = lane;
  swapcontext(&warp.scheduler, &warp.lanes[lane].context);
}

}  // namespace

void run_warp(const std::function<void(int)>& body) {
  Warp& warp = this_warp();
  warp.body = &body;
  warp.finished = 0;
  for (Warp::Lane& lane : warp.lanes) prepare(lane, warp.scheduler);
  // A lane runs alone up to the next exchange. The order changes, so that none is always first.
  for (unsigned turn = warp.runs++; warp.finished == 0; ++turn) {
    for (int i = 0; i < kWarpSize; ++i) resume(warp, turn % 2 == 0 ? i : kWarpSize - 1 - i);
    warp.exchanged = warp.given;
  }
  if (warp.finished != kWarpSize) throw std::logic_error("the lanes of a warp fell out of step");
}

const WarpValues& exchange(uint64_t value) {
  Warp& warp = this_warp();
  warp.given[warp.current] = value;
  swapcontext(&warp.lanes[warp.current].context, &warp.scheduler);
  return warp.exchanged;
}

}  // namespace gpusign::test
