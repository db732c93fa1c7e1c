#include "cli/job/engines.h"

#include "cli/terminal/diagnostics.h"

namespace gpusign {
namespace {

std::unique_ptr<Engine> require_gpu_engine(EngineContext& context, const Cards& cards) {
  try {
    return make_gpu_engine(context, cards);
  } catch (const EngineError& error) {
    throw EngineError(error.what() + std::string("; try --backend cpu"));
  }
}

}  // namespace

// A verifier's workers wait for more of their time than a signer's, and each takes less memory.
JobEngine::JobEngine(const JobKind& kind, const JobOptions& options)
    : options_(options), spare_workers_(kind.verifies() ? 4 : 2) {}

void JobEngine::start() {
  context_ = std::make_unique<EngineContext>(options_.threads);
  if (options_.backend == BackendChoice::kCpu) return start(make_cpu_engine(*context_));
  if (options_.backend == BackendChoice::kGpu) {
    return start(require_gpu_engine(*context_, options_.cards));
  }
  start(make_auto_engine(
      *context_, [this](EngineContext& shared) { return make_gpu_engine(shared, options_.cards); },
      [this](const std::string& reason) {
        if (!options_.quiet) say("using the CPU: " + reason);
      }));
}

void JobEngine::stop(Tally& tally) {
  // No record may have got as far as the engine.
  if (!tally.used_cpu && engine_ && options_.backend == BackendChoice::kGpu) tally.used_gpu = true;
  engine_.reset();
  check_gpu_released();
}

unsigned JobEngine::workers() const {
  const bool may_use_gpu = engine_ && options_.backend != BackendChoice::kCpu;
  return std::clamp(options_.threads + (may_use_gpu ? spare_workers_ : 0), 1U, kMaxWorkers);
}

std::vector<OpenBackend> open_backends(const EngineOptions& options, EngineContext& context) {
  context.polls = true;
  std::vector<OpenBackend> open;
  if (options.backend == BackendChoice::kGpu) {
    open.push_back({Backend::kGpu, require_gpu_engine(context, options.cards)});
    return open;
  }
  open.push_back({Backend::kCpu, make_cpu_engine(context)});
  if (options.backend == BackendChoice::kCpu) return open;
  try {
    open.push_back({Backend::kGpu, make_gpu_engine(context, options.cards)});
  } catch (const EngineError& error) {
    say(error.what());
  }
  return open;
}

}  // namespace gpusign
