// ML-DSA signing (FIPS 204, Algorithm 7), in rounds with one attempt for each sponge.
//
// A task that is signed makes room for the next. Once none is waiting, spare lanes try the open
// tasks' next few masks at once. They are answered in order and the first to pass is kept, so the
// result is the serial loop's. That a task took so many attempts is public.
#pragma once

#include "gpu/schemes/ml_dsa/sign.h"
#include "gpu/schemes/ml_dsa/vector/attempt.h"
#include "gpu/schemes/ml_dsa/vector/challenges.h"
#include "gpu/schemes/ml_dsa/vector_kernels.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::ml_dsa::inline HWY_NAMESPACE {

// The signer of a wave. It and all its secrets live in the wave's scratch, which the engine wipes.
template <class S>
class Signer {
 public:
  // Leaves a task kUnfinished if it is signed, and kRetry if not.
  HWY_NOINLINE void run(Variant variant, const Wave& wave, DrawRnd draw_rnd) {
    int open = 0;
    for (uint32_t next = 0;;) {
      for (; open < kSponges && next < wave.count; ++next) {
        if (next % kSponges == 0) derive_seeds(variant, wave, draw_rnd, next);
        open_[open++] = {{mu_[next % kSponges], mask_seeds_[next % kSponges]}, next, 0};
        wave.outcomes[next] = {Result::kRetry, 0};
      }
      if (open == 0) return;
      run_round(wave, open, std::min(open * kMostAtOnce, kSponges));
      const auto is_closed = [&](const OpenTask& task) {
        return wave.outcomes[task.index].result != Result::kRetry || task.attempts >= kMaxAttempts;
      };
      for (int place = open - 1; place >= 0; --place) {
        if (is_closed(open_[place])) open_[place] = open_[--open];
      }
    }
  }

 private:
  // The most attempts at one task in a round. More would waste more arithmetic than they save
  // hashing.
  static constexpr int kMostAtOnce = 3;

  struct OpenTask {
    Seeds seeds;
    uint32_t index;
    uint32_t attempts;  // made so far
  };

  static const LaneSecretKey<S>& key_of(const Task& task) {
    return *static_cast<const LaneSecretKey<S>*>(task.key);
  }

  // μ and ρ″ for the group of tasks from `first` on.
  HWY_INLINE void derive_seeds(Variant variant, const Wave& wave, DrawRnd draw_rnd,
                               uint32_t first) {
    const auto count = static_cast<int>(std::min<uint32_t>(kSponges, wave.count - first));
    const std::span tasks(wave.tasks + first, count);
    hash_messages(variant, tasks,
                  per_lane(count, [&](int lane) { return &key_of(tasks[lane]).verifying.tr; }),
                  mu_);
    // ρ″ = H(K ‖ rnd ‖ μ). Dilithium has H(K ‖ μ), or else randomness alone.
    const int mu_at = variant.standard ? 8 : 4;
    GPUSIGN_UNROLL(1)
    for (int lane = 0; lane < count; ++lane) {
      mask_seeds_[lane] = {};
      if (!wave.deterministic) draw_rnd(wave, first + lane, mask_seeds_[lane]);
      uint64_t* input = seed_inputs_[lane].data();
      std::copy_n(key_of(tasks[lane]).k.data(), 4, input);
      std::copy_n(mask_seeds_[lane].data(), 4, input + 4);
      std::ranges::copy(mu_[lane], input + mu_at);
    }
    if (!variant.standard && !wave.deterministic) return;
    hash_words(sponges_,
               per_lane(count, [&](int lane) -> const void* { return &seed_inputs_[lane]; }),
               mu_at + 8, mask_seeds_);
  }

  // ExpandMask (Algorithm 34), with a lane to each column of each attempt.
  HWY_INLINE void draw_masks(int open, int count) {
    PerLane<const void*> seeds;
    PerLane<uint64_t> tails;
    PerLane<void*> masks;
    const int polynomials = count * S::kColumns;
    for (int first = 0; first < polynomials; first += kSponges) {
      GPUSIGN_UNROLL(1)
      for (int lane = 0; lane < kSponges; ++lane) {
        const int polynomial = std::min(first + lane, polynomials - 1);
        const int a = polynomial / S::kColumns;
        const int column = polynomial % S::kColumns;
        const OpenTask& task = open_[a % open];
        seeds[lane] = &task.seeds.mask;
        tails[lane] = kShakeSuffix << 16 | ((task.attempts + a / open) * S::kColumns + column);
        masks[lane] = attempts_[a].mask(column);
      }
      absorb_words(sponges_, seeds, 8, kShake256Words, tails);
      squeeze_words(sponges_, masks, packed_bytes(S::kZBits) / 8);
    }
  }

  // One round of `count` attempts. Attempt a belongs to open task a % open.
  HWY_INLINE void run_round(const Wave& wave, int open, int count) {
    draw_masks(open, count);
    GPUSIGN_UNROLL(1)
    for (int a = 0; a < count; ++a) {
      OpenTask& task = open_[a % open];
      ++task.attempts;
      attempts_[a].transcript.mu = task.seeds.mu;
      prover_.commit(key_of(wave.tasks[task.index]), attempts_[a]);
    }
    const int words = SignatureParts<S>(wave.tasks[0]).c_tilde_words;
    hash_words(sponges_,
               per_lane(count, [&](int a) -> const void* { return &attempts_[a].transcript; }),
               Transcript<S>::kWords, c_tilde_);
    challenges_.sample(sponges_,
                       per_lane(count, [&](int a) -> const void* { return &c_tilde_[a]; }), words,
                       S::kTau);
    GPUSIGN_UNROLL(1)
    for (int a = 0; a < count; ++a) {
      const uint32_t index = open_[a % open].index;
      if (wave.outcomes[index].result != Result::kRetry) continue;
      const SignatureParts<S> signature(wave.tasks[index]);
      challenges_.transform(a, c_);
      if (!prover_.respond(key_of(wave.tasks[index]), c_, attempts_[a], signature)) continue;
      std::memcpy(signature.c_tilde, &c_tilde_[a], size_t{8} * words);
      make_public(signature.c_tilde, signature.hint - signature.c_tilde, because::kSignature);
      wave.outcomes[index].result = Result::kUnfinished;
    }
  }

  Prover<S> prover_;
  Poly c_;
  PerLane<LaneAttempt<S>> attempts_;
  Sponges sponges_;
  PerLane<Hash> c_tilde_;
  // μ, ρ″ and the input of ρ″, for the group of tasks that is being opened.
  PerLane<Hash> mu_;
  PerLane<Hash> mask_seeds_;
  PerLane<std::array<uint64_t, 16>> seed_inputs_;
  PerLane<OpenTask> open_;
  Challenges challenges_;
};

}  // namespace gpusign::ml_dsa::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
