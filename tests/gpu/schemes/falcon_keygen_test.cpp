#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <map>
#include <numbers>
#include <numeric>
#include <set>
#include <string>

#include "gpu/math/keccak.h"
#include "gpu/math/ntru_solve.h"
#include "gpu/schemes/falcon/keygen.h"
#include "gpu/schemes/falcon/params.h"

namespace gpusign::falcon {
namespace {

using Small = std::vector<int32_t>;

constexpr double kMaxSquaredLength = 1.17 * 1.17 * kQ;

// The bytes first, first + 1 …
std::vector<uint8_t> counting_seed(int first, size_t size = 48) {
  std::vector<uint8_t> seed(size);
  std::iota(seed.begin(), seed.end(), static_cast<uint8_t>(first));
  return seed;
}

struct Key {
  Small f;
  Small g;
  Small big_f;
};

template <class P>
Key decoded_key(int seed) {
  const SecretBytes bytes = generate_secret_key<P>(counting_seed(seed));
  EXPECT_EQ(bytes.size(), size_t{P::kSecretKeyBytes});
  EXPECT_EQ(bytes.at(0), P::kSecretKeyHeader);
  size_t at = 8;
  const auto read = [&](int width) {
    Small a(P::kDegree);
    for (int32_t& value : a) {
      for (int i = 0; i < width; ++i, ++at) {
        const int bit = bytes.at(at / 8) >> (7 - at % 8) & 1;
        value = i == 0 ? -bit : 2 * value + bit;
      }
    }
    return a;
  };
  return {read(P::kSecretBits), read(P::kSecretBits), read(kBigFBits)};
}

int32_t largest_magnitude(std::span<const int32_t> a) {
  return std::max(std::ranges::max(a), -std::ranges::min(a));
}

Small schoolbook(std::span<const int32_t> a, std::span<const int32_t> b) {
  const size_t n = a.size();
  Small product(n);
  for (size_t i = 0; i < n; ++i) {
    for (size_t j = 0; j < n - i; ++j) product[i + j] += a[i] * b[j];
    for (size_t j = n - i; j < n; ++j) product[i + j - n] -= a[i] * b[j];
  }
  return product;
}

template <class Number, class Reduce>
Number evaluate(const Small& a, Number x, Reduce reduce) {
  return std::accumulate(a.rbegin(), a.rend(), Number{},
                         [&](Number sum, int32_t next) { return reduce(sum * x + Number(next)); });
}

double orthogonal_squared_length(const Key& key) {
  const auto n = static_cast<int>(key.f.size());
  double sum = 0;
  for (int odd = 1; odd < n; odd += 2) {
    const auto root = std::polar(1.0, std::numbers::pi * odd / n);
    sum += 1 / (norm(evaluate(key.f, root, std::identity{})) +
                norm(evaluate(key.g, root, std::identity{})));
  }
  return sum * kQ * kQ * 2 / n;
}

bool has_root_mod_q(const Small& a) {
  const int32_t generator = a.size() == 512 ? 49 : 7;  // of order 2n
  int32_t root = generator;
  for (size_t i = 0; i < a.size(); ++i, root = root * generator * generator % kQ) {
    if (evaluate(a, root, [](int32_t x) { return x % kQ; }) == 0) return true;
  }
  return false;
}

void expect_small_with_odd_sum(const Small& a, int bits) {
  EXPECT_LT(largest_magnitude(a), 1 << (bits - 1));
  EXPECT_NE(std::reduce(a.begin(), a.end()) % 2, 0);
}

void expect_good_pair(const Key& key) {
  EXPECT_LT(std::inner_product(key.f.begin(), key.f.end(), key.f.begin(), 0) +
                std::inner_product(key.g.begin(), key.g.end(), key.g.begin(), 0),
            kMaxSquaredLength);
  EXPECT_LT(orthogonal_squared_length(key), kMaxSquaredLength);
  EXPECT_FALSE(has_root_mod_q(key.f));
}

// The key omits G. Any G that satisfies the equation with the stored F is the right one.
void expect_good_completion(const Key& key) {
  const auto big_g = ntru_solve(key.f, key.g, kQ).value().big_g;
  Small left = schoolbook(key.f, big_g);
  left[0] -= kQ;
  EXPECT_EQ(left, schoolbook(key.g, key.big_f));
  EXPECT_LE(largest_magnitude(key.big_f), kMaxBigCoefficient);
  EXPECT_LE(largest_magnitude(big_g), kMaxBigCoefficient);
}

template <class P>
class FalconKeygen : public testing::Test {};
using ParameterSets = testing::Types<Falcon512, Falcon1024>;
TYPED_TEST_SUITE(FalconKeygen, ParameterSets);

TYPED_TEST(FalconKeygen, KeysMeetEveryCondition) {
  for (int seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    const Key key = decoded_key<TypeParam>(seed);
    expect_small_with_odd_sum(key.f, TypeParam::kSecretBits);
    expect_small_with_odd_sum(key.g, TypeParam::kSecretBits);
    expect_good_pair(key);
    expect_good_completion(key);
  }
}

TYPED_TEST(FalconKeygen, SeedOfAnyLengthDeterminesTheKey) {
  std::set<SecretBytes> keys;
  for (const size_t size : {0, 1, 32, 135, 136, 137, 300}) {
    const auto seed = counting_seed(0, size);
    const SecretBytes key = generate_secret_key<TypeParam>(seed);
    EXPECT_EQ(generate_secret_key<TypeParam>(seed), key);
    EXPECT_TRUE(keys.insert(key).second);
  }
}

TYPED_TEST(FalconKeygen, CoefficientsAreGaussian) {
  constexpr int kKeys = 32;
  constexpr int kSamples = kKeys * 2 * TypeParam::kDegree;
  std::map<int32_t, int> counts;
  double variance = 0;
  for (int seed = 0; seed < kKeys; ++seed) {
    const Key key = decoded_key<TypeParam>(seed);
    for (const Small& a : {key.f, key.g}) {
      for (const int32_t value : a) {
        ++counts[value];
        variance += static_cast<double>(value * value) / kSamples;
      }
    }
  }
  // The two length conditions keep only pairs a little shorter than the average draw.
  EXPECT_NEAR(variance * 2 * TypeParam::kDegree / kMaxSquaredLength, 0.985, 0.015);

  double chi_squared = 0;
  for (int value = -9; value <= 9; ++value) {
    const double expected = kSamples * std::exp(-value * value / (2 * variance)) /
                            std::sqrt(2 * std::numbers::pi * variance);
    chi_squared += std::pow(counts[value] - expected, 2) / expected;
  }
  EXPECT_LT(chi_squared, 50);  // Chance exceeds this about once in 10^4, with 19 bins.
}

// 16 bytes of SHAKE256 over the keys of the first `count` counting seeds.
template <class P>
std::string digest_of_keys(int count) {
  Shake256 shake;
  for (int seed = 0; seed < count; ++seed) {
    shake.absorb(generate_secret_key<P>(counting_seed(seed)));
  }
  std::array<uint8_t, 16> digest{};
  shake.squeeze(digest);
  std::string hex;
  for (const uint8_t byte : digest) {
    for (const int nibble : {byte >> 4, byte & 15}) hex += "0123456789abcdef"[nibble];
  }
  return hex;
}

// A change here means that stored seeds no longer give their keys. PQClean makes the same single
// keys. The longer runs include seeds for which its solver gives up on a pair that ours completes.
TEST(FalconKeygenKnownAnswer, Falcon512) {
  EXPECT_EQ(digest_of_keys<Falcon512>(1), "3dddbea0f34b44597b21f6b954ffca4d");
  EXPECT_EQ(digest_of_keys<Falcon512>(64), "73aee552d39696b897238dc56a5937f7");
}

TEST(FalconKeygenKnownAnswer, Falcon1024) {
  EXPECT_EQ(digest_of_keys<Falcon1024>(1), "2e8c1c199286236284ef8a9ed6621efc");
  EXPECT_EQ(digest_of_keys<Falcon1024>(64), "c813dd307f028b9ea8986105f0f3c1a2");
}

}  // namespace
}  // namespace gpusign::falcon
