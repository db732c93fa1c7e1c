#include "tests/support/targets.h"

#include "gpu/cpu/cpu_engine.h"
#include "gpu/cpu/host_device.h"
#include "gpu/kernel/decode_text.h"
#include "gpu/kernel/hash_text.h"
#include "gpu/runtime/composite_engine.h"
#include "gpu/schemes/falcon/kernels.h"
#include "gpu/schemes/mitaka/kernels.h"
#include "gpu/schemes/ml_dsa/kernels.h"
#include "tests/support/emulated_classical.h"
#include "tests/support/emulated_slh_dsa.h"
#include "tests/support/emulated_warp.h"
#include "tests/support/emulated_xmss.h"
#include "tests/support/hawk_kernels.h"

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

  void decode_text(Queue queue, const TextWave& wave) override {
    EmulatedLauncher::launch<DecodeText>(queue, wave, wave.count);
  }
  void hash_text(Queue queue, const HashWave& wave) override {
    EmulatedLauncher::launch<HashText>(queue, wave, wave.count);
  }

  const Kernels& kernels(const Scheme& scheme) override {
    using Warps = EmulatedLauncher;
    const auto of = [](std::string_view name) { return find_algorithm(name)->scheme; };
    static const std::map<const Scheme*, Kernels> table = {
        {of("falcon-512"), falcon::make_kernels<falcon::Falcon512, Warps>()},
        {of("falcon-1024"), falcon::make_kernels<falcon::Falcon1024, Warps>()},
        {of("ml-dsa-44"), ml_dsa::make_kernels<ml_dsa::MlDsa44, Warps>()},
        {of("ml-dsa-65"), ml_dsa::make_kernels<ml_dsa::MlDsa65, Warps>()},
        {of("ml-dsa-87"), ml_dsa::make_kernels<ml_dsa::MlDsa87, Warps>()},
        {of("dilithium2"), ml_dsa::make_kernels<ml_dsa::Dilithium2, Warps>()},
        {of("dilithium3"), ml_dsa::make_kernels<ml_dsa::Dilithium3, Warps>()},
        {of("dilithium5"), ml_dsa::make_kernels<ml_dsa::Dilithium5, Warps>()},
        {of("xmss-sha2_10_256"), emulated_xmss(10)},
        {of("xmss-sha2_16_256"), emulated_xmss(16)},
        {of("mitaka-512"), mitaka::make_kernels<mitaka::Mitaka512, Warps>()},
        {of("mitaka-1024"), mitaka::make_kernels<mitaka::Mitaka1024, Warps>()},
        {of("antrag-512"), mitaka::make_kernels<mitaka::Antrag512, Warps>()},
        {of("antrag-1024"), mitaka::make_kernels<mitaka::Antrag1024, Warps>()},
        {of("hawk-512"), emulated_hawk_kernels(512)},
        {of("hawk-1024"), emulated_hawk_kernels(1024)}};
    if (const Kernels* classical = emulated_classical(scheme)) return *classical;
    const Kernels* slh_dsa = emulated_slh_dsa(scheme);
    return slh_dsa != nullptr ? *slh_dsa : table.at(&scheme);
  }
};

}  // namespace

std::ostream& operator<<(std::ostream& out, Target target) {
  if (is_cpu(target)) return out << name_of(instruction_set_of(target));
  return out << (target == Target::kGpu ? "gpu" : "emulated");
}

InstructionSet instruction_set_of(Target target) {
  if (is_cpu(target)) return static_cast<InstructionSet>(target);
  return *std::find_if(kInstructionSets.rbegin(), kInstructionSets.rend(), can_run);
}

std::vector<Target> vector_sets() {
  std::vector<Target> sets = {Target::kAvx2, Target::kAvx512, Target::kNeon};
  std::erase_if(sets, [](Target set) { return !can_run(instruction_set_of(set)); });
  return sets;
}

std::vector<Target> with_vector_sets(std::initializer_list<Target> targets) {
  std::vector<Target> all;
  for (const Target target : targets) {
    all.push_back(target);
    if (target == Target::kCpu) std::ranges::copy(vector_sets(), std::back_inserter(all));
  }
  return all;
}

std::unique_ptr<Device> open_device(Target target) {
  if (is_cpu(target)) return std::make_unique<HostDevice>(instruction_set_of(target));
  if (target == Target::kEmulated) return std::make_unique<EmulatedDevice>();
  return open_cuda_device(0);
}

std::unique_ptr<Engine> open_engine(Target target, EngineContext& context) {
  if (is_cpu(target)) {
    return with_composites(std::make_unique<CpuEngine>(context, instruction_set_of(target)),
                           context.pool);
  }
  if (target == Target::kGpu) return make_gpu_engine(context);
  // Small limits, so that a few items fill a wave and the key cache.
  const GpuLimits limits = {2, {13, size_t{1536} << 10}, size_t{200} << 10};
  return with_composites(std::make_unique<GpuEngine>(context, open_device(target), limits),
                         context.pool);
}

void OnTarget::TearDown() { force_instruction_set(instruction_set_of(Target::kGpu)); }

void OnTarget::SetUp() {
  force_instruction_set(instruction_set_of(GetParam()));
  if (GetParam() != Target::kGpu) return;
  try {
    list_gpus();
  } catch (const EngineError& error) {
    GTEST_SKIP() << error.what();
  }
}

}  // namespace gpusign::test
