// Hawk: outside known answers, and what a verifier's verdict cannot show.
#include <gmpxx.h>

#include <cmath>
#include <random>

#include "gpu/schemes/hawk/keygen.h"
#include "gpu/schemes/hawk/sign.h"
#include "tests/support/direct_signer.h"
#include "tests/support/hawk_kernels.h"
#include "tests/support/vectors.h"

namespace gpusign::test {
namespace {

using namespace hawk;

const Algorithm& hawk_of(int degree) { return *find_algorithm("hawk-" + std::to_string(degree)); }

Routine replay_routine(Device& device, Target target, int degree) {
  Routine routine = device.kernels(*hawk_of(degree).scheme).sign;
  routine.run = is_cpu(target) ? host_hawk_replay(degree) : emulated_hawk_replay(degree);
#ifdef GPUSIGN_WITH_CUDA
  if (target == Target::kGpu) routine.run = cuda_hawk_replay(degree);
#endif
  return routine;
}

// A signature's h and s1.
template <class P>
struct Opened {
  Opened(Bytes public_key, Bytes message, ByteString signature) {
    Shake256 sponge;
    std::array<uint8_t, sizeof(Hpub<P>)> hpub{};
    hash_public_key(public_key, hpub);
    sponge.absorb(message);
    sponge.absorb(hpub);
    std::array<uint8_t, sizeof(MessageHash)> hash{};
    sponge.squeeze(hash);
    hash_to_target<P>(load_aligned<MessageHash>(hash.data()), signature.data(), h);
    signature.resize(Batch::padded(P::kSignatureBytes));
    decompress_gr(SoloTeam{}, {signature.data(), P::kSignatureBytes}, 8 * P::kSaltBytes,
                  s1_code<P>(), s1.data());
  }

