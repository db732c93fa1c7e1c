// gpusign bench: measures the engine.
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

#include "cli/bench/measure.h"
#include "cli/commands/commands.h"
#include "cli/files/measure.h"
#include "cli/keys/key.h"
#include "cli/output/output_file.h"

namespace gpusign {
namespace {

struct BenchOptions : EngineOptions {
  std::vector<std::string> algorithms;  // None is all.
  std::vector<std::string> operations;  // "keygen", "sign", "verify"; none is all.
  std::optional<bool> distinct_keys;    // Unset is both.
  size_t batch = 0;                     // Records in a batch; 0 for the default.
  bool json = false;
};

constexpr size_t kMaxBenchBatch = size_t{1} << 20;
constexpr size_t kKeysInPool = 256;
constexpr size_t kCompositeKeysInPool = 8;  // An RSA key takes seconds to make.
constexpr size_t kGpuBatch = 8192;
constexpr size_t kCpuBatchPerThread = 256;
constexpr unsigned kGpuBatchesInFlight = 10;
constexpr unsigned kCpuBatchesInFlight = 2;  // As in a job, no core waits for the end of a batch.

// Long signatures and slow schemes get smaller batches. Work is in seconds of one core, of which a
// GPU is worth several hundred.
constexpr size_t kBatchSignatureBytes = size_t{24} << 20;
constexpr double kGpuBatchWork = 12;
constexpr double kCpuBatchWorkPerThread = 0.2;
constexpr double kPoolWork = 2;

// How many operations make that much work: at least one, and at most `most`.
size_t worth_of(double work, const Algorithm& algorithm, Operation operation, size_t most) {
  const double count = work / algorithm.cpu_seconds(operation);
  return std::clamp<size_t>(static_cast<size_t>(count), 1, most);
}

size_t batch_for(const Algorithm& algorithm, Operation operation, Backend backend,
                 unsigned threads) {
  const size_t count =
      backend == Backend::kGpu
          ? worth_of(kGpuBatchWork, algorithm, operation, kGpuBatch)
          : worth_of(kCpuBatchWorkPerThread, algorithm, operation, kCpuBatchPerThread) * threads;
  return std::min(count, kBatchSignatureBytes / algorithm.signature_bytes);
}

std::string table_row(std::string_view algorithm, std::string_view operation,
                      std::string_view backend, std::string_view keys, std::string_view threads,
                      std::string_view rate) {
  std::ostringstream row;
  row << std::left << std::setw(37) << algorithm << std::setw(11) << operation << std::setw(9)
      << backend << std::setw(9) << keys << std::right << std::setw(7) << threads << std::setw(12)
      << rate << '\n';
  return row.str();
}

std::vector<const Algorithm*> chosen_algorithms(const std::vector<std::string>& names) {
  std::vector<const Algorithm*> chosen;
  chosen.reserve(names.size());
  for (const std::string& name : names) chosen.push_back(&algorithm_named(name));
  if (names.empty()) {
    for (const Algorithm& algorithm : algorithms()) chosen.push_back(&algorithm);
  }
  return chosen;
}

class Bench {
 public:
  explicit Bench(const BenchOptions& options)
      : options_(options),
        context_(options.threads),
        checker_(make_cpu_engine(context_)),
        engines_(open_backends(options, context_)) {
    if (engines_.back().backend == Backend::kGpu) {
      const std::vector<int> numbers = options.cards.numbers();
      cards_ = static_cast<unsigned>(numbers.size());
      device_ = list_gpus().at(numbers.front()).name;
    }
    if (!options.json) {
      print("device: " + device_ + "\n");
      print(table_row("ALGORITHM", "OPERATION", "BACKEND", "KEYS", "THREADS", "OPS/S"));
    }
  }

  void measure(const Algorithm& algorithm) {
    warn_if_withdrawn(algorithm);
    // Keys are made on the CPU alone, so --backend gpu leaves them out unless they are asked for.
    if (wants("keygen") &&
        (options_.backend != BackendChoice::kGpu || !options_.operations.empty())) {
      record(algorithm, "keygen", Backend::kCpu, true, options_.threads,
             measure_keygen(context_.pool, algorithm));
    }
    if (!wants("sign") && !wants("verify")) return;
    const size_t most_keys = algorithm.composite != nullptr ? kCompositeKeysInPool : kKeysInPool;
    const std::vector<KeyPair> keys = random_keys(
        context_.pool, algorithm, worth_of(kPoolWork, algorithm, Operation::kSign, most_keys));
    for (const auto& [backend, engine] : engines_) {
      if (wants("sign")) measure(algorithm, keys, Operation::kSign, backend, *engine);
      if (wants("verify")) measure(algorithm, keys, Operation::kVerify, backend, *engine);
    }
  }

