// Device and Stream, implemented on the CUDA runtime.
#include <atomic>

#include "gpu/api/engine.h"
#include "gpu/cuda/probe.h"
#include "gpu/cuda/text_kernels.h"
#include "gpu/kernel/cuda_check.h"
#include "gpu/runtime/device.h"

namespace gpusign {
namespace {

constexpr const char* kOldDriver = "no GPU: the NVIDIA driver is too old for this build";

// The last failure to release something, for check_gpu_released(). Destructors cannot throw it.
std::atomic<cudaError_t> release_status = cudaSuccess;

void note_release(cudaError_t status) noexcept {
  if (status != cudaSuccess) release_status = status;
}

// Makes `card` the calling thread's current CUDA device, since any thread may serve any card.
cudaError_t turn_to(int card) noexcept {
  thread_local int current = -1;
  if (current == card) return cudaSuccess;
  const cudaError_t status = cudaSetDevice(card);
  current = status == cudaSuccess ? card : -1;
  return status;
}

void use(int card) { check_cuda(turn_to(card), "starting"); }

class CudaStream : public Stream {
 public:
  explicit CudaStream(int card) : card_(card) {
    use(card);
    check_cuda(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
  }
  CudaStream(const CudaStream&) = delete;
  CudaStream& operator=(const CudaStream&) = delete;
  ~CudaStream() override {
    note_release(turn_to(card_));
    note_release(cudaStreamDestroy(stream_));
  }

  Queue queue() override { return handle(); }

  void upload(void* to, const void* from, size_t size) override {
    check_cuda(cudaMemcpyAsync(to, from, size, cudaMemcpyHostToDevice, handle()),
               "copying to the card");
  }

  void download(void* to, const void* from, size_t size) override {
    check_cuda(cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToHost, handle()),
               "copying from the card");
  }

  void clear(void* memory, size_t size) override {
    check_cuda(cudaMemsetAsync(memory, 0, size, handle()), "clearing memory");
  }

  void wait() override { check_cuda(cudaStreamSynchronize(handle()), "running a batch"); }

  void abandon() noexcept override {
    note_release(turn_to(card_));
    note_release(cudaStreamSynchronize(stream_));
  }

 private:
  cudaStream_t handle() {
    use(card_);
    return stream_;
  }

  const int card_;
  cudaStream_t stream_ = nullptr;
};

int count_cards() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    int version = 0;
    check_cuda(cudaDriverGetVersion(&version), "asking for the driver's version");
    throw EngineError(version == 0 ? "no GPU: the NVIDIA driver is not installed" : kOldDriver);
  }
  if (status != cudaSuccess || count == 0) {
    throw EngineError(std::string("no GPU: ") +
                      cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status));
  }
  return count;
}

// Checks that the build has code for the card, which would otherwise fail only at its first batch.
void require_kernels(int number) {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, probe_kernel());
  if (status == cudaErrorUnsupportedPtxVersion) throw EngineError(kOldDriver);
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction ||
      status == cudaErrorJitCompilationDisabled || status == cudaErrorJitCompilerNotFound) {
    const GpuInfo card = list_gpus().at(number);
    throw EngineError("no GPU: this build has no kernels for the " + card.name +
                      "; rebuild with -DCMAKE_CUDA_ARCHITECTURES=" +
                      std::to_string(10 * card.major + card.minor));
  }
  check_cuda(status, "loading a kernel");
}

class CudaDevice : public Device {
 public:
  CudaDevice(int card, bool polls) : card_(card) {
    if (const int count = count_cards(); card >= count) {
      throw EngineError("no GPU " + std::to_string(card) + ": the last is " +
                        std::to_string(count - 1) + "; see 'gpusign devices'");
    }
    use(card);
    check_cuda(cudaSetDeviceFlags(polls ? cudaDeviceScheduleSpin : cudaDeviceScheduleBlockingSync),
               "starting");
    require_kernels(card);
  }

  size_t free_bytes() override {
    use(card_);
    size_t free = 0;
    size_t total = 0;
    check_cuda(cudaMemGetInfo(&free, &total), "asking for free memory");
    return free;
  }

  DeviceMemory allocate(size_t size) override {
    use(card_);
    void* memory = nullptr;
    check_cuda(cudaMalloc(&memory, size), "allocating memory");
    return {static_cast<uint8_t*>(memory), [size, card = card_](uint8_t* released) {
              note_release(turn_to(card));
              note_release(cudaMemset(released, 0, size));
              note_release(cudaStreamSynchronize(nullptr));
              note_release(cudaFree(released));
            }};
  }

  void pin(HostBuffer& buffer) override {
    if (buffer.is_pinned() || buffer.capacity() == 0) return;
    use(card_);
    check_cuda(cudaHostRegister(buffer.data(), buffer.capacity(), cudaHostRegisterPortable),
               "pinning memory");
    buffer.mark_pinned([card = card_](void* memory) {
      note_release(turn_to(card));
      note_release(cudaHostUnregister(memory));
    });
  }

  std::unique_ptr<Stream> open_stream() override { return std::make_unique<CudaStream>(card_); }
  const Kernels& kernels(const Scheme& scheme) override { return *scheme.cuda_kernels; }
  void decode_text(Queue queue, const TextWave& wave) override { launch_decode_text(queue, wave); }
  void hash_text(Queue queue, const HashWave& wave) override { launch_hash_text(queue, wave); }

 private:
  const int card_;
};

}  // namespace

// Throws if a CUDA call failed. Any call may give OutOfDeviceMemory: a context, a stream and
// pinning all take memory, and a launch may have to load the kernel or enlarge the threads' local
// memory.
void check_cuda(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  const std::string message =
      std::string("the GPU failed while ") + doing + ": " + cudaGetErrorString(status);
  if (status != cudaErrorMemoryAllocation) throw EngineError(message);
  cudaGetLastError();  // Clears it, or this thread's next launch would report it again.
  throw OutOfDeviceMemory(message);
}

std::unique_ptr<Device> open_cuda_device(int card, bool polls) {
  return std::make_unique<CudaDevice>(card, polls);
}

void check_gpu_released() { check_cuda(release_status, "wiping and releasing memory"); }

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
