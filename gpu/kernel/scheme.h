// The interface that a signature scheme implements for the engine.
#pragma once

#include "gpu/api/batch.h"
#include "gpu/base/instruction_set.h"
#include "gpu/kernel/kernel.h"

namespace gpusign {

// The input of Scheme::digest, which hashes on the host a message too long for one GPU thread.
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

// The value of a Scheme's `cuda_kernels`: null in a build without CUDA.
#ifdef GPUSIGN_WITH_CUDA
#define GPUSIGN_IF_CUDA(kernels) (kernels)
#else
#define GPUSIGN_IF_CUDA(kernels) nullptr
#endif

// The code of one parameter set: its kernels for each processor, and its work on the host.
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
  // Hashes a long message to what a Task with `digested` holds. False if it could not be read.
  bool (*digest)(const DigestRequest& request, std::span<uint8_t, kMaxDigestBytes> out);

  Kernels host_kernels;         // in scalar code
  const Kernels* cuda_kernels;  // Null in a build without CUDA.
  PerSet<const Kernels*> vector_kernels{};

  // Computes a public key on the host, for a scheme whose kernels cannot get it from the secret
  // key. It is put at the end of the expanded signing key before `expand` runs. For an unsound key
  // this writes bytes that `expand` rejects.
  void (*recover_public_key)(std::span<const uint8_t> secret_key, std::span<uint8_t> out) = nullptr;

  // Whether bytes of an allowed length look like a signature, if signatures vary in length.
  bool (*has_signature_form)(std::span<const uint8_t> signature) = nullptr;
};

}  // namespace gpusign
