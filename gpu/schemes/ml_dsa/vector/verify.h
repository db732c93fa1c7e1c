// ML-DSA verification (FIPS 204, Algorithm 8), of as many signatures at once as there are sponges.
// The signer runs it as its self-check. All that it sees is public.
#pragma once

#include "gpu/schemes/ml_dsa/vector/challenges.h"
#include "gpu/schemes/ml_dsa/vector/keys.h"
#include "gpu/schemes/ml_dsa/vector/rounding.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::ml_dsa::inline HWY_NAMESPACE {

template <class S>
class Verifier {
 public:
  // Verifies at most kSponges tasks, whose keys are expanded.
  HWY_NOINLINE void run(Variant variant, std::span<const Task> tasks, Outcome* outcomes) {
    const auto count = static_cast<int>(tasks.size());
    const int words = SignatureParts<S>(tasks[0]).c_tilde_words;
    hash_messages(variant, tasks,
                  per_lane(count, [&](int lane) { return &key_of(tasks[lane]).tr; }), hashes_);
    challenges_.sample(
        sponges_, per_lane(count, [&](int lane) -> const void* { return tasks[lane].signature; }),
        words, S::kTau);
    PerLane<bool> well_formed;
    GPUSIGN_UNROLL(1)
    for (int lane = 0; lane < count; ++lane) {
      transcripts_[lane].mu = hashes_[lane];
      well_formed[lane] = recover_commitment(tasks[lane], lane);
    }
    hash_words(sponges_,
               per_lane(count, [&](int lane) -> const void* { return &transcripts_[lane]; }),
               Transcript<S>::kWords, hashes_);
    GPUSIGN_UNROLL(1)
    for (int lane = 0; lane < count; ++lane) {
      const bool valid =
          well_formed[lane] && starts_with(tasks[lane].signature, hashes_[lane], words);
      outcomes[lane] = {valid ? Result::kAccepted : Result::kRejected, tasks[lane].signature_size};
    }
  }

 private:
  static const LanePublicKey<S>& key_of(const Task& task) {
    return *static_cast<const LanePublicKey<S>*>(task.key);
  }

  // w1 = UseHint(h, A·z - c·t1·2^d). False if the hint is malformed or z too large.
  HWY_INLINE bool recover_commitment(const Task& task, int lane) {
    static_assert(S::kOmega + S::kRows >= kOverread);  // The hint follows z.
    const SignatureParts<S> signature(task);
    if (Hint<S> hint; !hint_bit_unpack<S>(signature.hint, hint)) return false;
    GPUSIGN_UNROLL(1)
    for (int s = 0; s < S::kColumns; ++s) {
      const Ints largest =
          bit_unpack<S::kZBits>(S::kGamma1, signature.z + packed_bytes(S::kZBits, s), z_and_c_[s]);
      if (!all_below(largest, S::kGamma1 - S::kBeta)) return false;
      ntt(z_and_c_[s]);
    }
    challenges_.transform(lane, z_and_c_.back());
    int used = 0;
    GPUSIGN_UNROLL(1)
    for (int r = 0; r < S::kRows; ++r) {
      sum_products<S::kColumns + 1>(key_of(task).rows[r].data(), z_and_c_.data(), w_);
      round_row<S>(w_, w1_);
      for (; used < signature.hint[S::kOmega + r]; ++used) {
        const int i = signature.hint[used];
        w1_[i] = use_hint<S>(1, w_[i]);
      }
      pack<S::kW1Bits>(w1_.data(), transcripts_[lane].row(r));
    }
    return true;
  }

  std::array<Poly, S::kColumns + 1> z_and_c_;
  Poly w_;
  Poly w1_;
  Sponges sponges_;
  PerLane<Hash> hashes_;
  PerLane<Transcript<S>> transcripts_;
  Challenges challenges_;
};

// The verifier for keys that serve one signature. A group's keys stay in the processor's cache
// until they are used, which those of a whole wave would not.
template <class S>
class OneOffVerifier {
 public:
  // Verifies at most kSponges tasks, whose keys are still encoded.
  void run(Variant variant, std::span<const Task> tasks, Outcome* outcomes) {
    PerLane<KeyTask> keys;
    PerLane<Task> expanded;
    for (size_t lane = 0; lane < tasks.size(); ++lane) {
      keys[lane] = {static_cast<const uint8_t*>(tasks[lane].key), &keys_[lane], nullptr};
      expanded[lane] = tasks[lane];
      expanded[lane].key = &keys_[lane];
    }
    expand_public_group<S>({keys.data(), tasks.size()});
    verifier_.run(variant, {expanded.data(), tasks.size()}, outcomes);
  }

 private:
  Verifier<S> verifier_;
  PerLane<LanePublicKey<S>> keys_;
};

}  // namespace gpusign::ml_dsa::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
