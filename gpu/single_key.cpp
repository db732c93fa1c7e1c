// Work on one key at a time, through the same kernels that expand keys for a batch.
#include "gpu/engine_error.h"
#include "gpu/host/host_device.h"

namespace gpusign {
namespace {

// NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes through the task.
bool expands(const Routine& routine, std::span<const uint8_t> encoded, uint8_t* public_key) {
  const DeviceMemory expanded = HostDevice().allocate(routine.key_bytes);
  const KeyTask task{encoded.data(), expanded.get(), public_key};
  Outcome outcome{};
  routine.expand(nullptr, {&task, &outcome, 1});
  return outcome.result == Result::kAccepted;
}

}  // namespace

KeyPair generate_key_pair(const Algorithm& algorithm, std::span<const uint8_t, kSeedBytes> seed) {
  SecretBytes secret_key = algorithm.scheme->generate_secret_key(seed);
  auto public_key = derive_public_key(algorithm, secret_key);
  if (!public_key) throw EngineError("a new key failed its self-check");
  return {std::move(*public_key), std::move(secret_key)};
}

std::optional<std::vector<uint8_t>> derive_public_key(const Algorithm& algorithm,
                                                      std::span<const uint8_t> secret_key) {
  std::vector<uint8_t> public_key(algorithm.public_key_bytes);
  if (secret_key.size() != algorithm.secret_key_bytes ||
      !expands(algorithm.scheme->cpu_kernels().sign, secret_key, public_key.data())) {
    return std::nullopt;
  }
  return public_key;
}

bool is_public_key(const Algorithm& algorithm, std::span<const uint8_t> public_key) {
  const Kernels& kernels = algorithm.scheme->cpu_kernels();
  return public_key.size() == algorithm.public_key_bytes &&
         (kernels.verify_once.run != nullptr || expands(kernels.verify, public_key, nullptr));
}

}  // namespace gpusign
