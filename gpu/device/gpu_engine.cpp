#include "gpu/device/gpu_engine.h"

#include <algorithm>

namespace gpusign {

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

std::unique_ptr<Engine> make_gpu_engine(EngineContext& context) {
  return std::make_unique<GpuEngine>(context, open_cuda_device());
}

}  // namespace gpusign
