#include "gpu/cpu/host_device.h"

#include <algorithm>
#include <new>

#include "gpu/api/hashing.h"
#include "gpu/text/encoding.h"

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

// The host's decoders work in vector lanes, and DecodeText would run in one.
void HostDevice::decode_text(Queue /*queue*/, const TextWave& wave) {
  for (uint32_t task = 0; task < wave.count; ++task) {
    wave.well_formed[task] = std::ranges::all_of(wave.tasks[task], [&](const TextPart& part) {
      return decode(part.coding, as_text({wave.text + part.offset, part.size}),
                    wave.out + part.out);
    });
  }
}

void HostDevice::hash_text(Queue /*queue*/, const HashWave& wave) {
  std::vector<HashJob> jobs;
  jobs.reserve(wave.count);
  for (const auto& [message, digest] : std::span(wave.tasks, wave.count)) {
    jobs.push_back(
        {{wave.text + message.offset, message.size}, {wave.out + digest.offset, digest.size}});
  }
  hash_each(jobs);
}

}  // namespace gpusign
