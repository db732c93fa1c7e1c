// SampleInBall (FIPS 204, Algorithm 29), one lane to a challenge.
//
// The challenge of a rejected attempt is never published, so no address or branch depends on a byte
// that is used. The length of the loop shows only about how many bytes were skipped.
#pragma once

#include "gpu/math/vector/ntt8380417.h"
#include "gpu/schemes/ml_dsa/sampling.h"
#include "gpu/schemes/ml_dsa/vector/hashes.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::ml_dsa::inline HWY_NAMESPACE {

class Challenges {
 public:
  // Samples each lane's c, from the first `words` of its c̃.
  HWY_NOINLINE HWY_FLATTEN void sample(Sponges& sponges, const PerLane<const void*>& c_tilde,
                                       int words, int tau) {
    absorb_words(sponges, c_tilde, words);
    sponges.permute();
    Ball ball(tau, load(sponges.words[0].data()));
    for (int word = 1; !made_public(ball.is_full(), kWhySkipped); ++word) {
      if (word == kShake256Words) {
        sponges.permute();
        word = 0;
      }
      Words bytes = load(sponges.words[word].data());
      GPUSIGN_UNROLL(1)
      for (int byte = 0; byte < 8; ++byte, bytes = hn::ShiftRight<8>(bytes)) {
        ball.offer(bytes & splat<uint64_t>(0xff));
      }
    }
    unrolled<kWords>([&](auto w) HWY_ATTR {
      store(ball.nonzero[w], nonzero_[w].data());
      store(ball.negative[w], negative_[w].data());
    });
  }

  // The NTT of a lane's c.
  HWY_NOINLINE HWY_FLATTEN void transform(int lane, Poly& c) const {
    unrolled<kDegree / kWidth>([&](auto v) HWY_ATTR {
      constexpr int kFirst = v * kWidth;
      const auto spread = [&](const Bitmaps& bitmaps) HWY_ATTR {  // -1 for a set bit, else 0
        const auto half = static_cast<int32_t>(bitmaps[kFirst / 64][lane] >> (kFirst & 32));
        const Ints shifts = splat(31 - kFirst % 32) - hn::Iota(kFull<int32_t>, 0);
        return hn::BroadcastSignBit(splat(half) << shifts);
      };
      store(spread(negative_) | hn::Neg(spread(nonzero_)), &c[kFirst]);
    });
    ntt(c);
  }

 private:
  using Words = Vec<uint64_t>;
  static constexpr int kWords = kDegree / 64;
  using Bitmaps = std::array<Lanes<uint64_t>, kWords>;  // a bit for each coefficient

  // The state of the algorithm's loop. τ <= 64, so i starts within the last word.
  struct Ball {
    HWY_INLINE Ball(int tau, Words sign_bits)
        : i(splat<uint64_t>(kDegree - tau)),
          i_bit(splat(uint64_t{1} << (64 - tau))),
          signs(sign_bits) {
      nonzero.fill(splat<uint64_t>(0));
      negative = nonzero;
    }

    [[nodiscard]] HWY_INLINE bool is_full() const {
      return hn::AllTrue(kFull<uint64_t>, i == splat<uint64_t>(kDegree));
    }

    // Sets c[i] = c[j], then c[j] = ±1, and moves on: in each lane where j <= i < 256.
    HWY_INLINE void offer(Words j) {
      const Words zero = splat<uint64_t>(0);
      const Words one = splat<uint64_t>(1);
      const Words taken = hn::AndNot(hn::ShiftRight<8>(i | (i - j)), one);  // 1 or 0
      const Words j_bit = taken << (j & splat<uint64_t>(63));
      const Words sign = zero - (signs & one);
      Words was_nonzero = zero;
      Words was_negative = zero;
      unrolled<kWords>([&](auto w) HWY_ATTR {
        const Words bit = hn::IfThenElseZero(hn::ShiftRight<6>(j) == splat<uint64_t>(w), j_bit);
        was_nonzero = hn::OrAnd(was_nonzero, nonzero[w], bit);
        was_negative = hn::OrAnd(was_negative, negative[w], bit);
        nonzero[w] |= bit;
        negative[w] = hn::OrAnd(hn::AndNot(bit, negative[w]), bit, sign);
      });
      nonzero.back() |= hn::IfThenZeroElse(was_nonzero == zero, i_bit);
      negative.back() |= hn::IfThenZeroElse(was_negative == zero, i_bit);
      i += taken;
      i_bit = i_bit << taken;
      signs = signs >> taken;
    }

    Words i;
    Words i_bit;  // coefficient i's, in the last word
    Words signs;
    std::array<Words, kWords> nonzero;
    std::array<Words, kWords> negative;
  };

  Bitmaps nonzero_;
  Bitmaps negative_;
};

}  // namespace gpusign::ml_dsa::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
