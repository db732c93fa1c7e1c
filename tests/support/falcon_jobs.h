// Small Falcon-512 jobs, for tests of the machinery around the kernels.
#pragma once

#include "gpu/cpu/host_device.h"
#include "gpu/cuda/gpu_engine.h"
#include "tests/support/batches.h"

namespace gpusign::test {

inline const Algorithm& falcon() { return *find_algorithm("falcon-512"); }
inline const Kernels& real_kernels() { return falcon().scheme->host_kernels; }

inline void fill(Batch& batch, size_t count) {
  static const KeyPair key = seeded_key(falcon(), 1);
  add_key(batch, falcon(), key.secret_key, 1);
  for (size_t i = 0; i < count; ++i) add_item(batch, 0, as_bytes("message"));
}

inline bool all_signed(const Batch& batch) {
  return std::all_of(batch.items.begin(), batch.items.end(),
                     [](const Item& item) { return item.status == Status::kOk; });
}

// The host's kernels, with another signing step.
class TamperedDevice : public HostDevice {
 public:
  explicit TamperedDevice(void (*sign)(Queue, const Wave&)) { kernels_.sign.run = sign; }
  const Kernels& kernels(const Scheme& /*scheme*/) override { return kernels_; }

 private:
  Kernels kernels_ = real_kernels();
};

// Its randomness is fixed: 1 signature in 12289 passes the self-check under a key with one wrong
// NTT coefficient, because its own coefficient there is 0.
inline void sign_through(void (*sign)(Queue, const Wave&), Batch& batch) {
  EngineContext context(1, ChaChaKey{1});
  GpuEngine(context, std::make_unique<TamperedDevice>(sign), {1, {8, 1 << 20}, 0}).process(batch);
}

}  // namespace gpusign::test
