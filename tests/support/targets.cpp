#include "tests/support/targets.h"

#include "gpu/host/host_device.h"
#include "gpu/schemes/falcon/kernels.h"
#include "tests/support/emulated_warp.h"

namespace gpusign::test {
namespace {

class EmulatedDevice : public HostDevice {
 public:
  // A card's new memory is not zero either.
  DeviceMemory allocate(size_t size) override {
    DeviceMemory memory = HostDevice::allocate(size);
    std::memset(memory.get(), 0xa5, size);
    return memory;
  }

  const Kernels& kernels(const Scheme& scheme) override {
    static const std::map<const Scheme*, Kernels> table = {
        {find_algorithm("falcon-512")->scheme,
         falcon::make_kernels<falcon::Falcon512, EmulatedLauncher>()},
        {find_algorithm("falcon-1024")->scheme,
         falcon::make_kernels<falcon::Falcon1024, EmulatedLauncher>()}};
    return table.at(&scheme);
  }
};

}  // namespace

std::ostream& operator<<(std::ostream& out, Target target) {
  constexpr std::array<const char*, 3> kNames = {"cpu", "emulated", "gpu"};
  return out << kNames.at(static_cast<size_t>(target));
}

std::unique_ptr<Device> open_device(Target target) {
  if (target == Target::kCpu) return std::make_unique<HostDevice>();
  if (target == Target::kEmulated) return std::make_unique<EmulatedDevice>();
  return open_cuda_device();
}

std::unique_ptr<Engine> open_engine(Target target, EngineContext& context) {
  if (target == Target::kCpu) return make_cpu_engine(context);
  if (target == Target::kGpu) return make_gpu_engine(context);
  // Small limits, so that a few items fill a wave and the key cache.
  const GpuLimits limits = {2, {13, size_t{640} << 10}, size_t{200} << 10};
  return std::make_unique<GpuEngine>(context, open_device(target), limits);
}

void OnTarget::SetUp() {
  if (GetParam() != Target::kGpu) return;
  try {
    list_gpus();
  } catch (const EngineError& error) {
    GTEST_SKIP() << error.what();
  }
}

}  // namespace gpusign::test
