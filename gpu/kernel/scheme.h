// What a signature scheme gives the engine.
#pragma once

#include "gpu/api/batch.h"
#include "gpu/base/instruction_set.h"
#include "gpu/kernel/kernel.h"

namespace gpusign {

// A message too long to send to one GPU thread is hashed on the host, and its digest travels.
struct DigestRequest {
  Operation operation;
  std::span<const uint8_t> key;        // encoded
  std::span<const uint8_t> signature;  // for verifying; of a length that the scheme allows
  std::span<const uint8_t> context;
  bool prehashed;
  StreamCoins coins;  // for signing; the stream that the kernels will get
  MessageSource& message;
  bool deterministic = false;  // for signing
};

inline constexpr size_t kMaxDigestBytes = 256;

// For a Scheme's `cuda_kernels`.
#ifdef GPUSIGN_WITH_CUDA
#define GPUSIGN_IF_CUDA(kernels) (kernels)
#else
#define GPUSIGN_IF_CUDA(kernels) nullptr
#endif

struct Scheme {
  [[nodiscard]] const Kernels& cpu_kernels(InstructionSet set = instruction_set_in_use()) const {
    return vector_kernels[set] != nullptr ? *vector_kernels[set] : host_kernels;
  }
  [[nodiscard]] double cpu_seconds(Operation operation) const {
    return operation == Operation::kSign ? cpu_sign_seconds : cpu_verify_seconds;
  }

  size_t min_signature_bytes;
  size_t max_signature_bytes;
  // Rough times on one core. They only size work, and decide when the GPU is worth starting.
  double cpu_sign_seconds;
  double cpu_verify_seconds;

  SecretBytes (*generate_secret_key)(std::span<const uint8_t> seed);
  // False if the message could not be read.
  bool (*digest)(const DigestRequest& request, std::span<uint8_t, kMaxDigestBytes> out);

  Kernels host_kernels;         // in scalar code
  const Kernels* cuda_kernels;  // Null in a build without CUDA.
  PerSet<const Kernels*> vector_kernels{};

  // For a scheme whose kernels cannot get from a secret key to its public key. What this writes is
  // put at the end of the expanded signing key before `expand` runs. For an unsound key it writes
  // bytes that `expand` rejects.
  void (*recover_public_key)(std::span<const uint8_t> secret_key, std::span<uint8_t> out) = nullptr;

  // For a scheme whose signatures vary in length, so that length alone does not tell them.
  bool (*has_signature_form)(std::span<const uint8_t> signature) = nullptr;
};

}  // namespace gpusign
