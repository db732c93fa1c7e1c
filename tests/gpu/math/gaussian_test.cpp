#include "gpu/math/gaussian.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "gpu/math/pair_sampler.h"
#include "gpu/schemes/falcon/params.h"

namespace gpusign::gaussian {
namespace {

constexpr double kSigmaMin = falcon::Falcon512::kSigmaMin;
constexpr uint64_t kTailMask = (uint64_t{1} << kTailBits) - 1;

// A trial from anywhere in the sampler's domain, its edges included.
struct RandomTrial {
  explicit RandomTrial(std::mt19937_64& random)
      : low_bits(static_cast<Candidate>(random() % 19 >> random() % 3 | (random() & 0x100))),
        centre(edgy(random)),
        width(1 / (kSigmaMin + 1e-12 + (kSigmaMax - kSigmaMin - 1e-12) * edgy(random)), kSigmaMin),
        x(exponent(low_bits, centre, width)) {}

  static double edgy(std::mt19937_64& random) {
    return std::clamp(std::uniform_real_distribution(-0.05, 1.05)(random), 0.0, 1.0);
  }

  Candidate low_bits;
  double centre;
  Width width;
  double x;
};

TEST(Gaussian, ThresholdIsKappaTimesExpAndItsEstimateIsClose) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000000; ++i) {
    const RandomTrial trial(random);
    const uint64_t exact = threshold(trial.x, trial.width.ccs);
    const double ideal = 0x1p64 * trial.width.ccs * std::exp(-trial.x);
    ASSERT_NEAR(static_cast<double>(exact), ideal, ideal * 0x1p-44 + 2);
    ASSERT_NEAR(estimate_head(trial.x, trial.width.ccs), static_cast<double>(exact >> kTailBits),
                kEstimateError - 2);
  }
}

TEST(Gaussian, DecidesAsTheExactComparisonDoes) {
  std::mt19937_64 random(2);
  for (int i = 0; i < 20000; ++i) {
    const RandomTrial trial(random);
    const uint64_t exact = threshold(trial.x, trial.width.ccs);
    int tails_drawn = 0;
    for (uint64_t offset = -40; offset != 41; ++offset) {
      const uint64_t uniform = exact + (offset << kTailBits) - i % 2;
      const auto candidate = static_cast<Candidate>(uniform >> kTailBits << 9 | trial.low_bits);
      const auto tail = [&] { return ++tails_drawn, uniform & kTailMask; };
      ASSERT_EQ(accepts(candidate, trial.centre, trial.width, tail), uniform < exact);
    }
    // The slow path is as likely for every threshold.
    ASSERT_EQ(tails_drawn, 2 * kEstimateError + 1);
  }
}

struct RandomTails {
  uint64_t operator()(int /*candidate*/) const { return (*random)() & kTailMask; }
  std::mt19937_64* random;
};

TEST(Gaussian, SamplesFollowTheDiscreteGaussian) {
  constexpr int kListSize = 1 << 19;
  constexpr int kSamples = 250000;
  std::mt19937_64 random(3);
  std::vector<Candidate> lists(2 * kListSize);
  const auto word = [&] { return static_cast<uint32_t>(random()); };
  for (const double sigma : {1.28, 1.55, 1.82}) {
    for (Candidate& candidate : lists) candidate = make_candidate(word(), word(), word());
    PairSampler<SoloTeam, RandomTails, kListSize> sampler({}, lists.data(), {&random});
    const Complex centre = {-7.3, 4};
    std::array<std::map<long, int>, 2> counts;
    for (int i = 0; i < kSamples; ++i) {
      const Complex z = centre - sampler.residual(centre, Width(1 / sigma, kSigmaMin));
      ++counts[0][std::lround(z.re)];
      ++counts[1][std::lround(z.im)];
    }
    ASSERT_FALSE(sampler.ran_out());
    for (const int part : {0, 1}) {
      for (long z = -30; z <= 30; ++z) {
        const double distance =
            (static_cast<double>(z) - (part == 0 ? centre.re : centre.im)) / sigma;
        const double expected =
            kSamples * std::exp(-distance * distance / 2) / (sigma * std::sqrt(2 * M_PI));
        EXPECT_NEAR(counts[part][z], expected, 5 * std::sqrt(expected) + 1) << sigma << " " << z;
      }
    }
  }
}

}  // namespace
}  // namespace gpusign::gaussian
