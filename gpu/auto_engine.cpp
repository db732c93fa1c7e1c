// The engine behind --backend auto.
#include <thread>

#include "gpu/host/cpu_engine.h"

namespace gpusign {
namespace {

// About what it takes to start the card, and to let go of it at the end.
constexpr double kGpuStartSeconds = 0.4;

double core_seconds(const Batch& batch) {
  double seconds = 0;
  for (const Item& item : batch.items) {
    seconds += batch.keys[item.key].algorithm->scheme->cpu_seconds(batch.operation);
  }
  return seconds;
}

class AutoEngine : public Engine {
 public:
  AutoEngine(EngineContext& context, EngineFactory start_gpu,
             std::function<void(const std::string&)> on_fallback)
      : context_(context),
        start_gpu_(std::move(start_gpu)),
        on_fallback_(std::move(on_fallback)),
        cpu_(context) {}

  ~AutoEngine() override {
    if (starter_.joinable()) starter_.join();
  }

  // A batch that the GPU overtakes is done again whole. Nothing of it had been released, and the
  // second run has streams of its own.
  Backend process(Batch& batch) override {
    if (!gpu_ready_) {
      weigh(batch);
      if (cpu_.process_until(batch, gpu_ready_)) return Backend::kCpu;
    }
    return gpu_->process(batch);
  }

 private:
  void weigh(const Batch& batch) {
    if (batch.items.empty()) return;
    const double seconds = core_seconds(batch) / context_.pool.threads();
    const double to_follow = seconds * static_cast<double>(batch.items_to_follow) /
                             static_cast<double>(batch.items.size());
    const std::scoped_lock lock(mutex_);
    seconds_seen_ += seconds;
    if (!starter_.joinable() && seconds_seen_ + to_follow > kGpuStartSeconds) {
      starter_ = std::thread([this] { start_gpu(); });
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
  std::unique_ptr<Engine> gpu_;  // The starter's alone until gpu_ready_.
  std::atomic<bool> gpu_ready_ = false;
  std::mutex mutex_;  // Guards the two below.
  double seconds_seen_ = 0;
  std::thread starter_;
};

}  // namespace

std::unique_ptr<Engine> make_auto_engine(EngineContext& context, EngineFactory start_gpu,
                                         std::function<void(const std::string&)> on_fallback) {
  return std::make_unique<AutoEngine>(context, std::move(start_gpu), std::move(on_fallback));
}

}  // namespace gpusign
