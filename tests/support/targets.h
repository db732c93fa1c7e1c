// The places where kernels can run, as a test parameter.
#pragma once

#include <gtest/gtest.h>

#include "gpu/cuda/gpu_engine.h"

namespace gpusign::test {

// The first four are the instruction sets, of which kCpu is the scalar one. kEmulated is the GPU
// engine over emulated warps.
enum class Target : uint8_t { kCpu, kAvx2, kAvx512, kNeon, kEmulated, kGpu };

inline bool is_cpu(Target target) { return target < Target::kEmulated; }

// For the other targets, the best that can run.
InstructionSet instruction_set_of(Target target);

// Those that this machine can run.
std::vector<Target> vector_sets();

// Puts vector_sets() after kCpu.
std::vector<Target> with_vector_sets(std::initializer_list<Target> targets);

std::ostream& operator<<(std::ostream& out, Target target);

std::unique_ptr<Device> open_device(Target target);
std::unique_ptr<Engine> open_engine(Target target, EngineContext& context);

// Skips on kGpu if there is no card. Work on single keys uses the target's instruction set too.
class OnTarget : public testing::TestWithParam<Target> {
 protected:
  void SetUp() override;
  void TearDown() override;
};

#define GPUSIGN_TEST_ON(suite, ...)                                                            \
  INSTANTIATE_TEST_SUITE_P(Targets, suite, testing::ValuesIn(with_vector_sets({__VA_ARGS__})), \
                           testing::PrintToStringParamName())
#define GPUSIGN_TEST_EVERYWHERE(suite) \
  GPUSIGN_TEST_ON(suite, Target::kCpu, Target::kEmulated, Target::kGpu)
#define GPUSIGN_TEST_ON_VECTOR_SETS(suite)                                   \
  INSTANTIATE_TEST_SUITE_P(Targets, suite, testing::ValuesIn(vector_sets()), \
                           testing::PrintToStringParamName());               \
  GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(suite)

// Memory on a device, filled and read by plain copies.
class DeviceArray {
 public:
  DeviceArray(Device& device, size_t size)
      : size_(size), memory_(device.allocate(size + 8)), stream_(device.open_stream()) {}
  template <class T>
  DeviceArray(Device& device, std::span<const T> values)
      : DeviceArray(device, values.size_bytes()) {
    write(values.data());
  }

  template <class T = uint8_t>
  T* address() const {
    return reinterpret_cast<T*>(memory_.get());
  }
  void write(const void* from) {
    if (size_ == 0) return;
    stream_->upload(memory_.get(), from, size_);
    stream_->wait();
  }
  template <class T>
  std::vector<T> read() const {
    std::vector<T> values((size_ + sizeof(T) - 1) / sizeof(T));
    stream_->download(values.data(), memory_.get(), size_);
    stream_->wait();
    return values;
  }

 private:
  size_t size_;
  DeviceMemory memory_;
  std::unique_ptr<Stream> stream_;
};

}  // namespace gpusign::test
