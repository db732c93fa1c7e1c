// The engines, which sign and verify batches, and their self-test. No CUDA type appears here.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "gpu/api/batch.h"
#include "gpu/api/cards.h"
#include "gpu/api/random_streams.h"
#include "gpu/base/engine_error.h"
#include "gpu/base/worker_pool.h"

namespace gpusign {

enum class Backend : uint8_t { kCpu, kGpu };

inline std::string_view name_of(Backend backend) {
  return backend == Backend::kGpu ? "gpu" : "cpu";
}

class Engine {
 public:
  virtual ~Engine() = default;

  // Gives every item its status and says where the work was done. It blocks; several threads may
  // call it at once, and a GPU is kept busy only when they do.
  virtual Backend process(Batch& batch) = 0;
};

// What the engines of one run share. It must outlive them.
struct EngineContext {
  explicit EngineContext(unsigned threads) : pool(threads) {}
  EngineContext(unsigned threads, const ChaChaKey& known_secret)
      : pool(threads), random(known_secret) {}

  WorkerPool pool;
  RandomStreams random;
  // Whether a thread that waits for a card keeps its core, and so sees the result sooner. A job's
  // threads sleep, because others need the cores to read and write.
  bool polls = false;
};

using EngineFactory = std::function<std::unique_ptr<Engine>(EngineContext&)>;

std::unique_ptr<Engine> make_cpu_engine(EngineContext& context);

// Throws EngineError, with the reason, if any of the cards cannot be used.
std::unique_ptr<Engine> make_gpu_engine(EngineContext& context, const Cards& cards = {});

// Says that the process will use only these algorithms, and will verify or else sign at the pace of
// files, so that a card may start sooner. Null stands for a classical one. It may change the
// environment, so it must come before any thread or engine is started.
void prepare_for(std::span<const Algorithm* const> algorithms);

// An engine that spreads batches over one or more others.
std::unique_ptr<Engine> make_fleet_engine(std::vector<std::unique_ptr<Engine>> members);

// An engine that begins on the CPU, and starts the GPU once the job looks long enough to repay
// that. If the GPU cannot start or runs out of memory, `on_fallback` gets the reason, once.
std::unique_ptr<Engine> make_auto_engine(EngineContext& context, EngineFactory start_gpu,
                                         std::function<void(const std::string&)> on_fallback);

struct SelfTestResult {
  bool passed = false;
  std::string wrong_answer;  // The digest that signing gave, if it is not the KnownAnswer.
};

// The known-answer test of one algorithm, on the CPU or on each of `cards`, through the engines
// and kernels that do real work.
SelfTestResult self_test(const Algorithm& algorithm, Backend backend, const Cards& cards);

// Why an item got Status::kBadSignature, if its decoded `signature` is a good one in another form.
// The text reads well after "the signature", and is empty if no cause is found. `may_verify` is
// asked before each verification on the CPU that the search needs.
std::string explain_bad_signature(const Batch& batch, const Item& item,
                                  std::span<const uint8_t> signature,
                                  const std::function<bool()>& may_verify);

// Throws EngineError if wiping or releasing anything on a card has failed so far.
void check_gpu_released();

struct GpuInfo {
  std::string name;
  int major = 0;  // compute capability
  int minor = 0;
  int multiprocessors = 0;
  size_t memory_bytes = 0;
};

// The cards of this machine. Throws EngineError, with the reason, if there is no card.
std::vector<GpuInfo> list_gpus();

}  // namespace gpusign
