// Keeps chunks in input order while workers handle them at their own pace.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <vector>

namespace gpusign {

// Where a chunk starts, or how far it reaches.
struct Extent {
  size_t input = 0;
  uint64_t records = 0;    // These run on from one input to the next,
  uint64_t positions = 0;  // and these start again.
};

// Chunks are numbered from 0. Each has a slot of its own to wait in, so a step wakes one worker.
class Sequencer {
 public:
  // Thrown from any wait once stop() has been called.
  struct Stopped : std::exception {};

  // At most `in_flight` chunks have been cut and have not yet passed their turn.
  explicit Sequencer(size_t in_flight) : slots_(in_flight + 1) {}

  // Records a chunk's extent. It never waits, so the worker can go straight on to the engine.
  void publish(uint64_t chunk, Extent extent);
  // Waits until all earlier chunks are published.
  Extent await_start(uint64_t chunk, size_t input);

  // The turn to write. A chunk keeps it for as many blocks as it has.
  void await_turn(uint64_t chunk);
  void pass_turn();

  void stop();

 private:
  struct Slot {
    std::condition_variable changed;
    std::optional<Extent> unsummed;
    Extent start;
  };

  Slot& slot(uint64_t chunk) { return slots_[chunk % slots_.size()]; }

  std::mutex mutex_;  // Guards all that follows.
  std::vector<Slot> slots_;
  uint64_t summed_ = 0;  // `sum_` covers the chunks before this one.
  Extent sum_;
  uint64_t turn_ = 0;
  bool stopped_ = false;
};

}  // namespace gpusign
