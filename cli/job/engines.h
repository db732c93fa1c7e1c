// Starts the engines that --backend asks for.
#pragma once

#include "cli/job/options.h"
#include "cli/job/outcome.h"
#include "gpu/api/engine.h"

namespace gpusign {

// The most workers of a pipeline. More add no speed, since few at a time can read or write.
inline constexpr unsigned kMaxWorkers = 20;

// A job's engine and its threads. A job that needs none never starts them.
class JobEngine {
 public:
  JobEngine(const JobKind& kind, const JobOptions& options);

  // Throws EngineError, with the next step, if a GPU that was asked for cannot start.
  void start();
  void start(std::unique_ptr<Engine> engine) { engine_ = std::move(engine); }

  // Releases the card, and throws EngineError if anything on it could not be wiped.
  void stop(Tally& tally);

  // The engine and its threads, once start() has been called.
  Engine& get() { return *engine_; }
  WorkerPool& pool() { return context_->pool; }

  // How many workers it takes to keep the engine busy.
  [[nodiscard]] unsigned workers() const;

 private:
  const JobOptions& options_;
  const unsigned spare_workers_;  // They use the cores while as many others wait for the GPU.
  std::unique_ptr<EngineContext> context_;
  std::unique_ptr<Engine> engine_;
};

struct OpenBackend {
  Backend backend;
  std::unique_ptr<Engine> engine;
};

// The chosen back end, or for kAuto every one that can start; if the GPU cannot, that is noted.
// They are for work with no input or output, so their threads poll.
std::vector<OpenBackend> open_backends(const EngineOptions& options, EngineContext& context);

}  // namespace gpusign
