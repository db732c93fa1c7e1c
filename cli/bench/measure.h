// Engine rates: from messages in host memory to results in host memory, with transfers, fresh
// randomness, retries and the self-check.
#pragma once

#include "gpu/api/engine.h"

namespace gpusign {

struct Workload {
  const Algorithm& algorithm;
  std::span<const KeyPair> keys;
  Operation operation;
  bool distinct_keys;  // Every record brings its own encoded key, and none is cached.
  uint64_t cache_id;   // For keys.front(), when they are not distinct.
  size_t batch_size;
  size_t most_to_sign;  // To prepare a batch for verifying; if it is larger, signatures repeat.
  unsigned batches_in_flight;
};

// Rates in operations a second: the median of five runs of at least 0.2 s, after a warm-up. A wrong
// result throws; `checker` verifies some of the signatures afresh.
double measure_engine(Engine& engine, Engine& checker, const Workload& workload);
double measure_keygen(WorkerPool& pool, const Algorithm& algorithm);

std::vector<KeyPair> random_keys(WorkerPool& pool, const Algorithm& algorithm, size_t count);

}  // namespace gpusign
