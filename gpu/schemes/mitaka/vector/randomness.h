// The draws of Randomness for a group, from the same places in the same streams.
#pragma once

#include "gpu/math/vector/box_muller.h"
#include "gpu/schemes/falcon/vector/attempt.h"
#include "gpu/schemes/mitaka/randomness.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::mitaka::inline HWY_NAMESPACE {

using falcon::GroupCoins;
using falcon::in_halves;

// The trials of two neighbouring strands, which serve real and imaginary parts.
struct StrandPair {
  static constexpr int kCandidates = kTrialsInBlock;

  HWY_FLATTEN void draw(int first, Lanes<gaussian::Candidate>* out) const {
    ChaChaBlocks block;
    coins.blocks(in_halves(for_trials(row, strand), for_trials(row, strand + 1)),
                 splat<uint32_t>(first / kCandidates), block);
    for (int i = 0; i < kCandidates; ++i) {
      const auto above =
          gaussian::count_bounds_above<kNoTop, kCdt>(block[3 * i], block[3 * i + 1], splat(0U));
      const auto base = splat<uint32_t>(kCdt.size()) - above;
      store((block[3 * i + 2] & splat(~0xffU)) + base, out[i].data());
    }
  }

  static constexpr std::array<uint32_t, kCdt.size()> kNoTop{};

  const GroupCoins& coins;
  int row;
  int strand;
};

template <class P>
class GroupRandomness {
  // A strand's 32 samples need more trials than this with probability below 2^-150.
  using Integers = gaussian::LaneSampler<StrandPair, 160>;

 public:
  using Workspace = Integers::Lists;

  GroupRandomness(const Wave& group, Workspace& lists)
      : coins_(group), group_(group), lists_(lists) {}

  // Calls use(p, value) for the whole spectrum of a polynomial with standard normal coefficients.
  template <class Use>
  HWY_INLINE void for_each_noise(int row, const Use& use) const {
    constexpr int kQuarter = P::kSpectrumSize / 2;
    for (int p = 0; p < kQuarter; p += 2) {
      ChaChaBlocks block;
      coins_.blocks(splat<uint32_t>(kForNoise), in_halves(2 * p + row, 2 * p + 2 + row), block);
      std::array<box_muller::Bits, 16> words;  // those of p, and then those of p + 1
      for (int i = 0; i < 8; ++i) {
        zip(block[2 * i], block[2 * i + 1]);
        words[i] = as_lanes_of<uint64_t>(block[2 * i]);
        words[8 + i] = as_lanes_of<uint64_t>(block[2 * i + 1]);
      }
      for (int i = 0; i < 4; ++i) {
        use(p + i / 2 + i % 2 * kQuarter, box_muller::normal_pairs(&words[4 * i], P::kDegree));
      }
    }
  }

  // Replaces each centre by an integer. Returns a bit for each lane that ran out of trials.
  HWY_FLATTEN HWY_NOINLINE uint32_t sample_integers(int row, Complexes* centres) {
    uint32_t ran_out = 0;
    for (int strand = 0; strand < kStrands; strand += 2) {
      const StrandPair source = {coins_, row, strand};
      Integers integers(source, lists_);
      for (int p = strand / 2; p < P::kSpectrumSize; p += kStrands / 2) {
        const Complexes floor = floor_of(centres[p]);
        const Complexes fraction = centres[p] - floor;
        const gaussian::Estimator estimator(fraction, splat(kDelta), kDelta, splat(kAlmostOne));
        const auto exact = [&](int list, int place, gaussian::Candidate candidate) {
          const StreamCoins coins(group_.secret,
                                  group_.first_stream + falcon::task_of(group_, list));
          const Tail tail = {coins, for_trials(row, strand + list / kReals),
                             static_cast<uint32_t>(place)};
          return gaussian::accepts_exactly(gaussian::head_of(candidate),
                                           exponent(candidate, part_of(fraction, list)), kAlmostOne,
                                           tail);
        };
        centres[p] = floor + integers.sample(estimator, exact);
      }
      ran_out |= integers.ran_out();
    }
    return ran_out;
  }

 private:
  GroupCoins coins_;
  const Wave& group_;
  Workspace& lists_;
};

}  // namespace gpusign::mitaka::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
