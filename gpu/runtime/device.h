// A processor that runs kernels: a CUDA card, the host itself, or a test's emulation of a card.
#pragma once

#include <memory>

#include "gpu/base/engine_error.h"
#include "gpu/base/host_buffer.h"
#include "gpu/kernel/scheme.h"

namespace gpusign {

// A device had no memory for a call. Unlike any other failure, it leaves the device usable.
class OutOfDeviceMemory : public EngineError {
 public:
  using EngineError::EngineError;
};

// Aligned to 256 bytes, and wiped when it is released.
using DeviceMemory = std::unique_ptr<uint8_t, std::function<void(uint8_t*)>>;

// Copies and kernels that run in order, at some time before wait() returns.
class Stream {
 public:
  virtual ~Stream() = default;
  virtual Queue queue() = 0;
  virtual void upload(void* to, const void* from, size_t size) = 0;
  virtual void download(void* to, const void* from, size_t size) = 0;
  virtual void clear(void* memory, size_t size) = 0;
  virtual void wait() = 0;
  // After a failure: returns once nothing queued will touch memory again.
  virtual void abandon() noexcept = 0;
};

// Thread-safe. Failures throw. Other processes take memory too, so free_bytes() reserves nothing.
class Device {
 public:
  virtual ~Device() = default;
  virtual size_t free_bytes() = 0;
  virtual DeviceMemory allocate(size_t size) = 0;
  virtual void pin(HostBuffer& buffer) = 0;
  virtual std::unique_ptr<Stream> open_stream() = 0;
  virtual const Kernels& kernels(const Scheme& scheme) = 0;
};

// Throws EngineError, with the reason, if the card cannot be used.
std::unique_ptr<Device> open_cuda_device(int card);

}  // namespace gpusign
