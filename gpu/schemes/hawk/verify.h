// HawkVerify (Algorithm 20), all in integers. The signer runs the same kernels as its self-check.
//
// A signature stands for w = h - 2s, and is valid if w is short under the key's Gram matrix. It
// carries s1 alone; s0 is rebuilt by rounding.
#pragma once

#include "gpu/schemes/hawk/verifying_key.h"

namespace gpusign::hawk {

// A wave to verify. Each task's key starts with a VerifyingKey.
struct CheckedWave : Wave {
  bool self_check;  // If so, attempts that gave no signature are passed over.
};

// sym-break: whether the first coefficient that is not zero is positive, which picks one of w and
// -w. It does not branch on the coefficients, which must be below 2^30 in magnitude.
template <class P, class Team, class Coefficient>
GPUSIGN_HD bool sym_break(const Team& team, const Coefficient& coefficient) {
  int32_t least = 2 * P::kDegree + 1;  // of 2·place + sign
  GPUSIGN_UNROLL(1)
  for (int i = team.lane(); i < P::kDegree; i += Team::kSize) {
    const int32_t x = coefficient(i);
    const int32_t zero = ~(x | -x) >> 31;
    least = smaller(least, 2 * i - (x >> 31) + (zero & 4 * P::kDegree));
  }
  GPUSIGN_UNROLL(5)
  for (int distance = Team::kSize / 2; distance > 0; distance /= 2) {
    least = smaller(least, team.shuffle(least, team.lane() ^ distance));
  }
  return (least & 1) == 0;
}

// x/q00 rounded toward zero, and wrapped. Sets `too_large` unless |x| < 2^32·q00.
GPUSIGN_HD int32_t divide(int64_t x, const Ratio& ratio, bool& too_large) {
  const auto magnitude = static_cast<uint64_t>(x < 0 ? -x : x);
  too_large |= magnitude >> 32 >= ratio.q00;
  // Short by at most 1, so 32 bits hold the remainder.
  auto quotient = static_cast<uint32_t>(multiply_high(magnitude, ratio.reciprocal));
  quotient += static_cast<uint32_t>(magnitude) - quotient * ratio.q00 >= ratio.q00 ? 1 : 0;
  return static_cast<int32_t>(x < 0 ? -quotient : quotient);
}

// The first part of RebuildS0 (Algorithm 18): leaves q01·w1/q00 in `values`, in fixed point, with
// coefficients j and j + n/2 at place j. False if a quotient is too large.
template <class P, class Team, class Coefficient>
GPUSIGN_HD bool multiply_by_ratio(const Team& team, const Coefficient& w1,
                                  const VerifyingKey<P>& key, Pairs<P::kDegree>& values) {
  fixed_fft_of<P::kLogDegree>(team, w1, Scales<P>::kW1, values);
  bool too_large = false;
  GPUSIGN_UNROLL(2)
  for (int j = team.lane(); j < P::kHalf; j += Team::kSize) {
    const Ratio ratio = key.ratio[j];
    const WidePair product = wide_product(values[j], ratio.q01);
    values[j] = {divide(product.a, ratio, too_large), divide(product.b, ratio, too_large)};
  }
  transform(team, values.places.data(), P::kLogDegree - 1, InverseFft{});
  return team.ballot(too_large) == 0;
}

// PolyQnorm (Algorithm 19), summed over half the roots: n/2 times the squared norm of w = (w0, w1)
// under the Gram matrix, modulo p.
template <class P, class Team, class Coefficients>
GPUSIGN_HD uint32_t poly_qnorm(const Team& team, const Coefficients& w, const PrimeField& field,
                               const std::array<Gram, P::kHalf>& gram, Pairs<P::kDegree>& values) {
  ntt_of<P::kLogDegree>(team, w, field, values);
  const Modulus m = field.modulus;
  int32_t sum = 0;
  GPUSIGN_UNROLL(2)
  for (int j = team.lane(); j < P::kHalf; j += Team::kSize) {
    const Gram q = gram[j];
    const Pair here = values[j];
    const Pair adjoint = values[P::kDegree - 1 - j];
    const int32_t row0 = m.add(m.multiply(q.q00, here.a), m.multiply(q.q01, here.b));
    const int32_t row1 = m.add(m.multiply(q.q10, here.a), m.multiply(q.q11, here.b));
    sum = m.add(sum, m.add(m.multiply(row0, adjoint.a), m.multiply(row1, adjoint.b)));
  }
  GPUSIGN_UNROLL(5)
  for (int distance = Team::kSize / 2; distance > 0; distance /= 2) {
    sum = m.add(sum, team.shuffle(sum, team.lane() ^ distance));
  }
  return m.to_montgomery(sum);  // The last products each lost a factor of 2^32.
}

// The serial half of HawkVerify (steps 10 and 11). It writes h, which is all of a task's scratch.
template <class P>
struct HashToTarget : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const CheckedWave& wave, uint32_t index,
                             NoShared& /*shared*/) {
    if (wave.self_check && wave.outcomes[index].result != Result::kUnfinished) return;
    wave.outcomes[index] = {Result::kUnfinished, P::kSignatureBytes};
    const Task task = wave.tasks[index];
    const auto& key = in_main_memory<VerifyingKey<P>>(task.key);
    hash_to_target<P>(hash_message<P>(task, key.hpub), task.signature,
                      static_cast<Target<P>*>(wave.scratch)[index]);
  }
};

