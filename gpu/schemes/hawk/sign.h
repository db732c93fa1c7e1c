// One pass of HawkSign's loop (Algorithm 15, steps 6 to 20), all in integers. It samples a short x
// equal to Bh modulo 2, where B is the secret basis, and the signature is then the second half of s
// = (h - x/B)/2.
#pragma once

#include "gpu/schemes/hawk/sampler.h"
#include "gpu/schemes/hawk/signing_key.h"
#include "gpu/schemes/hawk/verify.h"

namespace gpusign::hawk {

inline constexpr int kSamplerCoinWords = 5;

// An attempt's randomness. HawkSign counts attempts in a, so that a signer whose randomness is
// stuck still moves on. Here each has a stream of its own, and so counts as the first: a = 0.
class AttemptCoins {
 public:
  GPUSIGN_HD AttemptCoins(const ChaChaKey* secret, uint64_t stream) : coins_(secret, stream) {}

  // The random words for the salt (`step` 0) or for the sampler's seed (`step` 1).
  [[nodiscard]] GPUSIGN_HD_LARGE Words<8> words(uint32_t step) const {
    return words_of(coins_.block(step, 0));
  }
  [[nodiscard]] GPUSIGN_HD static uint32_t counter(uint32_t step) { return step; }

 private:
  StreamCoins coins_;
};

// M ‖ kgseed ‖ a counter of 4 bytes ‖ random words: the input of the salt (step 6), or the
// sampler's seed (step 9).
template <class P, int kCoinWords>
struct HedgedSeed {
  template <class Coins>
  GPUSIGN_HD HedgedSeed(const MessageHash& hash, const KgSeed<P>& seed, const Coins& coins,
                        uint32_t step)
      : message(hash), kgseed(seed) {
    const Words<8> random = coins.words(step);
    uint64_t carried = coins.counter(step);
    for (int i = 0; i < kCoinWords; ++i) {
      rest[i] = random[i] << 32 | carried;
      carried = random[i] >> 32;
    }
    rest[kCoinWords] = carried;
  }

  [[nodiscard]] GPUSIGN_HD HashInput input() const { return {this, sizeof *this - 4}; }

  MessageHash message;
  KgSeed<P> kgseed;
  Words<kCoinWords + 1> rest;
};

template <class P>
struct SignScratch {
  HedgedSeed<P, kSamplerCoinWords> sampler_seed;
  Salt<P> salt;
  Target<P> target;
  std::array<uint8_t, 2 * P::kDegree> draws;
};

// Steps 3, 6, 7 and 9: M, the salt, the target h and the sampler's seed.
template <class P, class Coins>
struct HashMessage : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const Wave& wave, uint32_t index,
                             NoShared& /*shared*/) {
    const Task task = wave.tasks[index];
    const auto& key = in_main_memory<SigningKey<P>>(task.key);
    auto& scratch = static_cast<SignScratch<P>*>(wave.scratch)[index];
    const Coins coins(wave.secret, wave.first_stream + index);
    const MessageHash message = hash_message<P>(task, key.verifying.hpub);

    const HedgedSeed<P, P::kSaltWords> salt_seed(message, key.seed, coins, 0);
    hash_both(salt_seed.input(), {}, &scratch.salt, P::kSaltBytes);
    make_public(&scratch.salt, P::kSaltBytes, because::kSalt);
    hash_to_target<P>(message, &scratch.salt, scratch.target);
    scratch.sampler_seed = {message, key.seed, coins, 1};
  }
};

// The part of SamplerSign (step 10) that needs no parities, with a lane to each instance of
// SHAKE256x4. A spare team repeats the last task, in its own scratch.
template <class P>
struct DrawRanks {
  static constexpr int kLanes = kInstances;
  static constexpr bool kSecret = true;
  using Shared = std::array<SamplerBuffer, kLanes>;

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const Wave& wave, uint32_t index, Shared& buffers) {
    auto* scratch = static_cast<SignScratch<P>*>(wave.scratch);
    const auto& seed = scratch[index < wave.count ? index : wave.count - 1].sampler_seed;
    GPUSIGN_UNROLL(1)
    for (int instance = team.lane(); instance < kInstances; instance += Team::kSize) {
      const auto number = static_cast<uint64_t>(instance);
      draw_ranks<P>(absorb_both(seed.input(), {&number, 1}), instance, buffers[instance],
                    scratch[index].draws.data());
    }
  }
};

// One column of the carry-less product a[0]·b[0] + a[1]·b[1]: the sum over the pairs of words whose
// indices add up to `column`. It uses integer products of every fourth bit: at most eight ones
// meet, so no carry reaches the next bit that counts.
template <class P>
GPUSIGN_HD uint64_t carryless_column(const std::array<Parities<P>, 2>& a,
                                     const std::array<Parities<P>, 2>& b, int column) {
  constexpr uint64_t kEveryFourth = 0x1111111111111111;
  constexpr auto kMask = static_cast<uint32_t>(kEveryFourth);
  std::array<uint64_t, 4> sums{};
  GPUSIGN_UNROLL(1)
  for (int term = 0; term < 2 * P::kParityWords; ++term) {
    const uint32_t x = a[term & 1][(column - (term >> 1)) & (P::kParityWords - 1)];
    const uint32_t y = b[term & 1][term >> 1];
    GPUSIGN_UNROLL(16)
    for (int i = 0; i < 16; ++i) {
      sums[(i / 4 + i) % 4] ^= uint64_t{x & kMask << i / 4} * (y & kMask << i % 4);
    }
  }
  uint64_t product = 0;
  GPUSIGN_UNROLL(4)
  for (int i = 0; i < 4; ++i) product |= sums[i] & kEveryFourth << i;
  return product;
}

