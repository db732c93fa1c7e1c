// Wrong or reused noise still makes signatures that verify. These tests look at each kind of draw,
// and at the spread of whole signatures along the secret basis.
#include <cmath>
#include <numbers>
#include <random>

#include "gpu/schemes/mitaka/keygen.h"
#include "gpu/schemes/mitaka/sign.h"
#include "tests/support/direct_signer.h"
#include "tests/support/short_vector.h"

namespace gpusign::test {
namespace {

using namespace mitaka;

TEST(BoxMuller, LogarithmIsAccurateEverywhere) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 200000; ++i) {
    const int k = i % 2 == 0 ? 0 : i / 2 % 129;
    const __uint128_t geometric = k == 128 ? 0 : (__uint128_t{random()} << 64 | random() | 1) << k;
    // Both ends of the mantissa's range too, where U is next to a power of two.
    const uint64_t mantissa = (random() >> i % 61) ^ (i % 3 == 0 ? ~uint64_t{0} : 0);
    const long double exact =
        k * std::numbers::ln2_v<long double> -
        std::log(0.5L + std::ldexp(static_cast<long double>(mantissa >> 11), -54));
    const double found = box_muller::exponential(static_cast<uint64_t>(geometric),
                                                 static_cast<uint64_t>(geometric >> 64), mantissa);
    ASSERT_LT(std::abs(found / exact - 1), 0x1p-50) << i;
  }
}

TEST(BoxMuller, PointsAreAccurateInEveryQuarter) {
  std::mt19937_64 random(2);
  constexpr long double kRight = std::numbers::pi_v<long double> / 2;
  for (int i = 0; i < 200000; ++i) {
    const uint64_t bits = random();
    const long double small = std::ldexp(kRight * (static_cast<int64_t>(bits) >> 10 | 1), -54);
    const long double angle = ((bits & 1) != 0 ? kRight - small : small) + (bits & 2) * kRight;
    const Complex point = box_muller::unit_point(bits);
    ASSERT_LT(std::hypot(point.re - std::cos(angle), point.im - std::sin(angle)), 0x1p-51);
  }
}

TEST(MitakaSampler, TableIsTheHalfGaussian) {
  const auto weight = [](int z) { return std::exp(-z * z / (2 * 1.7424L)); };
  long double total = 0;
  for (int z = 20; z >= 0; --z) total += weight(z);
  const auto base_at = [](uint64_t t) {
    return gaussian::base_of(
        make_candidate(static_cast<uint32_t>(t), static_cast<uint32_t>(t >> 32), ~0U));
  };
  long double above = 0;
  for (int z = 20; z > 0; --z) {
    above += weight(z);
    if (z > 11) continue;
    const uint64_t edge = 0 - static_cast<uint64_t>(std::ldexp(above / total, 64));
    EXPECT_EQ(base_at(edge - 16), z - 1);
    EXPECT_EQ(base_at(edge + 16), z);
  }
}

TEST(MitakaSampler, IntegersAreGaussianAroundAnyCentre) {
  const ChaChaKey secret{4};
  Wave wave{};
  wave.secret = &secret;
  for (const double centre : {0.0, 0.5, -1e-30, -41.3, 1000.875}) {
    constexpr int kRuns = 500;
    std::map<double, double> counts;
    for (int run = 0; run < kRuns; ++run) {
      Spectrum<Mitaka512> values;
      values.fill({centre, centre});
      Randomness<Mitaka512>(wave, run / 2).sample_integers(SoloTeam{}, run % 2, values.data());
      for (const Complex z : values) ++counts[z.re], ++counts[z.im];
    }
    wave.first_stream += kRuns;
    double chi_squared = 0;
    for (int step = -5; step <= 5; ++step) {
      const double z = std::round(centre) + step;
      const double expected = kRuns * 512 * std::exp(-std::pow(z - centre, 2) / (2 * 1.7424)) /
                              std::sqrt(2 * std::numbers::pi * 1.7424);
      chi_squared += std::pow(counts[z] - expected, 2) / expected;
    }
    EXPECT_LT(chi_squared, 40) << centre;  // of 11 degrees
  }
}

template <class P>
std::array<Coefficients, 2> short_pair(const SecretBytes& key) {
  const falcon::EncodedSecretKey<P> encoded(key.data());
  std::array<Coefficients, 2> pair;
  for (int i = 0; i < P::kDegree; ++i) {
    pair[0].push_back(encoded.f[i]);
    pair[1].push_back(encoded.g[i]);
  }
  return pair;
}

