// Verify (Falcon, Algorithm 16), which Mitaka shares, all in integers. The signer runs the same
// kernels as its self-check.
#pragma once

#include "gpu/schemes/falcon/hash_to_point.h"
#include "gpu/schemes/falcon/key_codec.h"

namespace gpusign::falcon {

// An expanded public key: NTT(h)/n, centred. The factor 1/n finishes the inverse transform.
template <class P>
using VerifyingKey = std::array<int16_t, P::kDegree>;

// One entry of a VerifyingKey, from any representative of an NTT value of h.
template <class P>
GPUSIGN_HD int16_t verifying_value(int32_t h) {
  return static_cast<int16_t>(mod12289::centre(h * mod12289::inverse_degree(P::kLogDegree)));
}

template <class P>
struct VerifyScratch {
  ShortPolynomial<P> point;
  ShortPolynomial<P> s2;
};

template <class P>
struct NttKernel {
  static constexpr int kLanes = 32;
  static constexpr bool kSecret = false;
  using Shared = mod12289::Polynomial<P::kLogDegree>;
};

template <class P>
struct ExpandVerifyingKey : NttKernel<P> {
  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const KeyWave& wave, uint32_t index,
                             typename NttKernel<P>::Shared& h) {
    const KeyTask task = wave.tasks[index];
    bool malformed = task.encoded[0] != P::kPublicKeyHeader;
    for (int i = team.lane(); i < P::kDegree; i += Team::kSize) {
      const int32_t field = unsigned_field<kPublicBits>(task.encoded + 1, i);
      malformed |= field >= kQ;
      h[i] = field < kQ ? field : 0;
    }
    ntt(team, h);
    auto& key = *static_cast<VerifyingKey<P>*>(task.expanded);
    for (int i = team.lane(); i < P::kDegree; i += Team::kSize) key[i] = verifying_value<P>(h[i]);
    malformed = team.ballot(malformed) != 0;
    if (team.lane() == 0) {
      wave.outcomes[index] = {malformed ? Result::kRejected : Result::kAccepted, 0};
    }
  }
};

// Whether the signature is there and well formed. A self-check takes the length from the signer,
// and passes over attempts that gave no signature.
template <class P, bool kSelfCheck>
GPUSIGN_HD bool unpack_signature(const Task& task, Outcome& outcome, ShortPolynomial<P>& s2) {
  if (kSelfCheck && outcome.result != Result::kUnfinished) return false;
  const uint16_t size = kSelfCheck ? outcome.signature_size : task.signature_size;
  const bool well_formed =
      decode_signature(task.signature, size, s2) && fits_salt(task, salt_of(task.signature));
  outcome = {well_formed ? Result::kUnfinished : Result::kRejected, size};
  return well_formed;
}

// The serial half of Verify: Decompress and HashToPoint.
template <class P, bool kSelfCheck>
struct Unpack : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const Wave& wave, uint32_t index,
                             NoShared& /*shared*/) {
    const Task task = wave.tasks[index];
    auto& scratch = static_cast<VerifyScratch<P>*>(wave.scratch)[index];
    if (unpack_signature<P, kSelfCheck>(task, wave.outcomes[index], scratch.s2)) {
      hash_to_point(salt_of(task.signature), task, scratch.point);
    }
  }
};

// The parallel half of Verify: s1 = c - s2·h, then ‖(s1, s2)‖² <= ⌊β²⌋.
template <class P>
struct CheckNorm : NttKernel<P> {
  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const Wave& wave, uint32_t index,
                             typename NttKernel<P>::Shared& product) {
    Outcome& outcome = wave.outcomes[index];
    if (outcome.result != Result::kUnfinished) return;
    const auto& key = in_main_memory<VerifyingKey<P>>(wave.tasks[index].key);
    const auto& scratch = static_cast<const VerifyScratch<P>*>(wave.scratch)[index];

    uint64_t norm = 0;  // It can pass 2^32.
    GPUSIGN_UNROLL(16)
    for (int i = team.lane(); i < P::kDegree; i += Team::kSize) {
      const int32_t s2 = scratch.s2[i];
      product[i] = s2;
      norm += static_cast<uint32_t>(s2 * s2);
    }
    ntt(team, product);
    GPUSIGN_UNROLL(16)
    for (int i = team.lane(); i < P::kDegree; i += Team::kSize) {
      product[i] = mod12289::reduce(product[i] * key[i]);
    }
    unscaled_inverse_ntt(team, product);
    GPUSIGN_UNROLL(16)
    for (int i = team.lane(); i < P::kDegree; i += Team::kSize) {
      const int32_t s1 = mod12289::centre(scratch.point[i] - product[i]);
      norm += static_cast<uint32_t>(s1 * s1);
    }
    norm = team_sum(team, norm);
    if (team.lane() == 0) {
      outcome.result = norm <= P::kMaxSquaredNorm ? Result::kAccepted : Result::kRejected;
    }
  }
};

template <class P, class Launcher, bool kSelfCheck>
void launch_verification(Queue queue, const Wave& wave) {
  Launcher::template launch<Unpack<P, kSelfCheck>>(queue, wave, wave.count);
  Launcher::template launch<CheckNorm<P>>(queue, wave, wave.count);
}

template <class P, class Launcher>
constexpr Routine make_verifying_routine() {
  return {sizeof(VerifyingKey<P>), sizeof(VerifyScratch<P>), 0,
          launch_expansion<Launcher, ExpandVerifyingKey<P>>,
          launch_verification<P, Launcher, false>};
}

}  // namespace gpusign::falcon
