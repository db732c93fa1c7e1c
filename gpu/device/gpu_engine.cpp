#include "gpu/device/gpu_engine.h"

#include <algorithm>

namespace gpusign {

GpuLimits limits_within(size_t free_bytes) {
  constexpr size_t kMiB = size_t{1} << 20;
  constexpr size_t kForCode = 64 * kMiB;   // Kernels are loaded at their first launch.
  constexpr size_t kForBatch = 40 * kMiB;  // A stream's input, output and tasks.
  constexpr size_t kLeastScratch = 24 * kMiB;
  constexpr size_t kLeast = kForCode + 2 * (kForBatch + kLeastScratch);
  if (free_bytes < kLeast) {
    throw EngineError("no GPU: it has " + std::to_string(free_bytes / kMiB) + " MiB free, and " +
                      std::to_string(kLeast / kMiB) + " are needed");
  }
  GpuLimits limits;
  limits.key_cache_bytes = std::min(limits.key_cache_bytes, (free_bytes - kForCode) / 4);
  const size_t left = free_bytes - kForCode - limits.key_cache_bytes;
  limits.streams = std::min(limits.streams, left / (kForBatch + kLeastScratch));
  limits.wave.scratch_bytes =
      std::min(limits.wave.scratch_bytes, (left / limits.streams - kForBatch) / kMiB * kMiB);
  if (left / limits.streams < 3 * limits.wave.most_scratch_bytes)
    limits.wave.most_scratch_bytes = 0;
  return limits;
}

GpuEngine::GpuEngine(EngineContext& context, std::unique_ptr<Device> device,
                     const GpuLimits& limits)
    : state_(context, std::move(device), limits.key_cache_bytes),
      slots_(limits.streams,
             [this, wave = limits.wave] { return std::make_unique<Slot>(state_, wave); }) {}

uint8_t* GpuEngine::Twin::fit(Device& device, Stream& stream, const HostBuffer& buffer) {
  constexpr size_t kSmallest = size_t{8} << 20;  // Freeing stalls every stream: seldom regrow.
  if (buffer.size() > capacity) {
    capacity = 0;
    memory.reset();
    const size_t size = std::max(buffer.capacity(), kSmallest);
    memory = device.allocate(size);
    stream.clear(memory.get(), size);  // The gaps between results come back with them.
    capacity = size;
  }
  return memory.get();
}

Backend GpuEngine::process(Batch& batch) {
  lay_out_results(batch);
  if (batch.items.empty()) return Backend::kGpu;
  Device& device = *state_.device;
  device.pin(batch.input);
  device.pin(batch.output);
  slots_.with_slot([&](Slot& slot) {
    Stream& stream = slot.runner.stream();
    const WaveRunner::Work work = {batch, slot.input.fit(device, stream, batch.input),
                                   slot.output.fit(device, stream, batch.output)};
    if (batch.input.size() != 0) stream.upload(work.input, batch.input.data(), batch.input.size());
    slot.runner.run(work, 0, batch.items.size());
    if (batch.output.size() != 0) {
      stream.download(batch.output.data(), work.output, batch.output.size());
    }
    stream.wait();
  });
  return Backend::kGpu;
}

}  // namespace gpusign
