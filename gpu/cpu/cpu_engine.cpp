#include "gpu/cpu/cpu_engine.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "gpu/cpu/host_device.h"
#include "gpu/runtime/composite_engine.h"

namespace gpusign {
namespace {

constexpr WaveLimits kSliceLimits = {32, size_t{768} << 10};
constexpr size_t kKeyCacheBytes = size_t{128} << 20;

// The most items in a slice. One thread runs a slice to its end, so slow schemes get short ones.
size_t longest_slice(const Batch& batch) {
  constexpr double kSliceSeconds = 0.05;
  double seconds = kSliceSeconds / kSliceLimits.tasks;
  for (const BatchKey& key : batch.keys) {
    seconds = std::max(seconds, key.algorithm->scheme->cpu_seconds(batch.operation));
  }
  return std::max<size_t>(std::lround(kSliceSeconds / seconds), 1);
}

}  // namespace

CpuEngine::CpuEngine(EngineContext& context, InstructionSet set)
    : state_(context, std::make_unique<HostDevice>(set), kKeyCacheBytes),
      runners_(context.pool.threads(), [this] {
        return std::make_unique<WaveRunner>(state_, kSliceLimits, state_.context.pool.threads());
      }) {}

Backend CpuEngine::process(Batch& batch) {
  process_until(batch, std::atomic<bool>(false), [](size_t /*items*/, double /*seconds*/) {});
  return Backend::kCpu;
}

bool CpuEngine::process_until(Batch& batch, const std::atomic<bool>& stop,
                              const SliceReport& report) {
  lay_out_results(batch);
  const size_t count = batch.items.size();
  WorkerPool& pool = state_.context.pool;
  const size_t slice = std::clamp<size_t>(count / pool.threads(), 1, longest_slice(batch));
  const WaveRunner::Work work = {batch, batch.input.data(), batch.output.data(),
                                 batch.text != nullptr ? batch.text->data() : nullptr};
  const auto timed = [&](size_t units, const auto& run) {
    const auto start = std::chrono::steady_clock::now();
    run();
    report(units, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  };
  if (batch.text_hashes.size != 0) {
    timed(count == 0 ? batch.units() : 0, [&] { work.hash_text(*state_.device, nullptr); });
  }
  std::atomic<bool> finished = true;
  pool.for_each((count + slice - 1) / slice, [&](size_t step) {
    runners_.with_slot([&](WaveRunner& runner) {
      if (stop) {
        finished = false;
        return;
      }
      const size_t first = step * slice;
      const size_t last = std::min(count, first + slice);
      timed(last - first, [&] { runner.run(work, first, last); });
    });
  });
  return finished;
}

std::unique_ptr<Engine> make_cpu_engine(EngineContext& context) {
  return with_composites(std::make_unique<CpuEngine>(context), context.pool);
}

}  // namespace gpusign
