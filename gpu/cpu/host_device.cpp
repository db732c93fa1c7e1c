#include "gpu/cpu/host_device.h"

#include <new>

namespace gpusign {
namespace {

class HostStream : public Stream {
 public:
  Queue queue() override { return nullptr; }
  void upload(void* to, const void* from, size_t size) override { std::memcpy(to, from, size); }
  void download(void* to, const void* from, size_t size) override { std::memcpy(to, from, size); }
  void clear(void* memory, size_t size) override { std::memset(memory, 0, size); }
  void wait() override {}
  void abandon() noexcept override {}
};

}  // namespace

DeviceMemory HostDevice::allocate(size_t size) {
  static constexpr std::align_val_t kAlignment{256};
  return {static_cast<uint8_t*>(::operator new(size, kAlignment)), [size](uint8_t* memory) {
            explicit_bzero(memory, size);
            ::operator delete(memory, kAlignment);
          }};
}

std::unique_ptr<Stream> HostDevice::open_stream() { return std::make_unique<HostStream>(); }

}  // namespace gpusign
