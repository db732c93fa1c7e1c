// A processor that runs kernels: a CUDA card, the host itself, or a test's emulation of a card.
#pragma once

#include <memory>

#include "gpu/base/engine_error.h"
#include "gpu/base/host_buffer.h"
#include "gpu/kernel/scheme.h"
#include "gpu/kernel/text_wave.h"

namespace gpusign {

// The failure of a call for lack of device memory. Unlike any other, it leaves the device usable.
class OutOfDeviceMemory : public EngineError {
 public:
  using EngineError::EngineError;
};

// Memory on a device. It is aligned to 256 bytes, and wiped when it is released.
using DeviceMemory = std::unique_ptr<uint8_t, std::function<void(uint8_t*)>>;

// A queue of copies and kernels, which run in order, at some time before wait() returns.
class Stream {
 public:
  virtual ~Stream() = default;
  virtual Queue queue() = 0;
  virtual void upload(void* to, const void* from, size_t size) = 0;
  virtual void download(void* to, const void* from, size_t size) = 0;
  virtual void clear(void* memory, size_t size) = 0;
  virtual void wait() = 0;
  // Gives up the queued work after a failure, and returns once none of it will touch memory.
  virtual void abandon() noexcept = 0;
};

// A processor's memory, streams and kernels. It is thread-safe, and its failures throw. Other
// processes take memory too, so free_bytes() promises nothing.
class Device {
 public:
  virtual ~Device() = default;
  virtual size_t free_bytes() = 0;
  virtual DeviceMemory allocate(size_t size) = 0;
  virtual void pin(HostBuffer& buffer) = 0;
  virtual std::unique_ptr<Stream> open_stream() = 0;
  virtual const Kernels& kernels(const Scheme& scheme) = 0;
  virtual void decode_text(Queue queue, const TextWave& wave) = 0;
  virtual void hash_text(Queue queue, const HashWave& wave) = 0;
};

// Throws EngineError, with the reason, if the card cannot be used.
// Unless it `polls`, a thread that waits for the card sleeps.
std::unique_ptr<Device> open_cuda_device(int card, bool polls = false);

}  // namespace gpusign
