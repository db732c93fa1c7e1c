// The cases of ECDSA and RSA that no random signature reaches. The routines are driven directly,
// so that a test can choose a message's hash.
#include <deque>

#include "gpu/schemes/classical/classical.h"
#include "gpu/schemes/classical/rsa.h"
#include "tests/support/quick_signers.h"
#include "tests/support/targets.h"

namespace gpusign::test {
namespace {

using classical::KeyKind;

// Each case has a key of its own.
struct Case {
  ByteString key;
  ByteString digest;
  ByteString signature;
};

// One wave of a routine.
class DirectWave {
 public:
  DirectWave(Device& device, const Routine& routine, const ClassicalMethod& method,
             const std::vector<Case>& cases)
      : device_(device), scratch(device, routine.scratch_for(cases.size())) {
    const auto count = static_cast<uint32_t>(cases.size());
    std::vector<KeyTask> keys;
    std::vector<Task> tasks;
    for (const auto& [key, digest, signature] : cases) {
      keys.push_back({upload<uint8_t>(key),
                      arrays_.emplace_back(device, routine.key_bytes).address(), nullptr});
      Task& task = tasks.emplace_back();
      task.key = keys.back().expanded;
      task.message = upload<uint8_t>(joined({digest, ByteString(kMaxDigestBytes - digest.size())}));
      task.digested = true;
      task.context = upload(method.as_context());
      task.signature = upload<uint8_t>(signature);
      task.signature_size = static_cast<uint16_t>(signature.size());
    }
    const DeviceArray outcomes(device, std::span<const Outcome>(std::vector<Outcome>(count)));
    const auto stream = device.open_stream();
    const auto accepted = [&] {
      stream->wait();
      std::vector<bool> all;
      for (const Outcome outcome : outcomes.read<Outcome>()) {
        all.push_back(outcome.result == Result::kAccepted);
      }
      return all;
    };
    routine.expand(stream->queue(), {upload<KeyTask>(keys), outcomes.address<Outcome>(), count});
    sound_keys = accepted();
    if (std::ranges::count(sound_keys, false) != 0) return;
    routine.run(stream->queue(), {upload<Task>(tasks), outcomes.address<Outcome>(),
                                  scratch.address(), count, nullptr, 0, false});
    verdicts = accepted();
  }

 private:
  template <class T>
  T* upload(std::span<const T> values) {
    return arrays_.emplace_back(device_, values).template address<T>();
  }

  Device& device_;
  std::deque<DeviceArray> arrays_;

 public:
  DeviceArray scratch;
  std::vector<bool> sound_keys;
  std::vector<bool> verdicts;  // Empty unless all keys are sound.
};

// Makes signatures whose verification computes a·G + b·Q for chosen a and b.
class EcdsaCases {
 public:
  explicit EcdsaCases(size_t bits) : curve(bits) {}

  // The first is valid, unless the sum is at infinity. The second has another r.
  void add_sum(Bytes key, const mpz_class& a, const mpz_class& b) {
    const ByteString sum = curve.combine(a, b, key);
    const mpz_class r = sum.size() > 1 ? mpz_class(curve.x_of(sum) % curve.n) : curve.x_of(key);
    add(key, a, b, r);
    add(key, a, b, r + 1);
  }

  void add(Bytes key, const mpz_class& a, const mpz_class& b, const mpz_class& r) {
    const mpz_class s = r * inverse_of(b, curve.n) % curve.n;
    cases.push_back({joined({key}), big_endian(a * s % curve.n, curve.size), der_pair(r, s)});
  }

  // With the key that makes the sum the first point whose x is `x` or more.
  void add_sum_with_x(mpz_class x, const std::function<mpz_class(const mpz_class& x)>& r_of) {
    while (curve.point_with_x(x).empty()) ++x;
    const mpz_class inverse = inverse_of(5, curve.n);
    add(curve.combine((curve.n - 3) * inverse % curve.n, inverse, curve.point_with_x(x)), 3, 5,
        r_of(x));
  }

  Curve curve;
  std::vector<Case> cases;
};

class ClassicalEdges : public OnTarget {
 protected:
  void SetUp() override {
    OnTarget::SetUp();
    if (!IsSkipped()) device_ = open_device(GetParam());
  }

  const Kernels& kernels_of(const KeyKind& kind) {
    return device_->kernels(*classical::verifier_of(kind)->scheme);
  }

