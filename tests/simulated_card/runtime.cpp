// The CUDA runtime for cards that are not there. Their memory is the host's, and so are their
// kernels. A call fails if its stream or its memory is not of the thread's current card.
//
// CARD_COUNT      how many there are
// CARD_LOG        a file that gets the card's number for each copy to one
// CARD_FREE_MIB   their free memory
// CARD_LEFT_MIB   what other processes leave of it, as soon as it has been measured
// CARD_TROUBLE    no-driver, old-driver or no-kernel
// CARD_FAIL_CALL  the number, from 1, of a call that fails. If it is reached, CARD_MARK is created.
// CARD_LACK_AT    the same, among the calls that take memory, for one that finds none
// CARD_LACK_FROM  the same, and no later call finds any
#include <array>
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>
#include <utility>

#include "gpu/kernel/cuda_check.h"
#include "gpu/kernel/decode_text.h"
#include "gpu/kernel/hash_text.h"
#include "gpu/kernel/host_launcher.h"
#include "gpu/runtime/device.h"

namespace gpusign::test {
namespace {

size_t number(const char* variable, size_t otherwise) {
  const char* text = std::getenv(variable);
  return text == nullptr ? otherwise : std::stoul(text);
}

bool has_trouble(std::string_view trouble) {
  const char* given = std::getenv("CARD_TROUBLE");
  return given != nullptr && given == trouble;
}

cudaError_t call(const std::function<void()>& effect = [] {}) {
  static std::atomic<size_t> calls;
  if (++calls == number("CARD_FAIL_CALL", 0)) {
    std::ofstream(std::getenv("CARD_MARK")) << "reached\n";
    return cudaErrorUnknown;
  }
  effect();
  return cudaSuccess;
}

thread_local cudaError_t last_error = cudaSuccess;

cudaError_t lack_memory() { return last_error = cudaErrorMemoryAllocation; }

cudaError_t call_taking_memory(const std::function<void()>& effect = [] {}) {
  static std::atomic<size_t> calls;
  const size_t place = ++calls;
  if (place != number("CARD_LACK_AT", 0) && place < number("CARD_LACK_FROM", SIZE_MAX)) {
    return call(effect);
  }
  std::ofstream(std::getenv("CARD_MARK")) << "reached\n";
  return lack_memory();
}

struct Allocation {
  size_t size;
  int card;
};

thread_local int current_card = -1;
std::array<char, 64> streams;  // One address for each card.

cudaStream_t current_stream() { return reinterpret_cast<cudaStream_t>(&streams.at(current_card)); }

struct Memory {
  std::mutex mutex;
  size_t free = number("CARD_FREE_MIB", 80000) << 20;
  std::map<const void*, Allocation, std::greater<>> allocations;
};

Memory& memory() {
  static Memory card;
  return card;
}

bool on_current_card(const void* address) {
  const std::scoped_lock lock(memory().mutex);
  return memory().allocations.lower_bound(address)->second.card == current_card;
}

// The real CudaDevice, but for its kernels. A launch is a call too, and as on a card its failure is
// learnt from the thread's last error.
class SimulatedCard : public Device {
 public:
  explicit SimulatedCard(std::unique_ptr<Device> real) : real_(std::move(real)) {}
  size_t free_bytes() override { return real_->free_bytes(); }
  DeviceMemory allocate(size_t size) override { return real_->allocate(size); }
  void pin(HostBuffer& buffer) override { real_->pin(buffer); }
  std::unique_ptr<Stream> open_stream() override { return real_->open_stream(); }
  const Kernels& kernels(const Scheme& scheme) override {
    launch();
    return scheme.cpu_kernels();
  }
  void decode_text(Queue queue, const TextWave& wave) override {
    launch();
    HostLauncher::launch<DecodeText>(queue, wave, wave.count);
  }
  void hash_text(Queue queue, const HashWave& wave) override {
    launch();
    HostLauncher::launch<HashText>(queue, wave, wave.count);
  }

 private:
  static void launch() {
    if (last_error != cudaSuccess) throw EngineError("a launch found an earlier call's error");
    if (const cudaError_t status = call_taking_memory(); status != cudaSuccess) last_error = status;
    check_cuda(cudaGetLastError(), "launching a kernel");
  }