  hawk::Target<P> h{};
  std::array<int16_t, P::kDegree> s1{};
};

class HawkVectors : public OnVectors {};

TEST_P(HawkVectors, Verify) { expect_verdicts(rows("hawk/verify.jsonl")); }

TEST_P(HawkVectors, PublicKeys) { expect_public_keys(rows("hawk/sign.jsonl")); }

TEST_P(HawkVectors, Sign) {
  const auto device = open_device(GetParam());
  for (const Row& row : rows("hawk/sign.jsonl")) {
    SCOPED_TRACE(row.at("id"));
    const int degree = row.at("alg") == "hawk-512" ? 512 : 1024;
    DirectSigner signer(*device, replay_routine(*device, GetParam(), degree), hawk_of(degree),
                        bytes_of(row, "sk_hex"));
    const ByteString random = bytes_of(row, "rand_hex");
    const size_t salt_size = degree == 512 ? Hawk512::kSaltBytes : Hawk1024::kSaltBytes;
    const size_t step = salt_size + size_t{8} * kSamplerCoinWords;
    HawkRandomness given{};
    for (size_t at = 0; at < random.size(); at += step, ++given.attempt) {
      std::memcpy(given.words[0].data(), &random[at], salt_size);
      std::memcpy(given.words[1].data(), &random[at + salt_size], step - salt_size);
      const auto made =
          signer.sign(bytes_of(row, "msg_hex"), 1, std::as_bytes(std::span(&given, 1))).front();
      const bool last = at + step == random.size();
      EXPECT_EQ(made.result, last ? Result::kAccepted : Result::kRetry);
      EXPECT_EQ(made.signature,
                last ? bytes_of(row, "sig_hex") : ByteString(made.signature.size()));
    }
  }
}

GPUSIGN_TEST_EVERYWHERE(HawkVectors);

// A rounding that differs from Hawk's would almost never change a verdict.
template <class P>
void expect_traced_quotient(const Row& row) {
  const ByteString public_key = bytes_of(row, "pk_hex");
  const auto key = std::make_unique<VerifyingKey<P>>();
  const KeyTask task = {public_key.data(), key.get(), nullptr};
  Outcome outcome{};
  hawk_of(P::kDegree).scheme->host_kernels.verify.expand(nullptr, {&task, &outcome, 1});
  const Opened<P> opened(public_key, bytes_of(row, "msg_hex"), bytes_of(row, "sig_hex"));
  const auto w1 = [&](int i) { return parity_at<P>(opened.h[1], i) - 2 * opened.s1[i]; };
  Pairs<P::kDegree> y{};
  ASSERT_TRUE(multiply_by_ratio<P>(SoloTeam{}, w1, *key, y));
  std::string text = R"("y":)";
  for (int i = 0; i < 8; ++i) text += (i == 0 ? "[" : ",") + std::to_string(y[i].a);
  EXPECT_NE(row.at("trace").find(text + "]"), std::string::npos) << row.at("id") << ' ' << text;
}

class HawkTraces : public OnVectors {};

TEST_P(HawkTraces, FixedPointQuotient) {
  for (const Row& row : rows("hawk/sign.jsonl")) {
    (row.at("alg") == "hawk-512" ? expect_traced_quotient<Hawk512>
                                 : expect_traced_quotient<Hawk1024>)(row);
  }
}

GPUSIGN_TEST_ON(HawkTraces, Target::kCpu);

TEST(HawkVerifier, RootsAreRoundedToNearest) {
  for (int half = 1; half < kMaxFftSize; half *= 2) {
    for (int u = 0; u < half; ++u) {
      const double angle = M_PI * reverse_bits(2 * half + u, 10) / 1024;
      EXPECT_EQ(fixed_roots()[half + u].a, std::lround(std::cos(angle) * 0x1p31));
      EXPECT_EQ(fixed_roots()[half + u].b, std::lround(std::sin(angle) * 0x1p31));
    }
  }
}

// The table, from its definition in 256-bit arithmetic; then the draws on each side of each entry.
template <class P>
void expect_exact_ranks(int sigma_in_thousandths) {
  constexpr int kBits = 256;
  const mpf_class exponent =
      mpf_class(-125000, kBits) / sigma_in_thousandths / sigma_in_thousandths;
  mpf_class base(0, kBits);
  mpf_class term(1, kBits);
  for (int i = 1; i < 50; term = term * exponent / i++) base += term;
  std::vector<mpf_class> tails(64, mpf_class(0, kBits));  // the weight of x, x + 2, x + 4 …
  for (int x = 61; x >= 0; --x) {
    mpf_pow_ui(term.get_mpf_t(), base.get_mpf_t(), x * x);
    tails[x] = tails[x + 2] + term * (x == 0 ? 1 : 2);
  }
  const auto rank = [](const mpz_class& uniform) {
    return rank_of<P>(
        {static_cast<uint32_t>(mpz_class(uniform >> 63).get_ui()), uniform.get_ui() << 1 >> 1});
  };
  for (uint32_t z = 0; z <= kMaxRank; ++z) {
    const mpz_class chance(tails[z + 2] / tails[z % 2] << 78);
    EXPECT_EQ(rank(chance), z);
    EXPECT_EQ(chance == 0, z == kMaxRank);
    if (z == kMaxRank) break;
    EXPECT_EQ(rank(chance - 1), z + 1);
  }
  EXPECT_EQ(rank(mpz_class(1) << 63), rank((mpz_class(1) << 63) - 1));
}

TEST(HawkSampler, ChangesRankExactlyAtTheGaussiansTails) {
  expect_exact_ranks<Hawk512>(1278);
  expect_exact_ranks<Hawk1024>(1299);
}

TEST(HawkSampler, DrawsHaveTheDistributionOfEachParity) {
  constexpr int kRounds = 400;
  constexpr double kSigma = 1.278;
  std::array<std::map<int, double>, 2> counts;
  std::array<uint8_t, 1024> draws{};
  for (uint64_t round = 0; round < kRounds; ++round) {
    for (int instance = 0; instance < kInstances; ++instance) {
      SamplerBuffer buffer;
      const uint64_t seed = kInstances * round + instance;
      draw_ranks<Hawk512>(absorb_both({&seed, 8}, {}), instance, buffer, draws.data());
    }
    for (const uint8_t draw : draws) {
      for (const int parity : {0, 1}) ++counts[parity][sample_of(draw, parity)];
    }
  }
  for (int x = -11; x <= 11; ++x) {
    const double chance = std::exp(-x * x / (8 * kSigma * kSigma)) / (kSigma * std::sqrt(2 * M_PI));
    const double expected = chance * kRounds * draws.size();
    EXPECT_NEAR(counts[x & 1][x], expected, 4.5 * std::sqrt(expected)) << x;
    EXPECT_EQ(counts[~x & 1].count(x), 0U);
  }
}

// The verifier divides by a reciprocal, and must still get Hawk's quotient.
TEST(HawkVerifier, DividesTowardZero) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 100000; ++i) {
    const auto q00 = static_cast<int64_t>(std::max<uint64_t>(random() >> (34 + i % 30), 1));
    const int64_t quotient = i % 7 == 0 ? int64_t{1} << 32 : static_cast<int64_t>(random() >> 32);
    const int64_t x = (quotient * q00 + i % 3 - 1) * (i % 4 < 2 ? 1 : -1);
    bool too_large = false;
    const int32_t got = divide(x, {{}, static_cast<uint32_t>(q00), ~uint64_t{0} / q00}, too_large);
    ASSERT_EQ(too_large, std::abs(x) >= q00 << 32);
    ASSERT_TRUE(too_large || got == wrap(x / q00)) << x << " / " << q00;
  }
}