// The parallel half of HawkVerify: DecodeSignature (Algorithm 11), then steps 12 to 25.
template <class P>
struct CheckSignature : TransformKernel<P> {
  using Shared = typename TransformKernel<P>::Shared;

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const CheckedWave& wave, uint32_t index,
                             Shared& shared) {
    if (wave.outcomes[index].result != Result::kUnfinished) return;
    const Task& task = wave.tasks[index];
    const bool valid = is_valid(team, in_main_memory<VerifyingKey<P>>(task.key),
                                {&in_main_memory<uint8_t>(task.signature), P::kSignatureBytes},
                                static_cast<const Target<P>*>(wave.scratch)[index], shared);
    if (team.lane() == 0)
      wave.outcomes[index].result = valid ? Result::kAccepted : Result::kRejected;
  }

 private:
  template <class Team>
  GPUSIGN_HD static bool is_valid(const Team& team, const VerifyingKey<P>& key,
                                  const BitString& signature, const Target<P>& h, Shared& shared) {
    int16_t* s0 = shared.polynomials[0].data();
    int16_t* w1 = shared.polynomials[1].data();  // s1 at first
    const int end = decompress_gr(team, signature, 8 * P::kSaltBytes, s1_code<P>(), w1);
    if (end == kNoCode || !is_zero_from(team, signature, end)) return false;
    GPUSIGN_UNROLL(4)
    for (int i = team.lane(); i < P::kDegree; i += Team::kSize) {
      w1[i] = static_cast<int16_t>(parity_at<P>(h[1], i) - 2 * w1[i]);
    }
    const auto w1_at = [&](int i) -> int32_t { return w1[i]; };
    if (!sym_break<P>(team, w1_at) || !multiply_by_ratio<P>(team, w1_at, key, shared.values) ||
        !round_to_s0(team, h[0], shared.values, s0)) {
      return false;
    }

    // Steps 18 to 24. The true norm can near 2^62; that two residues agree shows that it is small.
    const auto w = [&](int i) { return Pair{parity_at<P>(h[0], i) - 2 * s0[i], w1[i]}; };
    uint32_t agreed = 0;
    GPUSIGN_UNROLL(1)
    for (int prime = 0; prime < kPrimes; ++prime) {
      const uint32_t residue =
          poly_qnorm<P>(team, w, prime_fields()[prime], key.gram[prime], shared.values);
      if (prime > 0 && residue != agreed) return false;
      agreed = residue;
    }
    return agreed % P::kHalf == 0 && agreed / P::kHalf <= P::kMaxSquaredNorm;
  }

  // The end of RebuildS0: s0 = round((h0 + q01·w1/q00)/2). False if it is out of range.
  template <class Team>
  GPUSIGN_HD static bool round_to_s0(const Team& team, const Parities<P>& h0,
                                     Pairs<P::kDegree>& values, int16_t* s0) {
    constexpr int kScale = Scales<P>::kS0;
    int32_t all = 0;
    GPUSIGN_UNROLL(4)
    for (int i = team.lane(); i < P::kDegree; i += Team::kSize) {
      const int64_t y = i < P::kHalf ? values[i].a : values[i - P::kHalf].b;
      const int32_t rounded = wrap(y + ((parity_at<P>(h0, i) + 1) << kScale)) >> (kScale + 1);
      all |= rounded ^ rounded >> 31;
      s0[i] = static_cast<int16_t>(rounded);
    }
    return team.ballot(all >> P::kHighS0 != 0) == 0;
  }
};

template <class P, class Launcher>
void launch_verification(Queue queue, const CheckedWave& wave) {
  Launcher::template launch<HashToTarget<P>>(queue, wave, wave.count);
  Launcher::template launch<CheckSignature<P>>(queue, wave, wave.count);
}

}  // namespace gpusign::hawk
