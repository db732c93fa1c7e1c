// The hybrid sampler's two kinds of draw: continuous Gaussian noise, and discrete Gaussian
// integers. A draw's place in the ChaCha20 stream depends on what it is for, not on the lane that
// makes it, so a team of any size gives the same signature.
#pragma once

#include "gpu/math/box_muller.h"
#include "gpu/math/gaussian.h"
#include "gpu/schemes/falcon/attempt.h"
#include "gpu/schemes/mitaka/params.h"

namespace gpusign::mitaka {

// The cumulative distribution table (CDT) of the half-Gaussian of width r, from Mitaka's reference
// code. Entry k is 2^64·P(z0 <= k).
inline constexpr std::array<uint64_t, 13> kCdt = {
    8562458705743934607U,  14988938141546119862U, 17705984313312429518U, 18353082494776078532U,
    18439897061947435901U, 18446457975170112665U, 18446737284374178633U, 18446743982533372247U,
    18446744073018029834U, 18446744073706592852U, 18446744073709544480U, 18446744073709551607U,
    18446744073709551615U};
inline constexpr double kDelta = 0.5 / kSmoothingSquared;  // 1/(2r²)
// The ccs for Falcon's BerExp, which must be below 1. Being the same for every trial, it changes no
// distribution.
inline constexpr double kAlmostOne = 1 - 0x1p-53;

// A candidate from 96 random bits: 64 choose z0 from the CDT, and 24 are its sign bit and head.
GPUSIGN_HD gaussian::Candidate make_candidate(uint32_t low, uint32_t high, uint32_t kept) {
  constexpr auto kEntries = kCdt;  // A device can index only its own copy.
  const uint64_t number = uint64_t{high} << 32 | low;
  gaussian::Candidate candidate = (kept & ~0xffU) + uint32_t{kCdt.size()};
  GPUSIGN_UNROLL(13)
  for (const uint64_t entry : kEntries) gaussian::lessen_if_below(candidate, number, entry);
  return candidate;
}

// The x for which the candidate is accepted with probability exp(-x), as a sample around
// `fraction`, which is in [0, 1].
GPUSIGN_HD double exponent(gaussian::Candidate candidate, double fraction) {
  const double distance = static_cast<double>(gaussian::value_of(candidate)) - fraction;
  const int32_t base = gaussian::base_of(candidate);
  const double excess = distance * distance - static_cast<double>(base * base);  // in [0, 27]
  return excess * kDelta;
}

template <class Tail>
GPUSIGN_HD bool accepts(gaussian::Candidate candidate, double fraction, const Tail& tail) {
  return gaussian::ber_exp(candidate, exponent(candidate, fraction), kAlmostOne, tail);
}

enum Purpose : uint32_t { kForNoise = falcon::kForSalt + 1, kForStrands };
// A *strand* is every 32nd coefficient of a polynomial, with ChaCha20 streams of its own.
inline constexpr int kStrands = 32;
inline constexpr uint32_t kTrialsInBlock = 5;

// The StreamCoins purpose of a strand's trials. The next is that of their tails.
GPUSIGN_HD uint32_t for_trials(int row, int strand) {
  return kForStrands + 2 * (kStrands * row + strand);
}

// The low bits of a trial's uniform number in BerExp, drawn only when its head does not decide.
struct Tail {
  GPUSIGN_HD uint64_t operator()() const {
    return gaussian::tail_of(words_of(coins.block(trials_purpose + 1, trial))[0]);
  }
  StreamCoins coins;
  uint32_t trials_purpose;
  uint32_t trial;
};

// One attempt's draws. `row` is 0 for those along b1 = (f, g), and 1 for those along b2 = (F, G).
template <class P>
class Randomness {
 public:
  GPUSIGN_HD Randomness(const Wave& wave, uint32_t index)
      : coins_(wave.secret, wave.first_stream + index) {}

  // Values p and p + n/4 of the spectrum of a polynomial with standard normal coefficients.
  [[nodiscard]] GPUSIGN_HD std::array<Complex, 2> noise(int row, int p) const {
    const std::array<uint64_t, 8> words = words_of(coins_.block(kForNoise, 2 * p + row));
    return {box_muller::normal_pair({words[0], words[1], words[2], words[3]}, P::kDegree),
            box_muller::normal_pair({words[4], words[5], words[6], words[7]}, P::kDegree)};
  }

  // Replaces each centre in the folded form by an integer sampled around it, with width r. A
  // strand's streams go on for as long as it needs.
  //
  // Control flow and addresses follow the acceptances, which are public: a trial passes with
  // probability 0.768 whatever the centre, to within 2^-48.
  template <class Team>
  GPUSIGN_HD void sample_integers(const Team& team, int row, Complex* centres) const {
    for (int strand = team.lane(); strand < kStrands; strand += Team::kSize) {
      const uint32_t purpose = for_trials(row, strand);
      int place = strand;
      for (uint32_t counter = 0; place < P::kDegree; ++counter) {
        const ChaChaBlock block = coins_.block(purpose, counter);
        GPUSIGN_UNROLL(5)
        for (uint32_t i = 0; i < kTrialsInBlock; ++i) {
          if (place >= P::kDegree) break;
          double& centre = place % 2 == 0 ? centres[place / 2].re : centres[place / 2].im;
          const double floor = floor_of(centre);
          const auto candidate = make_candidate(block[3 * i], block[3 * i + 1], block[3 * i + 2]);
          const Tail tail = {coins_, purpose, kTrialsInBlock * counter + i};
          if (!accepts(candidate, centre - floor, tail)) continue;
          centre = floor + static_cast<double>(gaussian::value_of(candidate));
          place += kStrands;
        }
      }
    }
  }

 private:
  StreamCoins coins_;
};

}  // namespace gpusign::mitaka
