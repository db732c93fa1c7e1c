// ML-DSA's parts against their plain definitions, and the rounds against the serial loop.
#include <random>

#include "gpu/schemes/ml_dsa/keygen.h"
#include "tests/support/direct_signer.h"

namespace gpusign::test {
namespace {

using namespace ml_dsa;
using Polynomial = RegisterPoly<SoloTeam>;

template <class S>
void expect_plain_decomposition() {
  int32_t wrong = 0;
  for (int32_t r = 0; r < kQ; ++r) {
    int32_t low = r % (2 * S::kGamma2);
    if (low > S::kGamma2) low -= 2 * S::kGamma2;
    const bool wraps = r - low == kQ - 1;
    const HighLow parts = decompose<S>(r);
    wrong += parts.high != (wraps ? 0 : (r - low) / (2 * S::kGamma2)) || parts.low != low - wraps;
  }
  EXPECT_EQ(wrong, 0);
}

TEST(MlDsaMath, DecomposesEveryResidue) {
  expect_plain_decomposition<Shape44>();
  expect_plain_decomposition<Shape65>();
}

// Every w, with steps that end on either side of the ends of its range of high bits.
template <class S>
void expect_plain_hints() {
  for (int32_t w = 0; w < kQ; ++w) {
    const HighLow parts = decompose<S>(w);
    for (const int32_t end :
         {-S::kGamma2 - 1, -S::kGamma2, 1 - S::kGamma2, S::kGamma2, S::kGamma2 + 1}) {
      const int32_t x = end - parts.low;
      if (changes_high_bits<S>(tagged_low(parts) + 2 * x) !=
          (decompose<S>(canonical(w + x)).high != parts.high)) {
        FAIL() << w << " + " << x;
      }
    }
  }
}

TEST(MlDsaMath, MakesEachHintFromTheLowBitsAlone) {
  expect_plain_hints<Shape44>();
  expect_plain_hints<Shape65>();
}

Polynomial schoolbook_product(const Polynomial& a, const Polynomial& b, int times) {
  Polynomial product{};
  for (int i = 0; i < kDegree; ++i) {
    int64_t sum = 0;
    for (int j = 0; j < kDegree; ++j) sum += int64_t{a[j]} * b[(i - j) & 255] * (j > i ? -1 : 1);
    product[i] = static_cast<int32_t>((sum % kQ * times % kQ + kQ) % kQ);
  }
  return product;
}

TEST(MlDsaMath, SumsEightProductsOfTheLargestInputs) {
  std::mt19937 random(1);
  Exchange exchange;
  for (int trial = 0; trial < 30; ++trial) {
    std::array<Polynomial, 2> factors;
    for (Polynomial& a : factors) {
      for (int32_t& x : a) {
        const std::array<int32_t, 3> choices = {kQ - 1, random() % 2 == 0 ? kQ - 1 : 1 - kQ,
                                                static_cast<int32_t>(random() % kQ)};
        x = choices[trial % 3];
      }
    }
    const Polynomial expected = schoolbook_product(factors[0], factors[1], 8);
    StoredPoly prepared;
    store_prepared(SoloTeam{}, factors[0], exchange, prepared);
    ntt(SoloTeam{}, factors[1], exchange);
    Products sum(SoloTeam{});
    for (int i = 0; i < 8; ++i) sum.add(prepared, factors[1]);
    Polynomial found = sum.coefficients(exchange);
    for (int32_t& x : found) x = canonical(x);
    EXPECT_EQ(found, expected);
  }
}

TEST(MlDsaMath, EveryPreparedMatrixValueFitsThreeBytes) {
  int wrong = 0;
  for (int32_t first = 0; first < kQ; first += kDegree) {
    Polynomial values;
    NarrowPoly narrow;
    for (int i = 0; i < kDegree; ++i) {
      values[i] = prepare(std::min(first + i, kQ - 1));
      NarrowPoly::set(&narrow, i, values[i]);
    }
    wrong += narrow.load(SoloTeam{}) != values;
  }
  EXPECT_EQ(wrong, 0);
}

TEST(MlDsaCodec, TakesOneEncodingOfAHint) {
  using Encoded = std::array<uint8_t, Shape44::kOmega + Shape44::kRows>;
  Encoded good = {3, 200, 3};
  std::ranges::copy(std::array<uint8_t, 4>{2, 2, 3, 3}, &good[80]);
  Hint<Shape44> hint;
  ASSERT_TRUE(hint_bit_unpack<Shape44>(good.data(), hint));
  Encoded again{};
  again.fill(0xff);
  hint_bit_pack<Shape44>(hint, again.data());
  EXPECT_EQ(again, good);

  // Repeated and falling positions, a used spare byte, a falling total, and totals above ω.
  const std::vector<std::pair<int, uint8_t>> faults = {{1, 3},  {1, 2},   {79, 1},
                                                       {81, 1}, {83, 81}, {80, 255}};
  for (const auto& [at, value] : faults) {
    Encoded bad = good;
    bad[at] = value;
    EXPECT_FALSE(hint_bit_unpack<Shape44>(bad.data(), hint)) << at;
  }
}

// A key whose s is out of range, though t0 and tr agree with it. Its products would not fit the
// bound β, and its signatures would leak.
TEST(MlDsaKeys, RefusesAConsistentKeyWithAWideSecret) {
  using P = MlDsa44;
  const Algorithm& algorithm = *find_algorithm("ml-dsa-44");
  for (const ptrdiff_t at : {P::kS1At, P::kS2At}) {
    for (const int field : {4, 5}) {
      SecretBytes key = seeded_key(algorithm, 1).secret_key;
      key[at] = static_cast<uint8_t>((key[at] & ~7) | field);
      finish_secret_key<P>(key);
      EXPECT_EQ(derive_public_key(algorithm, key).has_value(), field == 4);
    }
  }
}

class MlDsa : public OnTarget {};

// Enough tasks that the first rounds try one mask each, and the last several.
TEST_P(MlDsa, KeepsTheLowestPassingAttempt) {
  const uint32_t count = GetParam() == Target::kGpu ? 5000 : 70;
  for (const char* name : {"ml-dsa-44", "ml-dsa-65", "ml-dsa-87"}) {
    const Algorithm& algorithm = *find_algorithm(name);
    std::array<std::vector<ByteString>, 2> signatures;
    for (const int side : {0, 1}) {
      const auto device = open_device(side == 0 ? Target::kCpu : GetParam());
      DirectSigner signer(*device, device->kernels(*algorithm.scheme).sign, algorithm,
                          seeded_key(algorithm, 1).secret_key);
      for (auto& made :
           signer.sign({}, count, std::as_bytes(std::span<const uint32_t>(ChaChaKey{3})))) {
        EXPECT_EQ(made.result, Result::kAccepted);
        signatures[side].push_back(std::move(made.signature));
      }
    }
    EXPECT_TRUE(signatures[0] == signatures[1]) << name;
  }
}

// Equal tasks fail together, so a later round has no room for most of them.
TEST_P(MlDsa, SignsTasksThatOverflowARound) {
  const Algorithm& algorithm = *find_algorithm("ml-dsa-44");
  const KeyPair key = seeded_key(algorithm, 1);
  EngineContext context(1);
  const std::array engines = {open_engine(Target::kCpu, context), open_engine(GetParam(), context)};
  const std::array<size_t, 2> counts = {1, GetParam() == Target::kGpu ? 3000U : 13U};
  for (uint8_t message = 0; message < 8; ++message) {
    std::array<Batch, 2> batches;
    for (const int side : {0, 1}) {
      batches[side].deterministic = true;
      add_key(batches[side], algorithm, key.secret_key);
      for (size_t i = 0; i < counts[side]; ++i) add_item(batches[side], 0, {&message, 1});
      engines[side]->process(batches[side]);
    }
    ASSERT_EQ(batches[0].items[0].status, Status::kOk);
    for (size_t i = 0; i < counts[1]; ++i) {
      ASSERT_EQ(signature_of(batches[1], i), signature_of(batches[0], 0));
    }
  }
}

// The kernel splices unaligned words; here the host hashes the same bytes one part after another.
TEST_P(MlDsa, FramesAnyContextAndMessageLength) {
  const Algorithm& algorithm = *find_algorithm("ml-dsa-44");
  const KeyPair pair = seeded_key(algorithm, 2);
  ByteString text(600);
  system_random(text);
  Batch batch;
  batch.deterministic = true;
  add_key(batch, algorithm, pair.secret_key);
  for (size_t size = 0; size <= kMaxContextBytes;
       size += GetParam() == Target::kEmulated ? 51 : 1) {
    const Bytes context = Bytes(text).last(size);
    const Bytes message = Bytes(text).first(size * 7 % 300);
    add_item(batch, 0, message).context = batch.add(context);
    Shake256 sponge;
    sponge.absorb(Bytes(pair.secret_key).subspan(MlDsa44::kTrAt, MlDsa44::kTrBytes));
    sponge.absorb(ByteString{0, static_cast<uint8_t>(size)});
    sponge.absorb(context);
    sponge.absorb(message);
    ByteString mu(kMuBytes);
    sponge.squeeze(mu);
    add_item(batch, 0, mu).framing = Framing::kMu;
  }
  EngineContext context(2);
  open_engine(GetParam(), context)->process(batch);
  for (size_t i = 0; i < batch.items.size(); i += 2) {
    EXPECT_EQ(batch.items[i].status, Status::kOk);
    EXPECT_TRUE(signature_of(batch, i) == signature_of(batch, i + 1)) << i / 2;
  }
}

TEST_P(MlDsa, SelfCheckStopsASignatureFromAFaultyKey) {
  const Algorithm& algorithm = *find_algorithm("ml-dsa-65");
  const auto device = open_device(GetParam());
  DirectSigner signer(*device, device->kernels(*algorithm.scheme).sign, algorithm,
                      seeded_key(algorithm, 1).secret_key);
  // The vector code's key has its secrets in the same place.
  auto key = signer.expanded_key().read<SigningKey<Shape65>>();
  std::swap(key[0].secrets[0], key[0].secrets[1]);
  signer.expanded_key().write(key.data());
  for (const auto& made :
       signer.sign({}, 3, std::as_bytes(std::span<const uint32_t>(ChaChaKey{3})))) {
    EXPECT_EQ(made.result, Result::kRejected);
  }
}

// Under a key of zeros t1 is 0, so w does not depend on c, and any z can be given its c̃. This one
// is zero but for its first coefficient.
template <class P>
ByteString sign_with_z(int32_t z, const Hash& mu) {
  const SoloTeam team;
  const std::array<uint8_t, kRhoBytes> rho{};
  Exchange exchange;
  RegisterPoly<SoloTeam> a;
  Commitment<P> w1;
  for (int r = 0; r < P::kRows; ++r) {
    NarrowPoly entry;
    expand_matrix_entry(rho.data(), r, 0, &entry);
    a.fill(z);  // The NTT of a constant.
    a = Products(team).add(entry, a).coefficients(exchange);
    for (int32_t& x : a) x = decompose<P>(canonical(x)).high;
    pack<P::kW1Bits>(team, a, exchange, w1.row(r));
  }
  ByteString signature(P::kSignatureBytes);
  constexpr int kZAt = P::kSignatureBytes - P::kResponseBytes;
  std::memcpy(signature.data(), w1.hash(mu).data(), kZAt);
  for (int s = 0; s < P::kColumns; ++s) {
    a.fill(P::kGamma1);
    if (s == 0) a[0] -= z;
    pack<P::kZBits>(team, a, exchange, &signature[kZAt + packed_bytes(P::kZBits, s)]);
  }
  return signature;
}

template <class P>
void expect_bound_on_z(const char* name, Target target) {
  constexpr int32_t kBound = P::kGamma1 - P::kBeta;
  constexpr std::array kValues = {kBound - 1, kBound, 1 - kBound, -kBound, P::kGamma1};
  Batch batch;
  batch.operation = Operation::kVerify;
  add_key(batch, *find_algorithm(name), ByteString(P::kPublicKeyBytes));
  for (const int32_t z : kValues) {
    add_item(batch, 0, ByteString(kMuBytes), sign_with_z<P>(z, {})).framing = Framing::kMu;
  }
  EngineContext context(1);
  open_engine(target, context)->process(batch);
  for (size_t i = 0; i < kValues.size(); ++i) {
    EXPECT_EQ(batch.items[i].status == Status::kOk, std::abs(kValues[i]) < kBound) << kValues[i];
  }
}

TEST_P(MlDsa, RefusesASignatureWhoseOnlyFaultIsTheSizeOfZ) {
  expect_bound_on_z<MlDsa44>("ml-dsa-44", GetParam());
  expect_bound_on_z<MlDsa65>("ml-dsa-65", GetParam());
}

GPUSIGN_TEST_EVERYWHERE(MlDsa);

}  // namespace
}  // namespace gpusign::test
