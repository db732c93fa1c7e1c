// Verify (Falcon, Algorithm 16) in vectors, which Mitaka shares: a sponge for each message, and
// then the whole width for one polynomial after another. Keys are expanded as the scalar code has
// them.
#pragma once

#include "gpu/math/vector/keccak.h"
#include "gpu/schemes/falcon/vector/decompress.h"
#include "gpu/schemes/falcon/verify.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::falcon::inline HWY_NAMESPACE {

template <class P>
int16_t* coefficients_of(ShortPolynomial<P>& polynomial) {
  return reinterpret_cast<int16_t*>(&polynomial);
}

struct PointRequest {
  Salt salt;
  const Task* task;
  int16_t* point;
};

// hash_to_point for up to kSponges messages.
void hash_to_points(std::span<const PointRequest> requests, int degree);

// The arithmetic of Verify, which depends on the degree alone.
template <int kLogDegree>
struct Ring {
  // Makes a VerifyingKey from the fields of a public key. False if one is out of range.
  static bool expand(const uint8_t* fields, int16_t* key);
  // ‖(c - s2·h, s2)‖², or at least kNormCap.
  static uint64_t squared_norm(const int16_t* key, const int16_t* point, const int16_t* s2);
};
inline constexpr int32_t kNormCap = 1 << 30;

template <class P>
void expand_verifying_keys(Queue /*queue*/, const KeyWave& wave) {
  for (uint32_t index = 0; index < wave.count; ++index) {
    const KeyTask task = wave.tasks[index];
    const bool sound =
        task.encoded[0] == P::kPublicKeyHeader &&
        Ring<P::kLogDegree>::expand(task.encoded + 1, static_cast<int16_t*>(task.expanded));
    wave.outcomes[index] = {sound ? Result::kAccepted : Result::kRejected, 0};
  }
}

// Verifies a wave, as the kernels Unpack and CheckNorm do. A self-check takes each length from the
// signer, and passes over attempts that gave no signature.
template <class P, bool kSelfCheck>
void verify(Queue /*queue*/, const Wave& wave) {
  static_assert(P::kMaxSquaredNorm < kNormCap);
  auto* scratch = static_cast<VerifyScratch<P>*>(wave.scratch);
  std::array<PointRequest, kSponges> requests;
  for (uint32_t index = 0; index < wave.count;) {
    size_t taken = 0;
    for (; index < wave.count && taken < kSponges; ++index) {
      const Task& task = wave.tasks[index];
      Outcome& outcome = wave.outcomes[index];
      if (kSelfCheck && outcome.result != Result::kUnfinished) continue;
      outcome = {Result::kRejected, kSelfCheck ? outcome.signature_size : task.signature_size};
      const Salt salt = salt_of(task.signature);
      auto& [point, s2] = scratch[taken];
      if (decompress<P>(task.signature, outcome.signature_size, coefficients_of(s2)) &&
          fits_salt(task, salt)) {
        requests[taken++] = {salt, &task, coefficients_of(point)};
      }
    }
    hash_to_points({requests.data(), taken}, P::kDegree);
    for (size_t i = 0; i < taken; ++i) {
      const Task* task = requests[i].task;
      const uint64_t norm =
          Ring<P::kLogDegree>::squared_norm(static_cast<const int16_t*>(task->key),
                                            requests[i].point, coefficients_of(scratch[i].s2));
      wave.outcomes[task - wave.tasks].result =
          norm <= P::kMaxSquaredNorm ? Result::kAccepted : Result::kRejected;
    }
  }
}

template <class P>
inline constexpr Routine kVerifyingRoutine = {sizeof(VerifyingKey<P>), 0,
                                              kSponges * sizeof(VerifyScratch<P>),
                                              expand_verifying_keys<P>, verify<P, false>};

}  // namespace gpusign::falcon::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