TEST(MitakaKeys, OneSeedGivesEachSetItsOwnKey) {
  const KeyPair loose = seeded_key(*find_algorithm("mitaka-512"), 1);
  const KeyPair tight = seeded_key(*find_algorithm("antrag-512"), 1);
  EXPECT_NE(short_pair<Mitaka512>(loose.secret_key), short_pair<Antrag512>(tight.secret_key));
  EXPECT_FALSE(derive_public_key(*find_algorithm("antrag-512"), loose.secret_key));
  EXPECT_FALSE(is_public_key(*find_algorithm("antrag-512"), loose.public_key));
}

TEST(MitakaKeys, NewKeysLieInTheRing) {
  for (int number = 0; number < 10; ++number) {
    const auto [f, g] =
        short_pair<Mitaka512>(seeded_key(*find_algorithm("mitaka-512"), number).secret_key);
    for (const double length : falcon::squared_lengths<Mitaka512>(f, g)) {
      ASSERT_LE(std::abs(std::log(length / kQ)), 2 * std::log(1.15));
    }
  }
}

TEST(MitakaKeys, RefusesASoundBasisOfPoorQuality) {
  SecretBytes key = seeded_key(*find_algorithm("falcon-512"), 1).secret_key;
  key[0] = Mitaka512::kSecretKeyHeader;
  EXPECT_FALSE(derive_public_key(*find_algorithm("mitaka-512"), key));
}

// The worst relative distance from nσ² over all roots, along each Gram-Schmidt vector.
template <class P>
std::array<double, 2> spread_of(const SigningKey<P>& key,
                                const std::vector<ByteString>& signatures) {
  std::vector<std::array<double, 2>> sums(P::kSpectrumSize);
  for (const ByteString& signature : signatures) {
    const auto [w, u] = short_vector(key, {}, signature);
    for (int p = 0; p < P::kSpectrumSize; ++p) {
      sums[p][0] += squared_norm(u[p] * conjugate(key.f[p]) - w[p] * conjugate(key.g[p]));
      sums[p][1] += squared_norm(u[p] * key.g[p] + w[p] * key.f[p]);
    }
  }
  std::array<double, 2> worst{};
  for (int p = 0; p < P::kSpectrumSize; ++p) {
    const double expected = (squared_norm(key.f[p]) + squared_norm(key.g[p])) * P::kDegree *
                            P::kSigmaSquared * static_cast<double>(signatures.size());
    for (const int row : {0, 1}) {
      worst[row] = std::max(worst[row], std::abs(sums[p][row] / expected - 1));
    }
  }
  std::cout << "n = " << P::kDegree << ", " << signatures.size() << " signatures: worst spread "
            << worst[0] << " and " << worst[1] << '\n';
  return worst;
}

class MitakaDistribution : public OnTarget {
 protected:
  template <class P>
  static void expect_spread(const char* name) {
    const uint32_t count = GetParam() == Target::kGpu ? 30000 : 3000;
    // Seven standard errors, and the 0.3% by which the norm test lowers the mean.
    const double tolerance = 7 / std::sqrt(count) + 0.004;
    const Algorithm& algorithm = *find_algorithm(name);
    const auto device = open_device(GetParam());
    DirectSigner signer(*device, device->kernels(*algorithm.scheme).sign, algorithm,
                        seeded_key(algorithm, 1).secret_key);
    auto key = signer.expanded_key().read<SigningKey<P>>();
    const auto sign = [&](uint32_t attempts) {
      const RandomStreams random;
      std::vector<ByteString> signatures;
      for (auto& made : signer.sign({}, attempts, std::as_bytes(std::span(random.expose())))) {
        EXPECT_NE(made.result, Result::kRejected);
        if (made.result == Result::kAccepted) signatures.push_back(std::move(made.signature));
      }
      return signatures;
    };

    const std::vector<ByteString> sound = sign(count);
    const double retried = P::kDegree == 512 ? 0.029 : 0.0045;
    EXPECT_NEAR(count - static_cast<double>(sound.size()), count * retried,
                6 * std::sqrt(count * retried));
    for (const double distance : spread_of(key[0], sound)) EXPECT_LT(distance, tolerance);

    // Without the continuous noise every signature still verifies.
    for (auto& widths : key[0].noise_widths) widths.fill(0);
    signer.expanded_key().write(key.data());
    const std::vector<ByteString> leaky = sign(count / 3);
    EXPECT_EQ(leaky.size(), count / 3);
    for (const double distance : spread_of(key[0], leaky)) EXPECT_GT(distance, 2 * tolerance);
  }
};

TEST_P(MitakaDistribution, SpreadsEvenlyOnlyWithItsNoise) {
  expect_spread<Mitaka512>("mitaka-512");
  expect_spread<Mitaka1024>("mitaka-1024");
  expect_spread<Antrag512>("antrag-512");
  expect_spread<Antrag1024>("antrag-1024");
}

GPUSIGN_TEST_ON(MitakaDistribution, Target::kCpu, Target::kGpu);

}  // namespace
}  // namespace gpusign::test
