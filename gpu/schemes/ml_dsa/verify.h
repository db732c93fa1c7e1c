// ML-DSA verification (FIPS 204, Algorithm 8). The signer runs the same kernels as its self-check.
#pragma once

#include "gpu/schemes/ml_dsa/key_views.h"

namespace gpusign::ml_dsa {

template <class S>
struct VerifyScratch {
  Hash mu;
  Challenge c;
  Hint<S> hint;
  Commitment<S> w1;
};

template <class S>
GPUSIGN_HD VerifyScratch<S>& verify_scratch(const Wave& wave, uint32_t index) {
  return static_cast<VerifyScratch<S>*>(wave.scratch)[index];
}

// The serial start (steps 2 to 8): the hint, μ and c. A self-check skips tasks with no signature.
template <class P, class Key, bool kSelfCheck>
struct Unpack : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const Wave& wave, uint32_t index,
                             NoShared& /*shared*/) {
    using S = typename P::Shape;
    Outcome& outcome = wave.outcomes[index];
    if (kSelfCheck && outcome.result != Result::kUnfinished) return;
    const Task task = wave.tasks[index];
    const SignatureParts<S> signature(task);
    VerifyScratch<S>& scratch = verify_scratch<S>(wave, index);
    const bool well_formed = hint_bit_unpack<S>(signature.hint, scratch.hint);
    outcome = {well_formed ? Result::kUnfinished : Result::kRejected, task.signature_size};
    if (!well_formed) return;
    scratch.mu = message_representative<P>(Key(task).tr(), task);
    scratch.c = sample_in_ball<S>(load_aligned<Hash>(signature.c_tilde), signature.c_tilde_words);
  }
};

// The parallel middle (steps 9 and 10): the bound on z, and w1 = UseHint(h, A·z - c·t1·2^d).
template <class S, class Key>
struct RecoverCommitment {
  static constexpr int kLanes = 32;
  static constexpr bool kSecret = false;
  using Shared = typename Key::Shared;

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const Wave& wave, uint32_t index, Shared& work) {
    Outcome& outcome = wave.outcomes[index];
    if (outcome.result != Result::kUnfinished) return;
    const Task task = wave.tasks[index];
    const Key key(task);
    VerifyScratch<S>& scratch = verify_scratch<S>(wave, index);

    int32_t margins = 0;
    work.template transform<S::kZBits>(team, S::kGamma1, SignatureParts<S>(task).z, [&](int32_t z) {
      margins |= margin(z, S::kGamma1 - S::kBeta);
    });
    if (team.ballot(margins < 0) != 0) {
      if (team.lane() == 0) outcome.result = Result::kRejected;
      return;
    }
    const RegisterPoly<Team> c = scratch.c.transformed(team, work.exchange);
    key.begin(team, c, work);
    GPUSIGN_UNROLL(1)
    for (int r = 0; r < S::kRows; ++r) {
      const Bits hint = scratch.hint[r];
      RegisterPoly<Team> w = key.row(team, r, c, work);
      for_each_element(team,
                       [&](int e) { w[e] = use_hint<S>(hint.element(team, e), canonical(w[e])); });
      pack<S::kW1Bits>(team, w, work.exchange, scratch.w1.row(r));
    }
  }
};

// The serial end (steps 12 and 13): whether c̃ = H(μ ‖ w1).
template <class S>
struct CheckCommitment : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const Wave& wave, uint32_t index,
                             NoShared& /*shared*/) {
    Outcome& outcome = wave.outcomes[index];
    if (outcome.result != Result::kUnfinished) return;
    const SignatureParts<S> signature(wave.tasks[index]);
    const VerifyScratch<S>& scratch = verify_scratch<S>(wave, index);
    const bool agrees =
        starts_with(signature.c_tilde, scratch.w1.hash(scratch.mu), signature.c_tilde_words);
    outcome.result = agrees ? Result::kAccepted : Result::kRejected;
  }
};

}  // namespace gpusign::ml_dsa
