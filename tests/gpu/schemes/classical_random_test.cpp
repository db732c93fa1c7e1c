// ECDSA and RSA against libcrypto, on seeded signatures of which most are altered. On a card,
// GPUSIGN_SIGNATURES=10000000 makes this the long test.
#include <atomic>
#include <thread>

#include "formats/asn1/der.h"
#include "tests/support/quick_signers.h"
#include "tests/support/targets.h"

namespace gpusign::test {
namespace {

struct Case {
  ClassicalMethod method;
  ByteString message;
  ByteString signature;
};

// One key, and what is to be verified with it.
struct Group {
  ByteString key_info;
  std::vector<Case> cases;
};

template <class T>
T one_of(Random& random, std::initializer_list<T> values) {
  return values.begin()[random() % values.size()];
}

void flip_a_bit(Random& random, ByteString& bytes) {
  if (!bytes.empty()) bytes[random() % bytes.size()] ^= static_cast<uint8_t>(1 << random() % 8);
}

Sha2Kind any_hash(Random& random) { return static_cast<Sha2Kind>(random() % 4); }

// Every length near the ends of a block comes up, and so do those that the host hashes.
ByteString any_message(Random& random) {
  return random_bytes(
      random, random() % 100 == 0 ? kLongestSentMessage - 2 + random() % 5 : random() % 300);
}

void alter_anything(Random& random, Case& good) {
  switch (random() % 16) {
    case 0:
    case 1: return flip_a_bit(random, good.signature);
    case 2: return flip_a_bit(random, good.message);
    case 3: good.method.hash = any_hash(random); return;
    default: return;
  }
}

// Most of these are BER, or worse, for the same numbers.
ByteString misencode(Random& random, const mpz_class& r, const mpz_class& s) {
  std::array<ByteString, 2> parts = {der_integer(r), der_integer(s)};
  ByteString& part = parts.at(random() % 2);
  const ByteString content(part.begin() + 2, part.end());
  const ByteString zero(1);
  switch (random() % 12) {
    case 0: part = der_value(der::kInteger, {zero, content}); break;
    case 1: part = der_value(der::kInteger, {Bytes(content).subspan(1)}); break;
    case 2: part = der_value(der::kInteger, {ByteString{0xff}, content}); break;
    case 3: part = der_value(der::kInteger, {}); break;
    case 4: part.insert(part.begin() + 1, 0x81); break;
    case 5: part.push_back(0); break;
    case 6: part[random() % 2] = static_cast<uint8_t>(random()); break;
    default: break;
  }
  ByteString whole = der_value(der::kSequence, {parts[0], parts[1]});
  switch (random() % 12) {
    case 0: whole.push_back(0); break;
    case 1: whole.resize(random() % whole.size()); break;
    case 2: whole.insert(whole.begin() + 1, 0x81); break;
    case 3: whole[random() % 2] = static_cast<uint8_t>(random()); break;
    case 4: return joined({ByteString{0x30, 0x80}, parts[0], parts[1], zero, zero});
    default: break;
  }
  return whole;
}

ByteString any_ecdsa_signature(Random& random, const Curve& curve, mpz_class r, mpz_class s) {
  mpz_class& either = random() % 2 == 0 ? r : s;
  switch (random() % 12) {
    case 0: either = curve.n - either; break;
    case 1: either += curve.n; break;
    case 2: either = one_of<mpz_class>(random, {0, 1, curve.n - 1, curve.n, curve.p}); break;
    case 3: either = mpz_class(1) << random() % (8 * curve.size + 2); break;
    case 4: std::swap(r, s); break;
    case 5:
    case 6: return misencode(random, r, s);
    default: break;
  }
  return der_pair(r, s);
}

// With a secret of 1, -1 or another small multiple of a digit's weight, the tables of G and Q
// overlap, and additions turn out to be doublings or to reach infinity.
Group ecdsa_group(size_t bits, size_t count, Random& random) {
  const Curve curve(bits);
  const mpz_class special = mpz_class(1 + random() % 3) << one_of(random, {0, 0, 4, 7, 28});
  const auto secret = one_of<mpz_class>(
      random, {1 + random_below(random, curve.n - 1), special, curve.n - special});
  const QuickEcdsa key(curve, secret, random, 1 + count / 64);
  Group group = {curve.key_info(key.point), std::vector<Case>(count)};
  for (Case& made : group.cases) {
    made = {{ClassicalMethod::kEcdsa, any_hash(random)}, any_message(random), {}};
    const auto [r, s] = key.sign(sha2_by_libcrypto(made.method.hash, made.message), random);
    made.signature = any_ecdsa_signature(random, curve, r, s);
    alter_anything(random, made);
  }
  return group;
}

ClassicalMethod any_rsa_method(Random& random, const QuickRsa& key) {
  const Sha2Kind hash = any_hash(random);
  if (random() % 2 == 0) return {ClassicalMethod::kRsaPkcs1, hash};
  const size_t most = (key.bits + 6) / 8 - digest_bytes(hash) - 2;
  const auto salt = one_of<size_t>(random, {0, 32, 48, most, random() % most});
  return {ClassicalMethod::kRsaPss, hash, one_of(random, {hash, any_hash(random)}),
          static_cast<uint16_t>(salt)};
}

// The private key signs the altered padding, so that only the padding is at fault.
void alter_padding(Random& random, const QuickRsa& key, ByteString& padded) {
  switch (random() % 12) {
    case 0:
    case 1: return flip_a_bit(random, padded);
    case 2: padded[random() % 3] ^= static_cast<uint8_t>(1 << random() % 8); return;
    case 3: padded[0] ^= static_cast<uint8_t>(1 << (key.bits - 1) % 8); return;
    case 4: std::rotate(&padded[2], &padded[3 + random() % 150], padded.data() + key.size); return;
    default: return;
  }
}

void alter_rsa_case(Random& random, const QuickRsa& key, Case& made) {
  const mpz_class limit = mpz_class(1) << 8 * key.size;
  mpz_class s = integer_of(made.signature);
  switch (random() % 24) {
    case 0: s = (s + key.n) % limit; break;
    case 1: s = one_of<mpz_class>(random, {0, 1, key.n - 1, key.n, key.n - s, limit - 1}); break;
    case 2: made.method.salt_bytes ^= static_cast<uint16_t>(1 << random() % 12); break;
    case 3: made.method = any_rsa_method(random, key); break;
    default: break;
  }
  made.signature = big_endian(s, key.size);
}

// A modulus has its class's most bits, or any number of them.
Group rsa_group(size_t most_bits, size_t count, Random& random) {
  const size_t fewer = most_bits == 2048 ? 0 : one_of<size_t>(random, {0, 1023, random() % 1024});
  const QuickRsa key(most_bits - fewer,
                     one_of(random, {65537U, 65537U, 3U, (2U << random() % 16) + 1}), random);
  Group group = {key.key_info(), std::vector<Case>(count)};
  for (Case& made : group.cases) {
    made = {any_rsa_method(random, key), any_message(random), {}};
    ByteString padded =
        key.pad(made.method, sha2_by_libcrypto(made.method.hash, made.message), random);
    alter_padding(random, key, padded);
    made.signature = key.sign(padded);
    alter_rsa_case(random, key, made);
    alter_anything(random, made);
  }
  return group;
}

class Classical : public OnTarget {
 protected:
  using MakeGroup = Group (*)(size_t bits, size_t count, Random& random);

