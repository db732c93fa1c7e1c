// Work on one key at a time, through the same kernels that expand keys for a batch.
#include "gpu/base/engine_error.h"
#include "gpu/base/stack_wiping.h"
#include "gpu/cpu/host_device.h"
#include "gpu/schemes/composite/keys.h"

namespace gpusign {
namespace {

// Whether the kernels accept a key. For a secret key they fill `public_key`; for a public one that
// is empty.
bool expands(const Scheme& scheme, std::span<const uint8_t> encoded,
             std::span<uint8_t> public_key) {
  const bool secret = !public_key.empty();
  const Routine& routine = secret ? scheme.cpu_kernels().sign : scheme.cpu_kernels().verify;
  const DeviceMemory expanded = HostDevice().allocate(routine.key_bytes);
  if (secret && scheme.recover_public_key != nullptr) {
    scheme.recover_public_key(encoded,
                              std::span(expanded.get(), routine.key_bytes).last(public_key.size()));
  }
  const KeyTask task{encoded.data(), expanded.get(), public_key.data()};
  Outcome outcome{};
  routine.expand(nullptr, {&task, &outcome, 1});
  return outcome.result == Result::kAccepted;
}

// derive_public_key, for a caller that wipes the stack.
[[gnu::noinline]] std::optional<std::vector<uint8_t>> public_key_of(
    const Algorithm& algorithm, std::span<const uint8_t> secret_key) {
  if (algorithm.composite != nullptr) {
    const auto key = composite::SigningKey::load(algorithm, secret_key);
    return key ? std::optional(key->public_key) : std::nullopt;
  }
  std::vector<uint8_t> public_key(algorithm.public_key_bytes);
  if (secret_key.size() != algorithm.secret_key_bytes ||
      !expands(*algorithm.scheme, secret_key, public_key)) {
    return std::nullopt;
  }
  return public_key;
}

}  // namespace

KeyPair generate_key_pair(const Algorithm& algorithm, std::span<const uint8_t, kSeedBytes> seed) {
  const StackWipingScope wiping;
  SecretBytes secret_key = algorithm.composite != nullptr
                               ? composite::generate_secret_key(*algorithm.composite, seed)
                               : algorithm.scheme->generate_secret_key(seed);
  auto public_key = public_key_of(algorithm, secret_key);
  if (!public_key) throw EngineError("a new key failed its self-check");
  return {std::move(*public_key), std::move(secret_key)};
}

std::optional<std::vector<uint8_t>> derive_public_key(const Algorithm& algorithm,
                                                      std::span<const uint8_t> secret_key) {
  const StackWipingScope wiping;
  return public_key_of(algorithm, secret_key);
}

bool has_signature_form(const Algorithm& algorithm, std::span<const uint8_t> signature) {
  const Scheme& scheme = *algorithm.scheme;
  return signature.size() >= scheme.min_signature_bytes &&
         signature.size() <= scheme.max_signature_bytes &&
         (scheme.has_signature_form == nullptr || scheme.has_signature_form(signature));
}

bool is_public_key(const Algorithm& algorithm, std::span<const uint8_t> public_key) {
  if (algorithm.composite != nullptr) {
    return composite::has_public_key_form(algorithm, public_key) &&
           composite::load_classical_half(*algorithm.composite, public_key);
  }
  const Kernels& kernels = algorithm.scheme->cpu_kernels();
  return public_key.size() == algorithm.public_key_bytes &&
         (kernels.verify_once.run != nullptr || expands(*algorithm.scheme, public_key, {}));
}

}  // namespace gpusign
