#pragma once

#include "gpu/runtime/device.h"

namespace gpusign {

// The CPU as a device: everything happens at once, on the calling thread.
class HostDevice : public Device {
 public:
  explicit HostDevice(InstructionSet set = instruction_set_in_use()) : set_(set) {}

  size_t free_bytes() override { return SIZE_MAX; }
  DeviceMemory allocate(size_t size) override;
  void pin(HostBuffer& /*buffer*/) override {}
  std::unique_ptr<Stream> open_stream() override;
  const Kernels& kernels(const Scheme& scheme) override { return scheme.cpu_kernels(set_); }
  void decode_text(Queue queue, const TextWave& wave) override;
  void hash_text(Queue queue, const HashWave& wave) override;

 private:
  InstructionSet set_;
};

}  // namespace gpusign