  // Makes `percent` of all the signatures. Each batch has a busy key among some quiet ones.
  void expect_libcryptos_verdicts(MakeGroup make_group, size_t bits, size_t percent) {
    const char* wanted = std::getenv("GPUSIGN_SIGNATURES");
    const size_t usual = GetParam() == Target::kGpu ? 100'000 : 2000;
    const size_t count = (wanted != nullptr ? std::stoul(wanted) : usual) * percent / 100;
    const size_t batch_size = std::min<size_t>(count / 2, 2000);
    // Unlike open_engine(), it has room for large tables.
    GpuEngine engine(context_, open_device(GetParam()), {8, {1500, 8 << 20}, 16 << 20});
    context_.pool.for_each(count / batch_size, [&](size_t number) {
      Random random(bits << 32 | number);
      const size_t few = batch_size / 25;
      std::vector<Group> groups;
      for (const size_t size : {few, batch_size - 4 * few, few, few, few}) {
        groups.push_back(make_group(bits, size, random));
      }
      compare(engine, groups, 1 + number * groups.size());
    });
    std::cout << checked_ << " signatures, of which " << valid_ << " are valid\n";
    EXPECT_GT(4 * valid_, checked_);
    EXPECT_LT(4 * valid_, 3 * checked_);
  }

 private:
  void compare(Engine& engine, const std::vector<Group>& groups, uint64_t cache_id) {
    thread_local Batch batch;
    batch.clear();
    batch.operation = Operation::kVerify;
    std::vector<Status> expected;
    for (const auto& [key_info, cases] : groups) {
      const ClassicalKey key = ClassicalKey::from_key_info(key_info).value();
      const EngineKey converted = key.for_engine().value();
      const uint32_t index = add_key(batch, *converted.algorithm, converted.encoded, cache_id++);
      for (const auto& [method, message, signature] : cases) {
        add_item(batch, index, message, signature).context = batch.add(method.as_context());
        const bool is_valid =
            key.verify(method, message, signature) == ClassicalKey::Answer::kValid;
        expected.push_back(is_valid ? Status::kOk : Status::kBadSignature);
      }
    }
    engine.process(batch);
    for (size_t i = 0; i < expected.size(); ++i) {
      const Item& item = batch.items[i];
      ASSERT_EQ(item.status, expected[i]) << "key " << batch.keys[item.key].cache_id << ", item "
                                          << i << ": " << to_hex(batch.input_at(item.signature));
    }
    checked_ += expected.size();
    valid_ += std::ranges::count(expected, Status::kOk);
  }

  EngineContext context_{std::thread::hardware_concurrency()};
  std::atomic<size_t> checked_ = 0;
  std::atomic<size_t> valid_ = 0;
};

TEST_P(Classical, P256HasLibcryptosVerdicts) { expect_libcryptos_verdicts(ecdsa_group, 256, 40); }
TEST_P(Classical, P384HasLibcryptosVerdicts) { expect_libcryptos_verdicts(ecdsa_group, 384, 5); }
TEST_P(Classical, Rsa2048HasLibcryptosVerdicts) { expect_libcryptos_verdicts(rsa_group, 2048, 35); }
TEST_P(Classical, Rsa3072HasLibcryptosVerdicts) { expect_libcryptos_verdicts(rsa_group, 3072, 10); }
TEST_P(Classical, Rsa4096HasLibcryptosVerdicts) { expect_libcryptos_verdicts(rsa_group, 4096, 10); }

INSTANTIATE_TEST_SUITE_P(Targets, Classical,
                         testing::Values(Target::kCpu, Target::kEmulated, Target::kGpu),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace gpusign::test