  void finish() const {
    if (!options_.json) return;
    print(nlohmann::ordered_json{{"device", device_}, {"results", results_}}.dump() + "\n");
  }

 private:
  bool wants(std::string_view operation) const {
    const auto& asked = options_.operations;
    return asked.empty() || std::find(asked.begin(), asked.end(), operation) != asked.end();
  }

  void measure(const Algorithm& algorithm, std::span<const KeyPair> keys, Operation operation,
               Backend backend, Engine& engine) {
    const bool on_gpu = backend == Backend::kGpu;
    const size_t usual_batch = batch_for(algorithm, operation, backend, options_.threads);
    const size_t most_to_sign =
        worth_of(on_gpu ? kGpuBatchWork : kCpuBatchWorkPerThread * options_.threads, algorithm,
                 Operation::kSign, UINT32_MAX);
    for (const bool distinct : {false, true}) {
      if (distinct != options_.distinct_keys.value_or(distinct)) continue;
      const bool slow_keys =
          distinct && operation == Operation::kSign && algorithm.has_slow_secret_keys();
      const size_t batch = slow_keys ? kKeysInPool : usual_batch;
      const Workload workload = {
          .algorithm = algorithm,
          .keys = keys,
          .operation = operation,
          .distinct_keys = distinct,
          .cache_id = ++last_cache_id_,
          .batch_size = options_.batch != 0 ? options_.batch : batch,
          .most_to_sign = most_to_sign,
          .batches_in_flight = std::min(
              options_.threads, on_gpu ? cards_ * kGpuBatchesInFlight : kCpuBatchesInFlight)};
      record(algorithm, operation == Operation::kSign ? "sign" : "verify", backend, distinct,
             on_gpu ? workload.batches_in_flight : options_.threads,
             measure_engine(engine, *checker_, workload));
    }
  }

  void record(const Algorithm& algorithm, std::string_view operation, Backend backend,
              bool distinct, unsigned threads, double rate) {
    const std::string_view keys = distinct ? "distinct" : "one";
    const bool slow = rate < 10;
    const double rounded = slow ? std::round(rate * 100) / 100 : std::round(rate * 10) / 10;
    results_.push_back({{"alg", algorithm.name},
                        {"op", operation},
                        {"backend", name_of(backend)},
                        {"keys", keys},
                        {"threads", threads},
                        {"ops_per_s", rounded}});
    if (options_.json) return;
    print(table_row(algorithm.name, operation, name_of(backend), keys, std::to_string(threads),
                    slow ? nlohmann::json(rounded).dump() : std::to_string(std::llround(rate))));
  }

  const BenchOptions& options_;
  EngineContext context_;
  std::unique_ptr<Engine> checker_;
  std::vector<OpenBackend> engines_;
  unsigned cards_ = 0;
  std::string device_ = "cpu";
  uint64_t last_cache_id_ = 0;
  nlohmann::ordered_json results_ = nlohmann::ordered_json::array();
};

Exit run_bench(const BenchOptions& options, const Context& /*context*/) {
  const std::vector<const Algorithm*> chosen = chosen_algorithms(options.algorithms);
  Bench bench(options);
  for (const Algorithm* algorithm : chosen) bench.measure(*algorithm);
  bench.finish();
  return Exit::kOk;
}

}  // namespace

void add_bench(Command root) {
  auto [command, options] = root.add("bench", "Measure the engine's speed",
                                     "gpusign bench -a falcon-512 --op sign --json", run_bench);
  command.repeatable("-a,--algorithm", "ALG", "Only this algorithm; repeatable",
                     options.algorithms);
  command.repeatable("--op", "keygen|sign|verify", "Only this operation; repeatable",
                     options.operations);
  command.choice("--keys", "Only with one key, or with one for each record", {"one", "distinct"},
                 [&keys = options.distinct_keys](size_t place) { keys = place == 1; });
  command.count("--batch", "Records in a batch", kMaxBenchBatch,
                [&batch = options.batch](size_t number) { batch = number; });
  command.backend("Default: auto, which is each one present", options);
  command.threads(options.threads);
  command.flag("--json", "As a JSON object", options.json);
}

}  // namespace gpusign