  // With small tables and with large ones, on both curves.
  void expect_libcryptos_verdicts(int valid, const std::function<void(EcdsaCases&)>& make) {
    for (const auto& [kind, hash] : {std::pair(&classical::kP256, Sha2Kind::kSha256),
                                     std::pair(&classical::kP384, Sha2Kind::kSha384)}) {
      EcdsaCases made(8 * digest_bytes(hash));
      make(made);
      const ClassicalMethod method = {ClassicalMethod::kEcdsa, hash};
      std::vector<bool> expected;
      for (const auto& [key, digest, signature] : made.cases) {
        const ClassicalKey loaded = ClassicalKey::from_key_info(made.curve.key_info(key)).value();
        expected.push_back(loaded.verify_digest(method, digest, signature) ==
                           ClassicalKey::Answer::kValid);
      }
      EXPECT_EQ(std::ranges::count(expected, true), valid) << kind->curve;
      for (const Routine& routine : {kernels_of(*kind).verify, kernels_of(*kind).verify_busy}) {
        EXPECT_EQ(DirectWave(*device_, routine, method, made.cases).verdicts, expected)
            << kind->curve << ", tables of " << routine.key_bytes;
      }
    }
  }

  // Compares s^e modulo n with GMP's, for numbers whose limbs carry from lane to lane.
  template <class R>
  void expect_gmps_powers(const KeyKind& kind) {
    Random random(R::kBits);
    const auto with_long_runs = [&](size_t bits) -> mpz_class {
      mpz_class value = (mpz_class(1) << bits) - 1;
      for (size_t i = random() % 5; i > 0; --i) {
        value ^= (mpz_class(1) << (random() % (bits / 32) * 32 + random() % 2)) - 1;
      }
      return value;
    };
    std::vector<Case> cases;
    std::vector<ByteString> expected;
    for (int i = 0; i < (GetParam() == Target::kGpu ? 1001 : 21); ++i) {
      const size_t bits = i % 3 == 0 ? R::kLeastBits : R::kBits;
      const mpz_class n = with_long_runs(bits) | 1 | mpz_class(1) << (bits - 1);
      const mpz_class s =
          i % 4 == 0 ? mpz_class(n - 1 - i / 8) : mpz_class(with_long_runs(bits) % n);
      const unsigned e = (2U << i % 16) + 1;
      cases.push_back({der_pair(n, e), {}, big_endian(s, (bits + 7) / 8)});
      cases.back().key.resize(R::kKeyBytes);
      mpz_class power;
      mpz_powm_ui(power.get_mpz_t(), s.get_mpz_t(), e, n.get_mpz_t());
      expected.push_back(big_endian(power, R::kBytes));
    }
    const DirectWave wave(*device_, kernels_of(kind).verify, {ClassicalMethod::kRsaPkcs1}, cases);
    EXPECT_EQ(wave.verdicts, std::vector<bool>(cases.size(), false));
    const auto scratch = wave.scratch.read<classical::RsaScratch<R>>();
    for (size_t i = 0; i < cases.size(); ++i) {
      ASSERT_EQ(to_hex(scratch[i].power), to_hex(expected[i])) << "case " << i;
    }
  }

  std::vector<bool> sound_keys(const KeyKind& kind, const std::vector<ByteString>& keys) {
    std::vector<Case> cases;
    for (const ByteString& key : keys) {
      cases.push_back({key, {}, {}});
      cases.back().key.resize(classical::verifier_of(kind)->public_key_bytes);
    }
    return DirectWave(*device_, kernels_of(kind).verify, {}, cases).sound_keys;
  }

