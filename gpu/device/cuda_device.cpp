// The CUDA runtime behind Device. Release paths cannot throw, and run only when the work is done or
// has already failed, so they alone ignore a status.
#include "gpu/device/cuda_check.h"
#include "gpu/device/device.h"
#include "gpu/engine.h"

namespace gpusign {
namespace {

class CudaStream : public Stream {
 public:
  CudaStream() {
    cudaStream_t stream = nullptr;
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    stream_.reset(stream);
  }

  Queue queue() override { return stream_.get(); }

  void upload(void* to, const void* from, size_t size) override {
    check_cuda(cudaMemcpyAsync(to, from, size, cudaMemcpyHostToDevice, stream_.get()),
               "copying to the card");
  }

  void download(void* to, const void* from, size_t size) override {
    check_cuda(cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToHost, stream_.get()),
               "copying from the card");
  }

  void clear(void* memory, size_t size) override {
    check_cuda(cudaMemsetAsync(memory, 0, size, stream_.get()), "clearing memory");
  }

  void wait() override { check_cuda(cudaStreamSynchronize(stream_.get()), "running a batch"); }
  void abandon() noexcept override { static_cast<void>(cudaStreamSynchronize(stream_.get())); }

 private:
  struct Destroy {
    void operator()(cudaStream_t stream) const { static_cast<void>(cudaStreamDestroy(stream)); }
  };
  std::unique_ptr<CUstream_st, Destroy> stream_;
};

int count_cards() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    int version = 0;
    check_cuda(cudaDriverGetVersion(&version), "asking for the driver's version");
    throw EngineError(version == 0 ? "no GPU: the NVIDIA driver is not installed"
                                   : "no GPU: the NVIDIA driver is too old for this build");
  }
  if (status != cudaSuccess || count == 0) {
    throw EngineError(std::string("no GPU: ") +
                      cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status));
  }
  return count;
}

class CudaDevice : public Device {
 public:
  CudaDevice() {
    count_cards();
    // A thread that waits for the card lends its core to those that parse and render.
    check_cuda(cudaSetDeviceFlags(cudaDeviceScheduleYield), "starting");
    check_cuda(cudaSetDevice(0), "starting");
  }

  DeviceMemory allocate(size_t size) override {
    void* memory = nullptr;
    check_cuda(cudaMalloc(&memory, size), "allocating memory");
    return {static_cast<uint8_t*>(memory), [size](uint8_t* released) {
              static_cast<void>(cudaMemset(released, 0, size));
              static_cast<void>(cudaStreamSynchronize(nullptr));
              static_cast<void>(cudaFree(released));
            }};
  }

  void pin(HostBuffer& buffer) override {
    if (buffer.is_pinned() || buffer.capacity() == 0) return;
    check_cuda(cudaHostRegister(buffer.data(), buffer.capacity(), cudaHostRegisterPortable),
               "pinning memory");
    buffer.mark_pinned(
        [](void* memory) noexcept { static_cast<void>(cudaHostUnregister(memory)); });
  }

  std::unique_ptr<Stream> open_stream() override { return std::make_unique<CudaStream>(); }
  const Kernels& kernels(const Scheme& scheme) override { return *scheme.cuda_kernels; }
};

}  // namespace

std::unique_ptr<Device> open_cuda_device() { return std::make_unique<CudaDevice>(); }

std::vector<GpuInfo> list_gpus() {
  std::vector<GpuInfo> cards;
  for (int card = 0, count = count_cards(); card < count; ++card) {
    cudaDeviceProp properties{};
    check_cuda(cudaGetDeviceProperties(&properties, card), "describing a card");
    cards.push_back({properties.name, properties.major, properties.minor,
                     properties.multiProcessorCount, properties.totalGlobalMem});
  }
  return cards;
}

}  // namespace gpusign
