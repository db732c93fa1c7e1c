// Decodes and checks a public key, and works out all that verification needs of it alone.
#pragma once

#include "gpu/schemes/hawk/hashes.h"
#include "gpu/schemes/hawk/rice.h"
#include "gpu/schemes/hawk/transforms.h"

namespace gpusign::hawk {

// RebuildS0's scales, as exponents of 2: those that make q00, q01 and w1 fill the FFT's 30 bits,
// and the one that s0 comes out with.
template <class P>
struct Scales {
  static constexpr int kQ00 = 29 - P::kHigh00;
  static constexpr int kQ01 = 29 - P::kHigh01;
  static constexpr int kW1 = 28 - P::kHighS1;
  static constexpr int kS0 = kW1 + kQ01 - kQ00 - (P::kLogDegree - 1);
};

// The numerator and denominator of q01/q00, at one place of the fixed-point FFT.
struct Ratio {
  Pair q01;
  uint32_t q00;         // in (0, 2^30)
  uint64_t reciprocal;  // (2^64 - 1)/q00, rounded down
};

// The Gram matrix at one root modulo p, in Montgomery form. q10 is q01 at the inverse root.
struct alignas(8) Gram {
  int32_t q00, q01, q10, q11;
};

template <class P>
struct VerifyingKey {
  Hpub<P> hpub;
  std::array<Ratio, P::kHalf> ratio;
  std::array<std::array<Gram, P::kHalf>, kPrimes> gram;
};

// A wave of public or secret keys, whose expanded form starts with a VerifyingKey.
struct PublicKeyWave : KeyWave {
  [[nodiscard]] GPUSIGN_HD const uint8_t* encoding(uint32_t index) const {
    const KeyTask& task = tasks[index];
    return attached_at == 0 ? task.encoded : static_cast<uint8_t*>(task.expanded) + attached_at;
  }

  size_t attached_at;  // For signing keys, where the expanded key has the public one. Else 0.
};

template <class P>
struct TransformKernel {
  static constexpr int kLanes = 32;
  static constexpr bool kSecret = false;
  struct Shared {
    Pairs<P::kDegree> values;
    std::array<std::array<int16_t, P::kDegree>, 2> polynomials;
  };
};

// hpub = SHAKE256(public key) (Algorithm 20, step 9).
template <class P>
struct HashPublicKey : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const PublicKeyWave& wave, uint32_t index,
                             NoShared& /*shared*/) {
    Hpub<P>& hash = static_cast<VerifyingKey<P>*>(wave.tasks[index].expanded)->hpub;
    hash_both({wave.encoding(index), P::kPublicKeyBytes}, {}, &hash, sizeof hash);
  }
};