  std::unique_ptr<Device> device_;
};

TEST_P(ClassicalEdges, AnAdditionMayBeADoubling) {
  expect_libcryptos_verdicts(4, [](EcdsaCases& made) {
    const mpz_class& n = made.curve.n;
    made.add_sum(made.curve.combine(1), 1, 1);
    made.add_sum(made.curve.combine(1), n - 5, n - 5);
    // The last term, 3·Q or -3·Q, equals all that came before it.
    const mpz_class a = n / 7;
    made.add_sum(made.curve.combine(a * inverse_of(3, n) % n), a, 3);
    made.add_sum(made.curve.combine(a * inverse_of(n - 128 - 3, n) % n), a, 128 - 3);
  });
}

TEST_P(ClassicalEdges, ASumMayPassThroughInfinityButNotEndThere) {
  expect_libcryptos_verdicts(2, [](EcdsaCases& made) {
    const mpz_class& n = made.curve.n;
    const ByteString minus_g = made.curve.combine(n - 1);
    made.add_sum(minus_g, n / 3 + 9, n / 3);
    made.add_sum(minus_g, 1 << 28, (1 << 28) + 1);
    made.add_sum(minus_g, n / 3, n / 3);
    made.add_sum(made.curve.combine(12345), n - 12345, 1);
  });
}

TEST_P(ClassicalEdges, ScalarsMayHaveExtremeDigits) {
  expect_libcryptos_verdicts(5, [](EcdsaCases& made) {
    const mpz_class& n = made.curve.n;
    const ByteString key = made.curve.combine(n / 11);
    const mpz_class top = mpz_class(1) << (8 * made.curve.size - 1);
    made.add_sum(key, 0, 1);
    made.add_sum(key, n - 1, n - 1);
    made.add_sum(key, top, top - 1);
    made.add_sum(key, 2 * top / 15 * 8, 2 * top / 15 * 7);  // Digits of four bits, ±8.
    const mpz_class sevens = (mpz_class(1) << 252) / 127;
    made.add_sum(key, sevens * 64, sevens * 63 + 1);
  });
}

TEST_P(ClassicalEdges, AHashMayBeTheOrderOrMore) {
  expect_libcryptos_verdicts(3, [](EcdsaCases& made) {
    const mpz_class& n = made.curve.n;
    Random random(1);
    const QuickEcdsa key(made.curve, n / 13, random, 1);
    for (const mpz_class& e :
         std::array<mpz_class, 3>{n, n + 1, (mpz_class(1) << 8 * made.curve.size) - 1}) {
      const ByteString digest = big_endian(e, made.curve.size);
      const auto [r, s] = key.sign(digest, random);
      made.cases.push_back({key.point, digest, der_pair(r, s)});
    }
  });
}

TEST_P(ClassicalEdges, XIsComparedModuloTheOrderAndNothingElse) {
  expect_libcryptos_verdicts(3, [](EcdsaCases& made) {
    const mpz_class& n = made.curve.n;
    const mpz_class& p = made.curve.p;
    const mpz_class limit = mpz_class(1) << 8 * made.curve.size;
    const auto modulo_n = [&](const mpz_class& x) { return mpz_class(x % n); };
    for (const mpz_class& x : std::array<mpz_class, 3>{1, n + 1, p - 100})
      made.add_sum_with_x(x, modulo_n);
    made.add_sum_with_x(n + 1, [](const mpz_class& x) { return x; });
    // These would pass if r + n wrapped round p, or round the limbs.
    made.add_sum_with_x(1, [&](const mpz_class& x) { return mpz_class(x + p - n); });
    made.add_sum_with_x(1, [&](const mpz_class& x) { return mpz_class(x + limit - n); });
  });
}

TEST_P(ClassicalEdges, AnEcdsaKeyIsAnUncompressedPointOfItsCurve) {
  for (const auto& [kind, bits] : {std::pair(&classical::kP256, 256), {&classical::kP384, 384}}) {
    const Curve curve(bits);
    mpz_class x = 1;
    while (curve.point_with_x(x).empty()) ++x;
    std::vector<ByteString> keys(7, curve.point_with_x(x));
    keys[1].back() ^= 1;
    keys[2][0] = 6 + keys[2].back() % 2;
    keys[3][0] = 2;
    std::ranges::copy(big_endian(x + curve.p, curve.size), &keys[4][1]);
    keys[5] = {0};
    keys[6] = {4};
    std::vector<bool> expected(keys.size());
    expected[0] = true;
    EXPECT_EQ(sound_keys(*kind, keys), expected);
  }
}

TEST_P(ClassicalEdges, RsaPowersAreRightWhenCarriesRunFar) {
  expect_gmps_powers<classical::Rsa2048>(classical::kRsa2048);
  expect_gmps_powers<classical::Rsa3072>(classical::kRsa3072);
  expect_gmps_powers<classical::Rsa4096>(classical::kRsa4096);
}

TEST_P(ClassicalEdges, AnRsaKeyIsOddAndOfItsClass) {
  const mpz_class n = (mpz_class(1) << 3072) - 1;
  std::vector<ByteString> keys = {der_pair(n, 65537),
                                  der_pair(n - 1, 65537),
                                  der_pair(n + 2, 3),
                                  der_pair(n >> 1024, 3),
                                  der_pair(n, 1),
                                  der_pair(n, 2),
                                  der_pair(n, 7),
                                  der_pair(n, 131073),
                                  {},
                                  joined({der_pair(n, 3), ByteString{1}})};
  std::vector<bool> expected(keys.size());
  expected[0] = true;
  EXPECT_EQ(sound_keys(classical::kRsa3072, keys), expected);
}

INSTANTIATE_TEST_SUITE_P(Targets, ClassicalEdges, testing::Values(Target::kEmulated, Target::kGpu),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace gpusign::test
