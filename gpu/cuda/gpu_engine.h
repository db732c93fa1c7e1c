#pragma once

#include <shared_mutex>

#include "gpu/base/slot_pool.h"
#include "gpu/runtime/wave_runner.h"

namespace gpusign {

// The limits that bound the device memory in use, whatever the input and the number of threads.
struct GpuLimits {
  size_t streams = 8;  // as many as the driver has hardware queues by default
  WaveLimits wave = {16384, size_t{192} << 20, size_t{512} << 20};
  size_t key_cache_bytes = size_t{1} << 30;
};

// The usual limits, or smaller ones that fit. Throws EngineError if none do.
GpuLimits limits_within(size_t free_bytes);

// About half of `limits`, or nothing if they are the least that can run a batch.
std::optional<GpuLimits> limits_below(GpuLimits limits);

// The GPU back end. Each batch takes one of a few streams for its copies and kernels, so the
// batches of different threads overlap. When the card runs out of memory, the engine frees its own,
// lowers its limits and does the batch again. It throws OutOfDeviceMemory only if the least limits
// do not fit.
class GpuEngine : public Engine {
 public:
  GpuEngine(EngineContext& context, std::unique_ptr<Device> device, const GpuLimits& limits = {});
  Backend process(Batch& batch) override;

 private:
  // The device's copy of one of a batch's buffers.
  struct Twin {
    // Both give it room for the buffer, and the second also uploads that.
    uint8_t* fit(Device& device, Stream& stream, const HostBuffer& buffer);
    uint8_t* fill(Device& device, Stream& stream, const HostBuffer& buffer);
    DeviceMemory memory;
    size_t capacity = 0;
  };
  struct Slot {
    Slot(DeviceState& state, const GpuLimits& limits)
        : runner(state, limits.wave, limits.streams) {}
    Twin input;
    Twin output;
    Twin text;
    WaveRunner runner;
  };

  void renew_slots();
  void run(Batch& batch);
  bool make_room(unsigned failed_generation);

  DeviceState state_;
  // Locked before in_use_, so that new batches cannot starve make_room().
  std::mutex gate_;
  // Running batches share it. The three members below change only while it is held exclusively.
  std::shared_mutex in_use_;
  GpuLimits limits_;
  unsigned generation_ = 0;  // How often the limits have been lowered.
  std::unique_ptr<SlotPool<Slot>> slots_;
};

}  // namespace gpusign