TEST(HawkRiceCode, TakesExactlyItsRange) {
  constexpr RiceCode kCode = {32, 5, 9};
  constexpr RiceCode kWider = {32, 5, 10};
  for (const int32_t value : {-513, -512, -1, 511, 512}) {
    const bool fits = value >= -512 && value < 512;
    std::array<int32_t, 32> x{};
    x[7] = value;
    std::array<uint32_t, 8> words{};
    EXPECT_EQ(compress_gr(SoloTeam{}, x, kCode, words.data(), 3, 256) != kNoCode, fits);
    words = {};
    const int end = compress_gr(SoloTeam{}, x, kWider, words.data(), 3, 256);
    EXPECT_EQ(compress_gr(SoloTeam{}, x, kWider, words.data(), 3, end - 1), kNoCode);
    const auto* bytes = reinterpret_cast<const uint8_t*>(words.data());
    std::array<int16_t, 32> out{};
    EXPECT_EQ(decompress_gr(SoloTeam{}, {bytes, (end - 1) / 8}, 3, kWider, out.data()), kNoCode);
    EXPECT_EQ(decompress_gr(SoloTeam{}, {bytes, 32}, 3, kCode, out.data()), fits ? end : kNoCode);
    EXPECT_TRUE(!fits || std::ranges::equal(out, x));
  }
}

class Hawk : public OnTarget {
 protected:
  static std::vector<Status> process(Batch& batch) {
    EngineContext context(1);
    open_engine(GetParam(), context)->process(batch);
    std::vector<Status> statuses;
    statuses.reserve(batch.items.size());
    for (const Item& item : batch.items) statuses.push_back(item.status);
    return statuses;
  }
};

// A key with q01 = 0, and a q00 that starts with these coefficients.
template <class P>
ByteString crafted_key(Coefficients q00) {
  q00.resize(P::kDegree);
  return encode_public_key<P>(q00, Coefficients(P::kDegree)).value();
}

// Under a q00 of 1, s1 = 0 would pass for almost any message.
template <class P>
void add_weak_keys(Batch& batch, std::vector<Status>& expected) {
  const auto add = [&](const Coefficients& q00, Status status) {
    const Algorithm& algorithm = hawk_of(P::kDegree);
    ByteString signature(P::kSignatureBytes);
    std::fill_n(&signature[P::kSaltBytes + P::kDegree * (1 + P::kLowS1) / 8], P::kDegree / 8, 0xff);
    add_item(batch, add_key(batch, algorithm, crafted_key<P>(q00)), {}, signature);
    expected.push_back(status);
  };
  for (const int32_t constant : {1, 0, -1, -P::kMinSquaredLength, P::kMinSquaredLength - 1}) {
    add({constant}, Status::kBadKey);
  }
  add({P::kMinSquaredLength}, Status::kBadSignature);
  add({P::kMinSquaredLength, -500, -500, -500, -500, -500, -500, -500, -500, -500},
      Status::kBadKey);  // negative at a root
}

TEST_P(Hawk, RejectsWeakPublicKeys) {
  Batch batch;
  batch.operation = Operation::kVerify;
  std::vector<Status> expected;
  add_weak_keys<Hawk512>(batch, expected);
  add_weak_keys<Hawk1024>(batch, expected);
  EXPECT_EQ(process(batch), expected);
}

TEST_P(Hawk, RejectsAKeyThatIsNotInvertibleModuloEitherPrime) {
  Batch batch;
  batch.operation = Operation::kVerify;
  // Each is positive at every complex root, and vanishes at one root modulo one of the primes.
  for (Coefficients q00 : {Coefficients{28143, -280, 151}, Coefficients{7452, -265, 268, 1}}) {
    for (int changed = 0; changed < 2; ++changed, ++q00[0]) {
      add_item(batch, add_key(batch, hawk_of(512), crafted_key<Hawk512>(q00)), {},
               ByteString(Hawk512::kSignatureBytes));
    }
  }
  EXPECT_EQ(process(batch), (std::vector{Status::kBadKey, Status::kBadSignature, Status::kBadKey,
                                         Status::kBadSignature}));
}

TEST_P(Hawk, AKeyHasOneEncoding) {
  const ByteString good = crafted_key<Hawk512>({3000});
  constexpr int kFirstPadding = 256 * 7 + 7;  // 3000 is 23·2^7 + 56, and 23 has no high part.
  constexpr int kEnd = kFirstPadding + 1 + 512 * 11;
  Batch batch;
  batch.operation = Operation::kVerify;
  for (const int bit : {kFirstPadding - 1, kFirstPadding, kEnd - 1, kEnd, kEnd + 32, 8191}) {
    ByteString key = good;
    key[bit / 8] ^= static_cast<uint8_t>(1 << bit % 8);
    add_item(batch, add_key(batch, hawk_of(512), key), {}, ByteString(Hawk512::kSignatureBytes));
  }
  std::vector expected(batch.items.size(), Status::kBadKey);
  expected.front() = Status::kBadSignature;  // That bit is q00[0]'s.
  EXPECT_EQ(process(batch), expected);
}

