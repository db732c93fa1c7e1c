// The vector code of Falcon and Mitaka against their scalar code, on seeded input.
#include <cfenv>

#include "tests/support/routine_driver.h"
#include "tests/support/vector_parts.h"

namespace gpusign::test {
namespace {

constexpr std::array kNames = {"falcon-512",  "falcon-padded-512", "falcon-1024", "mitaka-512",
                               "mitaka-1024", "antrag-512",        "antrag-1024"};

const SeededKeys& keys_of(const Algorithm& algorithm) {
  static std::map<const Scheme*, SeededKeys> made;
  return made.try_emplace(algorithm.scheme, algorithm).first->second;
}

// In [0, 1], and often at one end.
double edgy(std::mt19937_64& random) {
  return std::clamp(std::uniform_real_distribution(-0.05, 1.05)(random), 0.0, 1.0);
}

class FalconLanes : public OnTarget {
 protected:
  const VectorParts parts_ = vector_parts(GetParam());
};

void flip_a_bit(std::mt19937& random, std::span<uint8_t> bytes) {
  const size_t bit = random() % (8 * bytes.size());
  bytes[bit / 8] ^= static_cast<uint8_t>(1 << bit % 8);
}

// The expanded key and then the public key, or nothing if the key is refused.
ByteString expansion_of(const Algorithm& algorithm, const Routine& routine, const ByteString& key) {
  ByteString both(routine.key_bytes + algorithm.public_key_bytes);
  const KeyTask task = {key.data(), both.data(), &both[routine.key_bytes]};
  Outcome outcome{};
  routine.expand(nullptr, {&task, &outcome, 1});
  return outcome.result == Result::kAccepted ? both : ByteString();
}

// A sound key with one fault: in each part, and then anywhere.
std::vector<ByteString> faulty_keys(const ByteString& sound, size_t degree) {
  const size_t short_bytes = (sound.size() - 1 - degree) / 2;
  std::vector<ByteString> keys(40, sound);
  keys[0][0] ^= 1;
  std::fill_n(&keys[1][1], short_bytes, 0);  // f has no inverse.
  for (size_t part = 0; part < 3; ++part) keys[2 + part][1 + part * short_bytes] = 0x80;
  for (uint8_t& big_f : std::span(keys[5]).last(degree)) {
    big_f = static_cast<uint8_t>(-big_f);  // Then fG - gF = -q.
  }
  std::mt19937 random(5);
  for (ByteString& key : std::span(keys).subspan(6)) flip_a_bit(random, key);
  return keys;
}

TEST_P(FalconLanes, ExpandsAndRefusesTheSameKeys) {
  for (const char* name : kNames) {
    const Algorithm& algorithm = *find_algorithm(name);
    const Routine& scalar = algorithm.scheme->host_kernels.sign;
    const Routine& lanes = algorithm.scheme->cpu_kernels().sign;
    const std::vector<ByteString>& keys = keys_of(algorithm).secret;
    for (const ByteString& key : keys) {
      const ByteString expected = expansion_of(algorithm, scalar, key);
      EXPECT_FALSE(expected.empty()) << name;
      EXPECT_TRUE(expansion_of(algorithm, lanes, key) == expected) << name;
    }
    for (const ByteString& key : faulty_keys(keys[0], size_t{1} << (keys[0][0] & 15))) {
      EXPECT_TRUE(expansion_of(algorithm, scalar, key).empty()) << name;
      EXPECT_TRUE(expansion_of(algorithm, lanes, key).empty()) << name;
    }
  }
}

TEST_P(FalconLanes, SignsTheSameBytesInWavesOfAnySize) {
  for (const char* name : kNames) {
    const Algorithm& algorithm = *find_algorithm(name);
    const std::vector<ByteString>& keys = keys_of(algorithm).secret;
    ASSERT_NE(&algorithm.scheme->cpu_kernels(), &algorithm.scheme->host_kernels);
    RoutineDriver scalar(algorithm, algorithm.scheme->host_kernels.sign, keys);
    RoutineDriver lanes(algorithm, algorithm.scheme->cpu_kernels().sign, keys);
    std::vector<ByteString> expected(64);
    scalar.run(expected);
    // One in five has a made-up digest, and fails its self-check.
    ASSERT_GT(std::ranges::count(scalar.accepted(), true), 40) << name;
    for (const size_t count : {1, 3, 9, 64}) {
      std::vector<ByteString> made(count);
      lanes.run(made);
      EXPECT_TRUE(std::equal(made.begin(), made.end(), expected.begin())) << name << ", " << count;
    }
    EXPECT_EQ(lanes.accepted(), scalar.accepted()) << name;
  }
}

TEST_P(FalconLanes, GivesTheSameVerdicts) {
  std::mt19937 random(1);
  for (const char* name : kNames) {
    const Algorithm& algorithm = *find_algorithm(name);
    const SeededKeys& keys = keys_of(algorithm);
    std::vector<ByteString> signatures(61);
    RoutineDriver(algorithm, algorithm.scheme->cpu_kernels().sign, keys.secret).run(signatures);
    for (ByteString& signature : signatures) {
      if (random() % 2 == 0) signature[41 + random() % (signature.size() - 41)] ^= 0x10;
    }
    RoutineDriver scalar(algorithm, algorithm.scheme->host_kernels.verify, keys.open);
    RoutineDriver lanes(algorithm, algorithm.scheme->cpu_kernels().verify, keys.open);
    scalar.run(signatures);
    lanes.run(signatures);
    EXPECT_EQ(lanes.accepted(), scalar.accepted()) << name;
    EXPECT_NEAR(static_cast<double>(std::ranges::count(lanes.accepted(), true)), 30, 15) << name;
  }
}

// By `manner`: the highest, either end, or any.
int pick(std::mt19937& random, int low, int high, int manner) {
  if (manner == 2) return std::uniform_int_distribution(low, high)(random);
  return manner == 1 && random() % 2 == 0 ? low : high;
}

// Seeded signatures of either form, of which most are then cut, lengthened or altered.
TEST_P(FalconLanes, DecompressesTheSameEncodings) {
  using P = falcon::Falcon512;
  std::mt19937 random(6);
  int accepted = 0;
  for (int round = 0; round < 20000; ++round) {
    falcon::ShortPolynomial<P> s2;
    for (int i = 0; i < P::kDegree; ++i) s2[i] = static_cast<int16_t>(pick(random, -200, 200, 2));
    for (const int i : {0, pick(random, 0, P::kDegree - 2, 2), P::kDegree - 1}) {
      s2[i] = static_cast<int16_t>(pick(random, -2047, 2047, round % 3) * (round % 7 == 0 ? 0 : 1));
    }
    int size = round % 2 == 0 ? static_cast<int>(encoded_size(s2)) : P::kPaddedBytes;
    if (round % 11 == 0) s2[pick(random, 0, P::kDegree - 1, round % 3)] = 2048;
    ByteString bytes(1024);
    encode_signature({}, s2, bytes.data(), P::kMaxSignatureBytes);
    switch (random() % 6) {
      case 0: size += pick(random, -2, 2, 2); break;
      case 1: size = pick(random, falcon::kSignatureHeadBytes + 1, P::kMaxSignatureBytes, 2); break;
      case 2: flip_a_bit(random, std::span(bytes).first(size)); break;
      case 3: flip_a_bit(random, std::span(bytes).first(size).last(3)); break;
      case 4: bytes[falcon::kSignatureHeadBytes] ^= 0x80; break;  // at times to minus zero
      default: break;
    }
    std::fill(bytes.begin() + size, bytes.end(), 0xff);
    std::array<int16_t, P::kDegree> found{};
    const bool well_formed = decode_signature(bytes.data(), size, s2);
    ASSERT_EQ(parts_.decompress(bytes.data(), size, found.data()), well_formed) << round;
    if (!well_formed) continue;
    ++accepted;
    for (int i = 0; i < P::kDegree; ++i) ASSERT_EQ(found[i], s2[i]) << round;
  }
  EXPECT_NEAR(accepted, 10000, 5000);
}

// The sum is taken term by term here. Signs that all agree push every bound of the 16-bit NTT.
template <class P>
void expect_exact_norms(const VectorParts& parts) {
  constexpr int kDegree = P::kDegree;
  const Routine& routine =
      find_algorithm("falcon-" + std::to_string(kDegree))->scheme->cpu_kernels().verify;
  std::mt19937 random(2);
  for (int round = 0; round < 12; ++round) {
    mod12289::Polynomial<P::kLogDegree> h;
    std::array<int16_t, kDegree> s2{};
    for (int i = 0; i < kDegree; ++i) h[i] = pick(random, 0, falcon::kQ - 1, round % 3);
    for (int i = 0; i < 250; ++i) {
      s2[round < 6 ? i : random() % kDegree] =
          static_cast<int16_t>(pick(random, -2047, 2047, round / 3 % 3));
    }
    std::array<int16_t, kDegree> point{};
    uint64_t expected = 0;
    for (int k = 0; k < kDegree; ++k) {
      int64_t sum = pick(random, -99, 99, 2);
      expected += sum * sum + int64_t{s2[k]} * s2[k];
      for (int i = 0; i < kDegree; ++i) {
        sum += int64_t{i <= k ? 1 : -1} * s2[i] * h[(k - i) & (kDegree - 1)];
      }
      point[k] = static_cast<int16_t>((sum % falcon::kQ + falcon::kQ) % falcon::kQ);
    }
    ByteString encoded(Batch::padded(P::kPublicKeyBytes));
    falcon::encode_public_key<P>(SoloTeam{}, h, encoded.data());
    std::array<int16_t, kDegree> key{};
    const KeyTask task = {encoded.data(), key.data(), nullptr};
    Outcome outcome{};
    routine.expand(nullptr, {&task, &outcome, 1});
    ASSERT_EQ(outcome.result, Result::kAccepted);
    const auto norm = parts.squared_norm[kDegree / 1024];
    EXPECT_EQ(norm(key.data(), point.data(), s2.data()), expected) << round;
    s2.fill(round % 2 == 0 ? 2047 : -2047);
    EXPECT_GE(norm(key.data(), point.data(), s2.data()), 1U << 30) << round;
  }
}

TEST_P(FalconLanes, NormsAreExactAtTheExtremes) {
  expect_exact_norms<falcon::Falcon512>(parts_);
  expect_exact_norms<falcon::Falcon1024>(parts_);
}

TEST_P(FalconLanes, EstimatesAreWithinTheirBound) {
  using namespace gaussian;
  constexpr double kSigmaMin = falcon::Falcon512::kSigmaMin;
  const auto head = [](double x, double ccs) {
    return static_cast<double>(threshold(x, ccs) >> kTailBits);
  };
  std::mt19937_64 random(3);
  for (int i = 0; i < 300000; ++i) {
    const auto candidate =
        static_cast<Candidate>(random() % 19 >> random() % 3 | (random() & 0x100));
    const double centre = edgy(random);
    const Width width(1 / (kSigmaMin + 1e-12 + (kSigmaMax - kSigmaMin - 1e-12) * edgy(random)),
                      kSigmaMin);
    ASSERT_NEAR(parts_.estimate_head(candidate, centre, width.delta, kBaseExponent, width.ccs),
                head(exponent(candidate, centre, width), width.ccs), kEstimateError - 2);
    if (base_of(candidate) > 13) continue;
    using mitaka::kAlmostOne, mitaka::kDelta;
    ASSERT_NEAR(parts_.estimate_head(candidate, centre, kDelta, kDelta, kAlmostOne),
                head(mitaka::exponent(candidate, centre), kAlmostOne), kEstimateError - 2);
  }
}

// Subnormal numbers are slow, and would show a centre that is nearly whole.
TEST_P(FalconLanes, EstimatesNeverUnderflow) {
  using mitaka::kAlmostOne, mitaka::kDelta;
  std::feclearexcept(FE_UNDERFLOW);
  for (int halvings = 1; halvings <= 56; ++halvings) {
    const double distance = std::ldexp(1.0, -halvings);
    for (const gaussian::Candidate candidate : {0, 1, 13, 0x100, 0x101, 0x10d}) {
      for (const double centre : {distance, 1 - distance}) {
        parts_.estimate_head(candidate, centre, 0.2, gaussian::kBaseExponent, 0.8);
        parts_.estimate_head(candidate, centre, kDelta, kDelta, kAlmostOne);
      }
    }
    ASSERT_EQ(std::fetestexcept(FE_UNDERFLOW), 0) << "at 2^-" << halvings;
  }
}

TEST_P(FalconLanes, NormalsHaveTheSameBits) {
  std::mt19937_64 random(4);
  // Long runs of zeros or ones, at either end.
  const auto word = [&] {
    const uint64_t bits =
        random() % 8 == 0 ? 0 : random() << random() % 64 >> random() % 2 * (random() % 64);
    return random() % 4 == 0 ? ~bits : bits;
  };
  for (int i = 0; i < 100000; ++i) {
    const std::array words = {word(), word(), word(), word()};
    const Complex found = parts_.normal_pair(words, 512);
    const Complex expected = box_muller::normal_pair(words, 512);
    ASSERT_EQ(bits_of(found.re), bits_of(expected.re));
    ASSERT_EQ(bits_of(found.im), bits_of(expected.im));
  }
}

// Where it can, a strand's first centre puts the threshold in the middle of its first trial's head.
TEST_P(FalconLanes, MitakaSettlesTiesByTheSameTails) {
  using P = mitaka::Mitaka512;
  const ChaChaKey secret = {5};
  int ties = 0;
  for (uint64_t stream = 0; stream < 8; ++stream) {
    const Wave group = {nullptr, nullptr, nullptr, 2, &secret, stream, false};
    const int row = static_cast<int>(stream % 2);
    mitaka::Spectrum<P> found{};
    for (int strand = 0; strand < mitaka::kStrands; ++strand) {
      const ChaChaBlock block =
          StreamCoins(&secret, stream + 1).block(mitaka::for_trials(row, strand), 0);
      const auto candidate = mitaka::make_candidate(block[0], block[1], block[2]);
      const double x = -std::log((gaussian::head_of(candidate) + 0.5) * 0x1p-23);
      const double base = gaussian::base_of(candidate);
      const double distance = std::sqrt(base * base + x / mitaka::kDelta) - base;
      if (distance >= 1) continue;
      ++ties;
      (strand % 2 == 0 ? found[strand / 2].re : found[strand / 2].im) =
          gaussian::value_of(candidate) > 0 ? 1 - distance : distance;
    }
    mitaka::Spectrum<P> expected = found;
    mitaka::Randomness<P>(group, 1).sample_integers(SoloTeam{}, row, expected.data());
    parts_.sample_integers(group, row, found.data());
    EXPECT_TRUE(std::ranges::equal(
        found, expected, [](Complex a, Complex b) { return a.re == b.re && a.im == b.im; }));
  }
  EXPECT_GT(ties, 50);
}

GPUSIGN_TEST_ON_VECTOR_SETS(FalconLanes);

}  // namespace
}  // namespace gpusign::test
