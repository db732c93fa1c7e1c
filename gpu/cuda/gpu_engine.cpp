#include "gpu/cuda/gpu_engine.h"

#include <algorithm>

namespace gpusign {
namespace {

constexpr size_t kMiB = size_t{1} << 20;
constexpr size_t kLeastScratch = 24 * kMiB;

}  // namespace

GpuLimits limits_within(size_t free_bytes) {
  constexpr size_t kForCode = 64 * kMiB;   // Kernels are loaded at their first launch.
  constexpr size_t kForBatch = 40 * kMiB;  // A stream's buffers and tasks.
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

std::optional<GpuLimits> limits_below(GpuLimits limits) {
  WaveLimits& wave = limits.wave;
  if (limits.streams == 1 && limits.key_cache_bytes == 0 && wave.scratch_bytes <= kLeastScratch &&
      wave.most_scratch_bytes == 0) {
    return std::nullopt;
  }
  limits.key_cache_bytes = limits.streams > 1 ? limits.key_cache_bytes / 4 : 0;
  limits.streams = (limits.streams + 1) / 2;
  if (wave.scratch_bytes > kLeastScratch) {
    wave.scratch_bytes = std::max(wave.scratch_bytes / 2 / kMiB * kMiB, kLeastScratch);
  }
  wave.most_scratch_bytes = 0;
  return limits;
}

GpuEngine::GpuEngine(EngineContext& context, std::unique_ptr<Device> device,
                     const GpuLimits& limits)
    : state_(context, std::move(device), limits.key_cache_bytes), limits_(limits) {
  renew_slots();
}

void GpuEngine::renew_slots() {
  slots_ = std::make_unique<SlotPool<Slot>>(
      limits_.streams, [this] { return std::make_unique<Slot>(state_, limits_); });
}

uint8_t* GpuEngine::Twin::fit(Device& device, Stream& stream, const HostBuffer& buffer) {
  constexpr size_t kSmallest = size_t{8} << 20;  // Large, since regrowing stalls every stream.
  if (buffer.size() > capacity) {
    capacity = 0;
    memory.reset();
    const size_t size = std::max(buffer.capacity(), kSmallest);
    memory = device.allocate(size);
    stream.clear(memory.get(), size);  // The padding between results is downloaded too.
    capacity = size;
  }
  return memory.get();
}

uint8_t* GpuEngine::Twin::fill(Device& device, Stream& stream, const HostBuffer& buffer) {
  uint8_t* copy = fit(device, stream, buffer);
  if (buffer.size() != 0) stream.upload(copy, buffer.data(), buffer.size());
  return copy;
}

// Runs a batch, and runs all of it again if memory ran out. That is safe: none of its signatures
// has left the engine, and each wave reserves new random streams.
Backend GpuEngine::process(Batch& batch) {
  while (true) {
    std::unique_lock gate(gate_);
    std::shared_lock use(in_use_);
    gate.unlock();
    const unsigned generation = generation_;
    try {
      run(batch);
      return Backend::kGpu;
    } catch (const OutOfDeviceMemory&) {
      use.unlock();
      if (!make_room(generation)) throw;
    }
  }
}

// Waits for the running batches, frees the engine's memory and lowers its limits. Batches that
// failed under the same limits lower them only once. False if they cannot be lowered.
bool GpuEngine::make_room(unsigned failed_generation) {
  const std::scoped_lock gate(gate_);
  const std::scoped_lock alone(in_use_);
  if (generation_ != failed_generation) return true;
  const std::optional<GpuLimits> lower = limits_below(limits_);
  if (lower) {
    limits_ = *lower;
    ++generation_;
  }
  renew_slots();
  state_.key_cache.reset(limits_.key_cache_bytes);
  return lower.has_value();
}

// One try at a batch. Its buffers are pinned even when memory is short: of unpinned ones the driver
// would keep a copy, secret keys included.
void GpuEngine::run(Batch& batch) {
  lay_out_results(batch);
  if (batch.units() == 0) return;
  Device& device = *state_.device;
  device.pin(batch.input);
  device.pin(batch.output);
  if (batch.text != nullptr) device.pin(*batch.text);
  slots_->with_slot([&](Slot& slot) {
    Stream& stream = slot.runner.stream();
    try {
      const WaveRunner::Work work = {
          batch, slot.input.fill(device, stream, batch.input),
          slot.output.fit(device, stream, batch.output),
          batch.text != nullptr ? slot.text.fill(device, stream, *batch.text) : nullptr};
      work.hash_text(device, stream.queue());
      slot.runner.run(work, 0, batch.items.size());
      if (batch.output.size() != 0) {
        stream.download(batch.output.data(), work.output, batch.output.size());
      }
      if (batch.items.empty()) stream.download(batch.input.data(), work.input, batch.input.size());
      stream.wait();
    } catch (const OutOfDeviceMemory&) {
      stream.abandon();  // Queued work must not touch memory that the retry frees or reuses.
      throw;
    }
  });
}

}  // namespace gpusign