  std::unique_ptr<Device> real_;
};

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names.
std::unique_ptr<Device> open_real(int card,
                                  bool polls) asm("__real__ZN7gpusign16open_cuda_deviceEib");
std::unique_ptr<Device> open_simulated(int card,
                                       bool polls) asm("__wrap__ZN7gpusign16open_cuda_deviceEib");
std::unique_ptr<Device> open_simulated(int card, bool polls) {
  return std::make_unique<SimulatedCard>(open_real(card, polls));
}

extern "C" {

cudaError_t __wrap_cudaGetDeviceCount(int* count) {
  if (has_trouble("no-driver") || has_trouble("old-driver")) return cudaErrorInsufficientDriver;
  return call([&] { *count = static_cast<int>(number("CARD_COUNT", 1)); });
}

cudaError_t __wrap_cudaDriverGetVersion(int* version) {
  return call([&] { *version = has_trouble("no-driver") ? 0 : 11000; });
}

cudaError_t __wrap_cudaGetDeviceProperties(cudaDeviceProp* properties, int /*card*/) {
  return call([&] {
    std::ranges::copy("Simulated card", properties->name);
    properties->major = 7;
    properties->minor = 5;
  });
}

// Its name in CUDA 12.
cudaError_t __wrap_cudaGetDeviceProperties_v2(cudaDeviceProp* properties, int card) {
  return __wrap_cudaGetDeviceProperties(properties, card);
}

cudaError_t __wrap_cudaFuncGetAttributes(cudaFuncAttributes* /*out*/, const void* /*kernel*/) {
  return has_trouble("no-kernel") ? cudaErrorNoKernelImageForDevice : call_taking_memory();
}

cudaError_t __wrap_cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

const char* __wrap_cudaGetErrorString(cudaError_t status) {
  return status == cudaErrorMemoryAllocation ? "out of memory" : "simulated fault";
}

cudaError_t __wrap_cudaMemGetInfo(size_t* free, size_t* total) {
  const std::scoped_lock lock(memory().mutex);
  return call([&] {
    *free = *total = memory().free;
    memory().free = std::min(*free, number("CARD_LEFT_MIB", SIZE_MAX >> 20) << 20);
  });
}

cudaError_t __wrap_cudaMalloc(void** address, size_t size) {
  const std::scoped_lock lock(memory().mutex);
  if (size > memory().free) return lack_memory();
  return call_taking_memory([&] {
    *address = ::operator new (size, std::align_val_t{256});
    memory().free -= size;
    memory().allocations[*address] = {size, current_card};
  });
}

cudaError_t __wrap_cudaFree(void* address) {
  const std::scoped_lock lock(memory().mutex);
  return call([&] {
    memory().free += memory().allocations.extract(address).mapped().size;
    ::operator delete (address, std::align_val_t{256});
  });
}

cudaError_t __wrap_cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind,
                                   cudaStream_t stream) {
  const bool upload = kind == cudaMemcpyHostToDevice;
  if (stream != current_stream() || !on_current_card(upload ? to : from)) return cudaErrorUnknown;
  if (const char* log = std::getenv("CARD_LOG"); log != nullptr && upload) {
    std::ofstream(log, std::ios::app) << current_card << '\n';
  }
  return call_taking_memory([&] { std::memcpy(to, from, size); });
}

cudaError_t __wrap_cudaMemset(void* to, int value, size_t size) {
  if (!on_current_card(to)) return cudaErrorUnknown;
  return call([&] { std::memset(to, value, size); });
}

cudaError_t __wrap_cudaMemsetAsync(void* to, int value, size_t size, cudaStream_t /*stream*/) {
  return __wrap_cudaMemset(to, value, size);
}

cudaError_t __wrap_cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return call_taking_memory([&] { *stream = current_stream(); });
}

cudaError_t __wrap_cudaStreamSynchronize(cudaStream_t /*stream*/) { return call(); }
cudaError_t __wrap_cudaStreamDestroy(cudaStream_t /*stream*/) { return call(); }
cudaError_t __wrap_cudaSetDevice(int card) {
  static std::array<std::atomic<bool>, 64> has_context;
  const auto turn = [&] { current_card = card; };
  return has_context.at(card).exchange(true) ? call(turn) : call_taking_memory(turn);
}
cudaError_t __wrap_cudaSetDeviceFlags(unsigned /*flags*/) { return call(); }
cudaError_t __wrap_cudaHostRegister(void* /*at*/, size_t /*size*/, unsigned /*flags*/) {
  return call_taking_memory();
}
cudaError_t __wrap_cudaHostUnregister(void* /*at*/) { return call(); }
}
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace gpusign::test
