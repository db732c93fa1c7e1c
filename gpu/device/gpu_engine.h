#pragma once

#include "gpu/device/slot_pool.h"
#include "gpu/device/wave_runner.h"

namespace gpusign {

// Together these bound the device memory in use, whatever the input and the number of threads.
struct GpuLimits {
  size_t streams = 8;  // as many as the driver has hardware queues by default
  WaveLimits wave = {16384, size_t{192} << 20, size_t{512} << 20};
  size_t key_cache_bytes = size_t{1} << 30;
};

// The usual limits, or smaller ones that fit. Throws EngineError if none do.
GpuLimits limits_within(size_t free_bytes);

// Each batch takes one of a few streams for its copies and kernels, so the batches of different
// threads overlap.
class GpuEngine : public Engine {
 public:
  GpuEngine(EngineContext& context, std::unique_ptr<Device> device, const GpuLimits& limits = {});
  Backend process(Batch& batch) override;

 private:
  // The device's copy of one of a batch's buffers.
  struct Twin {
    uint8_t* fit(Device& device, Stream& stream, const HostBuffer& buffer);
    DeviceMemory memory;
    size_t capacity = 0;
  };
  struct Slot {
    Slot(DeviceState& state, WaveLimits limits) : runner(state, limits) {}
    Twin input;
    Twin output;
    WaveRunner runner;
  };

  DeviceState state_;
  SlotPool<Slot> slots_;
};

}  // namespace gpusign