// Decodes and transforms a public key. It rejects one under which HawkVerify would accept nothing,
// and one whose q00[0] is smaller than key generation allows: such a key can be made to accept one
// signature for most messages.
template <class P>
struct ExpandVerifyingKey : TransformKernel<P> {
  using Shared = typename TransformKernel<P>::Shared;

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const PublicKeyWave& wave, uint32_t index,
                             Shared& shared) {
    auto& key = *static_cast<VerifyingKey<P>*>(wave.tasks[index].expanded);
    const int32_t constant = decode(team, {wave.encoding(index), P::kPublicKeyBytes}, shared);
    bool sound = constant >= P::kMinSquaredLength && find_ratio(team, constant, shared, key);
    GPUSIGN_UNROLL(1)
    for (int prime = 0; prime < kPrimes && sound; ++prime) {
      sound = find_gram(team, constant, prime_fields()[prime], shared, key.gram[prime]);
    }
    if (team.lane() == 0) wave.outcomes[index] = {sound ? Result::kAccepted : Result::kRejected, 0};
  }

 private:
  // DecodePublic (Algorithm 9): leaves q00, with 0 for q00[0], and q01 in `shared`. Returns q00[0],
  // or a negative number for bad bytes.
  template <class Team>
  GPUSIGN_HD static int32_t decode(const Team& team, const BitString& bits, Shared& shared) {
    int16_t* q00 = shared.polynomials[0].data();
    const int extra = decompress_gr(team, bits, 0, q00_code<P>(), q00);
    if (extra == kNoCode) return -1;
    const int32_t constant = q00[0] << kQ00ExtraBits<P> | bits.field(extra, kQ00ExtraBits<P>);
    const int padding = extra + kQ00ExtraBits<P>;
    if (bits.field(padding, -padding & 7) != 0) return -1;
    const int end =
        decompress_gr(team, bits, (padding + 7) & ~7, q01_code<P>(), shared.polynomials[1].data());
    if (end == kNoCode || !is_zero_from(team, bits, end)) return -1;
    for (int i = team.lane(); i < P::kHalf; i += Team::kSize) {
      if (i == 0) q00[0] = 0;
      q00[i == 0 ? P::kHalf : P::kDegree - i] = static_cast<int16_t>(-q00[i]);
    }
    return constant;
  }

  // Fills key.ratio with the FFTs of q00 and q01. False if RebuildS0 would reject a value of q00.
  template <class Team>
  GPUSIGN_HD static bool find_ratio(const Team& team, int32_t constant, Shared& shared,
                                    VerifyingKey<P>& key) {
    bool out_of_range = false;
    GPUSIGN_UNROLL(1)
    for (int which = 0; which < 2; ++which) {
      fixed_fft_of<P::kLogDegree>(
          team, [&](int i) { return shared.polynomials[which][i]; },
          which == 0 ? Scales<P>::kQ00 : Scales<P>::kQ01, shared.values);
      GPUSIGN_UNROLL(1)
      for (int j = team.lane(); j < P::kHalf; j += Team::kSize) {
        Ratio& ratio = key.ratio[j];
        if (which == 1) {
          ratio.q01 = shared.values[j];
          continue;
        }
        const int32_t q00 =
            shared.values[j].a + (constant << (Scales<P>::kQ00 - P::kLogDegree + 1));
        out_of_range |= q00 <= 0 || q00 >= 1 << 30;
        ratio.q00 = q00;
        ratio.reciprocal = q00 > 0 ? ~uint64_t{0} / q00 : 0;
      }
    }
    return team.ballot(out_of_range) == 0;
  }

  // Fills `gram` modulo one prime, where q11 = (1 + q01·q10)/q00, with one inversion for all of a
  // lane's places. False if a q00 is 0.
  template <class Team>
  GPUSIGN_HD static bool find_gram(const Team& team, int32_t constant, const PrimeField& field,
                                   Shared& shared, std::array<Gram, P::kHalf>& gram) {
    const auto coefficients = [&](int i) {
      return Pair{i == 0 ? constant : shared.polynomials[0][i], shared.polynomials[1][i]};
    };
    auto& values = shared.values;
    ntt_of<P::kLogDegree>(team, coefficients, field, values);

    const Modulus m = field.modulus;
    const int32_t one = m.to_montgomery(1);
    int32_t product = one;
    GPUSIGN_UNROLL(1)
    for (int j = team.lane(); j < P::kHalf; j += Team::kSize) {
      values[P::kDegree - 1 - j].a = product;  // That place only repeats q00.
      values[j].a = m.to_montgomery(values[j].a);
      product = m.multiply(product, values[j].a);
    }
    int32_t inverse = m.invert(product);
    GPUSIGN_UNROLL(1)
    for (int j = P::kHalf - Team::kSize + team.lane(); j >= 0; j -= Team::kSize) {
      const Pair here = values[j];
      const Pair opposite = values[P::kDegree - 1 - j];
      const int32_t q01 = m.to_montgomery(here.b);
      const int32_t q10 = m.to_montgomery(opposite.b);
      gram[j] = {here.a, q01, q10,
                 m.multiply(m.add(one, m.multiply(q01, q10)), m.multiply(inverse, opposite.a))};
      inverse = m.multiply(inverse, here.a);
    }
    return team.ballot(product == 0) == 0;
  }
};

template <class P, class Launcher>
void launch_public_expansion(Queue queue, const PublicKeyWave& wave) {
  Launcher::template launch<HashPublicKey<P>>(queue, wave, wave.count);
  Launcher::template launch<ExpandVerifyingKey<P>>(queue, wave, wave.count);
}

}  // namespace gpusign::hawk
