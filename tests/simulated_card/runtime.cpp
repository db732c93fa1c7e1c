// The CUDA runtime for a card that is not there. Its memory is the host's, and so are its kernels.
//
// CARD_FREE_MIB   its free memory
// CARD_TROUBLE    no-driver, old-driver or no-kernel
// CARD_FAIL_CALL  the number, from 1, of a call that fails. If it is reached, CARD_MARK is created.
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>

#include "gpu/device/cuda_check.h"
#include "gpu/device/device.h"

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

struct Memory {
  std::mutex mutex;
  size_t free = number("CARD_FREE_MIB", 80000) << 20;
  std::map<void*, size_t> sizes;
};

Memory& memory() {
  static Memory card;
  return card;
}

// The real CudaDevice, but for its kernels. A launch is a call too.
class SimulatedCard : public Device {
 public:
  explicit SimulatedCard(std::unique_ptr<Device> real) : real_(std::move(real)) {}
  size_t free_bytes() override { return real_->free_bytes(); }
  DeviceMemory allocate(size_t size) override { return real_->allocate(size); }
  void pin(HostBuffer& buffer) override { real_->pin(buffer); }
  std::unique_ptr<Stream> open_stream() override { return real_->open_stream(); }
  const Kernels& kernels(const Scheme& scheme) override {
    check_cuda(call(), "launching a kernel");
    return scheme.cpu_kernels();
  }

 private:
  std::unique_ptr<Device> real_;
};

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names.
std::unique_ptr<Device> open_real() asm("__real__ZN7gpusign16open_cuda_deviceEv");
std::unique_ptr<Device> open_simulated() asm("__wrap__ZN7gpusign16open_cuda_deviceEv");
std::unique_ptr<Device> open_simulated() { return std::make_unique<SimulatedCard>(open_real()); }

extern "C" {

cudaError_t __wrap_cudaGetDeviceCount(int* count) {
  if (has_trouble("no-driver") || has_trouble("old-driver")) return cudaErrorInsufficientDriver;
  return call([&] { *count = 1; });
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
  return has_trouble("no-kernel") ? cudaErrorNoKernelImageForDevice : call();
}

const char* __wrap_cudaGetErrorString(cudaError_t status) {
  return status == cudaErrorMemoryAllocation ? "out of memory" : "simulated fault";
}

cudaError_t __wrap_cudaMemGetInfo(size_t* free, size_t* total) {
  const std::scoped_lock lock(memory().mutex);
  return call([&] { *free = *total = memory().free; });
}

cudaError_t __wrap_cudaMalloc(void** address, size_t size) {
  const std::scoped_lock lock(memory().mutex);
  if (size > memory().free) return cudaErrorMemoryAllocation;
  return call([&] {
    *address = ::operator new (size, std::align_val_t{256});
    memory().free -= memory().sizes[*address] = size;
  });
}

cudaError_t __wrap_cudaFree(void* address) {
  const std::scoped_lock lock(memory().mutex);
  return call([&] {
    memory().free += memory().sizes.at(address);
    ::operator delete (address, std::align_val_t{256});
  });
}

cudaError_t __wrap_cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind /*kind*/,
                                   cudaStream_t /*stream*/) {
  return call([&] { std::memcpy(to, from, size); });
}

cudaError_t __wrap_cudaMemset(void* to, int value, size_t size) {
  return call([&] { std::memset(to, value, size); });
}

cudaError_t __wrap_cudaMemsetAsync(void* to, int value, size_t size, cudaStream_t /*stream*/) {
  return __wrap_cudaMemset(to, value, size);
}

cudaError_t __wrap_cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return call([&] { *stream = reinterpret_cast<cudaStream_t>(&memory()); });
}

cudaError_t __wrap_cudaStreamSynchronize(cudaStream_t /*stream*/) { return call(); }
cudaError_t __wrap_cudaStreamDestroy(cudaStream_t /*stream*/) { return call(); }
cudaError_t __wrap_cudaSetDevice(int /*card*/) { return call(); }
cudaError_t __wrap_cudaSetDeviceFlags(unsigned /*flags*/) { return call(); }
cudaError_t __wrap_cudaHostRegister(void* /*at*/, size_t /*size*/, unsigned /*flags*/) {
  return call();
}
cudaError_t __wrap_cudaHostUnregister(void* /*at*/) { return call(); }
}
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace gpusign::test