// -w is as short as w, and its s1 is h1 - s1.
template <class P>
ByteString mirrored(const KeyPair& pair, const ByteString& signature) {
  auto [h, s1] = Opened<P>(pair.public_key, {}, signature);
  for (int i = 0; i < P::kDegree; ++i) s1[i] = static_cast<int16_t>(parity_at<P>(h[1], i) - s1[i]);
  std::array<uint32_t, P::kSignatureBytes / 4 + 1> words{};
  std::memcpy(words.data(), signature.data(), P::kSaltBytes);
  EXPECT_NE(compress_gr(SoloTeam{}, s1, s1_code<P>(), words.data(), 8 * P::kSaltBytes,
                        8 * P::kSignatureBytes),
            kNoCode);
  const auto* bytes = reinterpret_cast<const uint8_t*>(words.data());
  return {bytes, bytes + P::kSignatureBytes};
}

TEST_P(Hawk, ASignatureHasOneEncoding) {
  const KeyPair pair = seeded_key(hawk_of(512), 0);
  Batch batch;
  add_item(batch, add_key(batch, hawk_of(512), pair.secret_key), {});
  EngineContext context(1, ChaChaKey{1});
  open_engine(GetParam(), context)->process(batch);
  const ByteString good = signature_of(batch, 0);

  Batch check;
  check.operation = Operation::kVerify;
  add_key(check, hawk_of(512), pair.public_key);
  const Item& first = add_item(check, 0, {}, good);
  check.input.data()[first.signature.offset + good.size()] = 0xff;  // not the signature's
  add_item(check, 0, {}, mirrored<Hawk512>(pair, good));
  for (size_t bit = 0; bit < 8 * good.size(); bit += GetParam() == Target::kEmulated ? 193 : 1) {
    ByteString changed = good;
    changed[bit / 8] ^= static_cast<uint8_t>(1 << bit % 8);
    add_item(check, 0, {}, changed);
  }
  std::vector expected(check.items.size(), Status::kBadSignature);
  expected.front() = Status::kOk;
  EXPECT_EQ(process(check), expected);
}

// Any (F, G) + k·(f, g) is a basis, with a public key of its own. Only a tie may differ from ours.
TEST_P(Hawk, SignsWithAKeyWhoseTieWasRoundedTheOtherWay) {
  const KeyPair ours = seeded_key(hawk_of(512), 0);
  const Bytes kgseed = Bytes(ours.secret_key).first(sizeof(KgSeed<Hawk512>));
  const Basis reduced = solve_basis<Hawk512>(kgseed).value();
  Batch batch;
  std::vector<KeyPair> theirs;
  for (const auto& [place, step] : {std::pair(238, 1), std::pair(333, -1), std::pair(479, 1)}) {
    Basis basis = reduced;
    Coefficients k(512);
    k[place] = step;
    add_multiple(basis, k);
    theirs.push_back(encode_key_pair<Hawk512>(kgseed, basis).value());
    add_item(batch, add_key(batch, hawk_of(512), theirs.back().secret_key), {});
    batch.keys.back().wants_public_key = true;
  }
  EXPECT_EQ(process(batch), (std::vector{Status::kOk, Status::kOk, Status::kBadKey}));
  for (const size_t i : {0, 1}) {
    EXPECT_EQ(to_hex(batch.output_at(batch.keys[i].public_key)), to_hex(theirs[i].public_key));
  }
}

TEST_P(Hawk, WithholdsASignatureThatFailsItsSelfCheck) {
  const auto device = open_device(GetParam());
  DirectSigner signer(*device, device->kernels(*hawk_of(512).scheme).sign, hawk_of(512),
                      seeded_key(hawk_of(512), 0).secret_key);
  const ChaChaKey secret{};
  EXPECT_EQ(signer.sign({}, 1, std::as_bytes(std::span(secret)))[0].result, Result::kAccepted);
  ByteString key = signer.expanded_key().read<uint8_t>();
  key[offsetof(SigningKey<Hawk512>, basis) + sizeof(Parities<Hawk512>)] ^= 1;  // F
  signer.expanded_key().write(key.data());
  EXPECT_EQ(signer.sign({}, 1, std::as_bytes(std::span(secret)))[0].result, Result::kRejected);
}

GPUSIGN_TEST_EVERYWHERE(Hawk);

}  // namespace
}  // namespace gpusign::test
