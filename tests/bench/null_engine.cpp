// Takes the place of the card in gpusign_null. Its copies and kernels do nothing, and every outcome
// is good, so that a verification with `--backend gpu` times the host's work alone.
#include "gpu/cpu/host_device.h"
#include "gpu/cuda/gpu_engine.h"
#include "gpu/runtime/composite_engine.h"

namespace gpusign {
namespace {

class NullStream : public Stream {
 public:
  Queue queue() override { return nullptr; }
  void upload(void* /*to*/, const void* /*from*/, size_t /*size*/) override {}
  void download(void* to, const void* from, size_t size) override { std::memcpy(to, from, size); }
  void clear(void* /*memory*/, size_t /*size*/) override {}
  void wait() override {}
  void abandon() noexcept override {}
};

void accept_all(Queue /*queue*/, const auto& wave) {
  std::fill_n(wave.outcomes, wave.count, Outcome{Result::kAccepted, 0});
}

void refuse_to_sign(Queue /*queue*/, const KeyWave& /*wave*/) {
  throw EngineError("the null engine cannot sign");
}

class NullDevice : public HostDevice {
 public:
  // It is never wiped, and so never paged in.
  DeviceMemory allocate(size_t size) override {
    return {static_cast<uint8_t*>(::operator new(size)),
            [](uint8_t* memory) { ::operator delete(memory); }};
  }
  std::unique_ptr<Stream> open_stream() override { return std::make_unique<NullStream>(); }
  const Kernels& kernels(const Scheme& /*scheme*/) override {
    static constexpr Kernels kKernels = {{1, 0, 0, refuse_to_sign, nullptr},
                                         {1, 0, 0, accept_all, accept_all}};
    return kKernels;
  }
  void decode_text(Queue /*queue*/, const TextWave& wave) override {
    std::fill_n(wave.well_formed, wave.count, true);
  }
  void hash_text(Queue /*queue*/, const HashWave& /*wave*/) override {}
};

}  // namespace

std::unique_ptr<Engine> make_gpu_engine(EngineContext& context, const Cards& /*cards*/) {
  return with_composites(std::make_unique<GpuEngine>(context, std::make_unique<NullDevice>()),
                         context.pool);
}

std::vector<int> Cards::numbers() const { return named; }

}  // namespace gpusign
