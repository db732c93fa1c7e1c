#pragma once

#include <atomic>

#include "gpu/base/slot_pool.h"
#include "gpu/runtime/wave_runner.h"

namespace gpusign {

// The CPU back end. It cuts a batch into slices small enough for a core's cache, and spreads them
// over the worker pool.
class CpuEngine : public Engine {
 public:
  explicit CpuEngine(EngineContext& context, InstructionSet set = instruction_set_in_use());
  Backend process(Batch& batch) override;

  // A callback for each finished slice. It runs on the thread that did the slice.
  using SliceReport = std::function<void(size_t items, double seconds)>;

  // Like process(), but gives up soon after `stop` is set. True if the batch was finished.
  bool process_until(Batch& batch, const std::atomic<bool>& stop, const SliceReport& report);

 private:
  DeviceState state_;
  SlotPool<WaveRunner> runners_;
};

}  // namespace gpusign
