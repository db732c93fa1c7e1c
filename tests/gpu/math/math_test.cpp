#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>

#include "gpu/math/chacha20.h"
#include "gpu/math/fft.h"
#include "gpu/math/keccak.h"
#include "gpu/math/ntt12289.h"
#include "tests/support/batches.h"

namespace gpusign::test {
namespace {

template <class T>
Bytes bytes_of(const T& value) {
  return {reinterpret_cast<const uint8_t*>(&value), sizeof value};
}

std::string shake_hex(Bytes input) {
  Shake256 shake;
  shake.absorb(input);
  std::array<uint8_t, 16> digest{};
  shake.squeeze(digest);
  return to_hex(digest);
}

TEST(Shake256, GivesKnownAnswers) {
  EXPECT_EQ(shake_hex({}), "46b9dd2b0ba88d13233b3feb743eeb24");
  EXPECT_EQ(shake_hex(ByteString(200, 0xa3)), "cd8a920ed141aa0407a22d59288652e9");
}

TEST(Shake256, AbsorbsInOneStepAsItDoesInPieces) {
  const std::array<uint64_t, 5> prefix = {1, 2, 3, 4, 5};
  ByteString message(408);
  std::iota(message.begin(), message.end(), uint8_t{1});
  for (uint32_t size = 0; size <= 400; ++size) {
    Shake256 pieces;
    pieces.absorb(bytes_of(prefix));
    pieces.absorb(Bytes(message).first(size / 3));
    pieces.absorb(Bytes(message).subspan(size / 3, size - size / 3));
    EXPECT_EQ(shake256_absorb(prefix, message.data(), size), pieces.padded_state()) << size;
  }
}

TEST(ChaCha20, GivesAKnownBlock) {
  std::array<uint8_t, 32> key{};
  std::iota(key.begin(), key.end(), uint8_t{0});
  const ChaChaBlock block =
      chacha20_block(load_aligned<ChaChaKey>(key.data()), {1, 0x09000000, 0x4a000000, 0});
  EXPECT_EQ(to_hex(bytes_of(block)),
            "10f1e7e4d13b5915500fdd1fa32071c4c7d1f4c733c068030422aa9ac3d46c4e"
            "d2826446079faa0914c2d705d98b02a2b5129cd1de164eb9cbd083e8a2503c4e");
}

// The digest is that of the same table worked out to 200 bits with mpmath, then rounded.
TEST(Fft, HasCorrectlyRoundedRoots) {
  EXPECT_EQ(shake_hex(bytes_of(fft_roots())), "7c90b8e91862b4a41a5017c938a045d2");
}

TEST(Fft, EvaluatesAtTheStatedPointsAndInverts) {
  std::mt19937 random(1);
  for (int log_degree = 1; log_degree <= 10; ++log_degree) {
    const int size = 1 << (log_degree - 1);
    std::vector<int> a(2 * size);
    for (int& x : a) x = static_cast<int>(random() % 201) - 100;
    std::vector<Complex> values(size);
    to_spectrum(SoloTeam{}, a, log_degree, values.data());
    for (int p = 0; p < size; ++p) {
      Complex expected{};
      for (int j = 0; j < 2 * size; ++j) {
        const double angle = M_PI * ((4 * p + 1) * j % (4 * size)) / (2 * size);
        expected = expected + Complex{std::cos(angle), std::sin(angle)} * a[j];
      }
      ASSERT_LT(squared_norm(values[p] - expected), 1e-18);
    }
    inverse_fft(SoloTeam{}, values.data(), size);
    for (int j = 0; j < size; ++j) {
      const Complex expected = {1.0 * a[j], 1.0 * a[j + size]};
      ASSERT_LT(squared_norm(values[folded_place(j, log_degree - 1)] - expected), 1e-22);
    }
  }
}

using mod12289::kQ;

TEST(Mod12289, ReducesWithinItsStatedBounds) {
  for (int64_t x = INT32_MIN + kQ; x <= INT32_MAX - kQ; x += 1009) {
    const int32_t reduced = mod12289::reduce(static_cast<int32_t>(x));
    ASSERT_TRUE(reduced > -0.06 * kQ && reduced < 1.06 * kQ) << x;
    ASSERT_EQ(mod12289::canonical(static_cast<int32_t>(x)), (x % kQ + kQ) % kQ);
  }
  EXPECT_EQ(mod12289::centre(6144), 6144);
  EXPECT_EQ(mod12289::centre(6145), -6144);
  for (int32_t x = 1; x < kQ; ++x) ASSERT_EQ(mod12289::canonical(x * mod12289::invert(x)), 1);
}

template <int kLog>
void expect_negacyclic_product() {
  constexpr int kDegree = 1 << kLog;
  std::mt19937 random(kLog);
  mod12289::Polynomial<kLog> a;
  mod12289::Polynomial<kLog> b;
  for (int i = 0; i < kDegree; ++i) {
    a[i] = static_cast<int32_t>(random() % kQ);
    b[i] = random() % 2 == 0 ? kQ - 1 : -kQ / 2;
  }
  std::vector<int64_t> expected(kDegree);
  for (int i = 0; i < kDegree; ++i) {
    for (int j = 0; j < kDegree; ++j) {
      expected[(i + j) % kDegree] += int64_t{a[i]} * b[j] * (i + j < kDegree ? 1 : -1);
    }
  }
  ntt(SoloTeam{}, a);
  ntt(SoloTeam{}, b);
  for (int i = 0; i < kDegree; ++i) {
    a[i] = mod12289::reduce(a[i] * mod12289::centre(b[i] * mod12289::inverse_degree(kLog)));
  }
  unscaled_inverse_ntt(SoloTeam{}, a);
  for (int i = 0; i < kDegree; ++i) ASSERT_EQ((a[i] - expected[i]) % kQ, 0) << i;
}

TEST(Mod12289, MultipliesPolynomials) {
  expect_negacyclic_product<9>();
  expect_negacyclic_product<10>();
}

}  // namespace
}  // namespace gpusign::test
