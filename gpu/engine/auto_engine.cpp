// The engine of --backend auto, which begins on the CPU and moves a long job to the GPU.
#include <future>
#include <system_error>

#include "gpu/cpu/cpu_engine.h"
#include "gpu/engine/forecast.h"
#include "gpu/runtime/composite_engine.h"

namespace gpusign {
namespace {

// The rough time to start the card, and to release it at the end.
constexpr double kGpuStartSeconds = 0.33;
// The rough time to read and write a record, which can go on while the card starts.
constexpr double kRecordSeconds = 1e-6;

// The rough time to hash 4 KiB in vector lanes.
constexpr double kBlockSeconds = 3e-6;

// The mean CPU time of a batch's units, by their schemes' own estimates.
double nominal_seconds(const Batch& batch) {
  if (batch.items.empty()) return kRecordSeconds + kBlockSeconds;
  double seconds = 0;
  for (const Item& item : batch.items) {
    seconds += batch.keys[item.key].algorithm->scheme->cpu_seconds(batch.operation);
  }
  return kRecordSeconds + seconds / static_cast<double>(batch.items.size());
}

class AutoEngine : public Engine {
 public:
  AutoEngine(EngineContext& context, EngineFactory start_gpu,
             std::function<void(const std::string&)> on_fallback)
      : context_(context),
        start_gpu_(std::move(start_gpu)),
        on_fallback_(std::move(on_fallback)),
        cpu_(context),
        forecast_(context.pool.threads()) {}

  ~AutoEngine() override {
    if (started_.valid()) started_.wait();
  }

  // If the GPU becomes ready, or runs out of memory, during a batch, the other back end does all of
  // it again. That is safe: no signature has left the engine, and the random streams are new.
  Backend process(Batch& batch) override {
    if (!gpu_ready_) {
      const double each = nominal_seconds(batch);
      const auto work = [each](uint64_t items) { return each * static_cast<double>(items); };
      weigh([&] { forecast_.begin(work(batch.units()), work(batch.items_to_follow)); });
      const auto report = [&](size_t items, double seconds) {
        seconds += kRecordSeconds * static_cast<double>(items);
        weigh([&] { forecast_.finish(work(items), seconds); });
      };
      if (cpu_.process_until(batch, gpu_ready_, report)) return Backend::kCpu;
    }
    try {
      return gpu_->process(batch);
    } catch (const OutOfDeviceMemory& error) {
      if (gpu_ready_.exchange(false)) on_fallback_(error.what());
    }
    return cpu_.process(batch);
  }

 private:
  template <class Update>
  void weigh(const Update& update) {
    const std::scoped_lock lock(mutex_);
    update();
    if (gpu_tried_ || forecast_.seconds_left() <= kGpuStartSeconds) return;
    gpu_tried_ = true;
    try {
      started_ = std::async(std::launch::async, [this] { start_gpu(); });
    } catch (const std::system_error&) {
      on_fallback_("the system gives no thread to start the GPU on");
    }
  }

  void start_gpu() {
    try {
      gpu_ = start_gpu_(context_);
      gpu_ready_ = true;
    } catch (const std::exception& error) {
      on_fallback_(error.what());
    }
  }

  EngineContext& context_;
  EngineFactory start_gpu_;
  std::function<void(const std::string&)> on_fallback_;
  CpuEngine cpu_;
  std::unique_ptr<Engine> gpu_;          // Only start_gpu() may touch it until gpu_ready_ is set.
  std::atomic<bool> gpu_ready_ = false;  // Cleared for good if the GPU runs out of memory.
  std::mutex mutex_;                     // Guards the three below.
  Forecast forecast_;
  bool gpu_tried_ = false;
  std::future<void> started_;
};

}  // namespace

std::unique_ptr<Engine> make_auto_engine(EngineContext& context, EngineFactory start_gpu,
                                         std::function<void(const std::string&)> on_fallback) {
  return with_composites(
      std::make_unique<AutoEngine>(context, std::move(start_gpu), std::move(on_fallback)),
      context.pool);
}

}  // namespace gpusign