// Steps 8 and 10 to 20: the samples, their norm, s1 and its encoding. It writes nothing for an
// attempt that is to be retried. Whether it is, is public.
template <class P>
struct FinishSignature {
  static constexpr int kLanes = 32;
  static constexpr bool kSecret = true;
  static constexpr int kSignatureWords = (P::kSignatureBytes + 3) / 4;
  struct Shared {
    std::array<std::array<uint64_t, P::kParityWords>, 2> columns;  // of Bh
    SmallPolynomials<P> x;
    std::array<uint32_t, kSignatureWords> signature;
  };

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const Wave& wave, uint32_t index, Shared& shared) {
    const Task& task = wave.tasks[index];
    const auto& key = in_main_memory<SigningKey<P>>(task.key);
    const auto& scratch = static_cast<const SignScratch<P>*>(wave.scratch)[index];
    bool done =
        made_public(sample(team, key, scratch, shared) <= P::kMaxSquaredNorm, because::kRetry);
    if (done) {
      find_s1(team, key, scratch.target[1], shared.x);
      done = encode(team, scratch.salt, shared, task.signature);
    }
    if (team.lane() == 0) wave.outcomes[index] = {done ? Result::kUnfinished : Result::kRetry, 0};
  }

 private:
  // Computes t = Bh mod 2 (step 8), sets x to samples with those parities, and returns ‖x‖².
  template <class Team>
  GPUSIGN_HD static uint32_t sample(const Team& team, const SigningKey<P>& key,
                                    const SignScratch<P>& scratch, Shared& shared) {
    constexpr int kWords = P::kParityWords;
    GPUSIGN_UNROLL(1)
    for (int i = team.lane(); i < 2 * kWords; i += Team::kSize) {
      shared.columns[i / kWords][i % kWords] =
          carryless_column<P>(key.basis[i / kWords], scratch.target, i % kWords);
    }
    team.sync();
    uint32_t norm = 0;
    GPUSIGN_UNROLL(1)
    for (int first = 4 * team.lane(); first < 2 * P::kDegree; first += 4 * Team::kSize) {
      const int half = first >> P::kLogDegree;
      const int i = first & (P::kDegree - 1);
      const auto& columns = shared.columns[half];
      const uint32_t parities =
          static_cast<uint32_t>(columns[i / 32] ^ columns[(i / 32 - 1) & (kWords - 1)] >> 32) >>
          i % 32;
      const auto draws = load_aligned<uint32_t>(&scratch.draws[first]);
      GPUSIGN_UNROLL(4)
      for (int k = 0; k < 4; ++k) {
        const int32_t x = sample_of(draws >> 8 * k & 0xff, parities >> k);
        shared.x[half][i + k] = x;
        norm += x * x;
      }
    }
    return team_sum(team, norm);
  }

  // Steps 14 to 17: leaves s1 = (h1 - w1)/2 in x[0], where w1 = ±(f·x1 - g·x0). A coefficient of w1
  // would have to be over 40 standard deviations out to wrap modulo 12289 into the range that can
  // be encoded.
  template <class Team>
  GPUSIGN_HD static void find_s1(const Team& team, const SigningKey<P>& key, const Parities<P>& h1,
                                 SmallPolynomials<P>& x) {
    GPUSIGN_UNROLL(1)
    for (int half = 0; half < 2; ++half) small_ntt(team, x[half]);
    auto& w1 = x[0];
    GPUSIGN_UNROLL(4)
    for (int i = team.lane(); i < P::kDegree; i += Team::kSize) {
      // Each product is below 12q·q/2 < 2^30 - q.
      w1[i] = mod12289::reduce(x[1][i] * key.values[0][i] - x[0][i] * key.values[1][i]);
    }
    unscaled_inverse_ntt(team, w1);
    GPUSIGN_UNROLL(4)
    for (int i = team.lane(); i < P::kDegree; i += Team::kSize) w1[i] = mod12289::centre(w1[i]);
    const int32_t sign = 2 * int32_t{sym_break<P>(team, [&](int i) { return w1[i]; })} - 1;
    GPUSIGN_UNROLL(4)
    for (int i = team.lane(); i < P::kDegree; i += Team::kSize) {
      w1[i] = (parity_at<P>(h1, i) - sign * w1[i]) >> 1;
    }
  }

  // EncodeSignature (Algorithm 10). From here on s1 is public. If it does not fit, all that shows
  // is that it did not.
  template <class Team>
  GPUSIGN_HD static bool encode(const Team& team, const Salt<P>& salt, Shared& shared,
                                uint8_t* out) {
    make_public(shared.x.data(), sizeof shared.x[0],
                "s1 is a valid signature, even if it is too long to write");
    GPUSIGN_UNROLL(1)
    for (int i = team.lane(); i < kSignatureWords; i += Team::kSize) {
      shared.signature[i] =
          i < 2 * P::kSaltWords ? static_cast<uint32_t>(salt[i / 2] >> i % 2 * 32) : 0;
    }
    team.sync();
    if (compress_gr(team, shared.x[0], s1_code<P>(), shared.signature.data(), 8 * P::kSaltBytes,
                    8 * P::kSignatureBytes) == kNoCode) {
      return false;
    }
    for (int i = team.lane(); i < kSignatureWords; i += Team::kSize) {
      store_aligned(out + 4 * i, shared.signature[i]);
    }
    return true;
  }
};

}  // namespace gpusign::hawk
