// make_leaves KIND COUNT: writes ca.pem, and COUNT distinct leaves of that CA to leaves.pem.
// KIND is p-256, p-384, rsa-2048, or one of gpusign's stateless algorithms.
#include <fstream>
#include <iostream>
#include <mutex>
#include <thread>

#include "formats/asn1/der.h"
#include "formats/asn1/pem.h"
#include "gpu/api/engine.h"
#include "tests/support/quick_signers.h"

namespace gpusign::test {
namespace {

using ByteStrings = std::vector<ByteString>;

constexpr size_t kShare = 4000;  // The leaves that a thread makes at a time.

ByteString sequence(std::initializer_list<Bytes> parts) { return der_value(der::kSequence, parts); }

struct Issuer {
  ByteString algorithm;
  ByteString key_info;
  std::function<ByteStrings(const ByteStrings& messages, Random& random)> sign;
};

// `sign` takes one hash.
template <class Sign>
auto signing_each(Sha2Kind hash, const Sign& sign) {
  return [=](const ByteStrings& messages, Random& random) {
    ByteStrings signatures;
    for (const ByteString& message : messages) {
      signatures.push_back(sign(sha2_by_libcrypto(hash, message), random));
    }
    return signatures;
  };
}

Issuer ecdsa_issuer(size_t bits, Sha2Kind hash, std::string_view oid, Random& chance) {
  static const Curve curve(bits);
  const QuickEcdsa key(curve, random_below(chance, curve.n), chance, 512);
  return {sequence({der::encode_oid(oid)}), curve.key_info(key.point),
          signing_each(hash, [key](Bytes digest, Random& random) {
            const auto [r, s] = key.sign(digest, random);
            return der_pair(r, s);
          })};
}

Issuer rsa_issuer(Random& chance) {
  constexpr ClassicalMethod kMethod = {ClassicalMethod::kRsaPkcs1, Sha2Kind::kSha256};
  const QuickRsa key(2048, 65537, chance);
  return {sequence({der::encode_oid("1.2.840.113549.1.1.11"), der_value(der::kNull, {})}),
          key.key_info(), signing_each(kMethod.hash, [=](Bytes digest, Random& random) {
            return key.sign(key.pad(kMethod, digest, random));
          })};
}

Issuer engine_issuer(const Algorithm& algorithm, Engine& engine) {
  const KeyPair key = seeded_key(algorithm, 1);
  const ByteString id = sequence({der::encode_oid(algorithm.oids.front())});
  const auto sign = [&algorithm, &engine, key](const ByteStrings& messages, Random& /*random*/) {
    thread_local Batch batch;
    batch.clear();
    add_key(batch, algorithm, key.secret_key, 1);
    for (const ByteString& message : messages) add_item(batch, 0, message);
    batch.items_to_follow = 100 * messages.size();
    engine.process(batch);
    ByteStrings signatures;
    for (size_t i = 0; i < messages.size(); ++i) signatures.push_back(signature_of(batch, i));
    return signatures;
  };
  return {id, sequence({id, der::encode_bits(key.public_key)}), sign};
}

Issuer issuer_of(const std::string& kind, Engine& engine) {
  Random random(1);
  if (kind == "p-256") return ecdsa_issuer(256, Sha2Kind::kSha256, "1.2.840.10045.4.3.2", random);
  if (kind == "p-384") return ecdsa_issuer(384, Sha2Kind::kSha384, "1.2.840.10045.4.3.3", random);
  if (kind == "rsa-2048") return rsa_issuer(random);
  const Algorithm* algorithm = find_algorithm(kind);
  if (algorithm == nullptr) throw std::invalid_argument("there is no kind " + kind);
  return engine_issuer(*algorithm, engine);
}

ByteString name(std::string_view common_name) {
  const ByteString text = der_value(0x0c, {as_bytes(common_name)});
  return sequence({der_value(der::kSet, {sequence({der::encode_oid("2.5.4.3"), text})})});
}

// Basic constraints and key usage, both critical, and the two key identifiers.
ByteString extensions(bool is_ca, Bytes key_id) {
  const ByteString yes = der_value(der::kBoolean, {ByteString{0xff}});
  const auto extension = [](std::string_view oid, Bytes critical, Bytes value) {
    return sequence({der::encode_oid(oid), critical, der_value(der::kOctetString, {value})});
  };
  const ByteString usage = is_ca ? ByteString{1, 0x06} : ByteString{7, 0x80};
  return sequence({extension("2.5.29.19", yes, sequence({is_ca ? yes : Bytes()})),
                   extension("2.5.29.15", yes, der_value(der::kBitString, {usage})),
                   extension("2.5.29.14", {}, der_value(der::kOctetString, {key_id})),
                   extension("2.5.29.35", {}, sequence({der_value(0x80, {ByteString(20, 'c')})}))});
}

ByteString to_be_signed(const Issuer& issuer, bool is_ca) {
  const ByteString validity = sequence({der_value(0x17, {as_bytes("200101000000Z")}),
                                        der_value(0x18, {as_bytes("21200101000000Z")})});
  return sequence(
      {der_value(der::kConstructed, {der_integer(2)}),
       der_value(der::kInteger, {as_bytes("########")}), issuer.algorithm, name("bench ca"),
       validity, name(is_ca ? "bench ca" : "leaf-#########"), issuer.key_info,
       der_value(der::kConstructed + 3, {extensions(is_ca, ByteString(20, is_ca ? 'c' : '#'))})});
}

// Each leaf has its own serial number, name and key identifier. Its key is the issuer's, since
// OpenSSL wants a sound one.
ByteStrings leaves_to_sign(const Issuer& issuer, size_t first, size_t count, Random& random) {
  const ByteString model = to_be_signed(issuer, false);
  const std::string_view text = as_text(model);
  const size_t serial_at = text.find("########");
  const size_t name_at = text.find("leaf-") + 5;
  const size_t key_id_at = text.rfind(std::string(20, '#'));
  ByteStrings leaves(count, model);
  for (ByteString& leaf : leaves) {
    const size_t number = first++;
    store_aligned(&leaf[serial_at], swap_bytes(uint64_t{1} << 62 | number));
    std::ranges::copy(std::to_string(1'000'000'000 + number).substr(1), &leaf[name_at]);
    std::ranges::copy(random_bytes(random, 20), &leaf[key_id_at]);
  }
  return leaves;
}

std::string issue(const Issuer& issuer, const ByteStrings& unsigned_parts, Random& random) {
  const ByteStrings signatures = issuer.sign(unsigned_parts, random);
  std::string text;
  for (size_t i = 0; i < signatures.size(); ++i) {
    text += as_text(pem::encode("CERTIFICATE", sequence({unsigned_parts[i], issuer.algorithm,
                                                         der::encode_bits(signatures[i])})));
  }
  return text;
}

std::ofstream create(const char* path) {
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path, std::ios::binary);
  return file;
}

void make_leaves(const std::string& kind, size_t count) {
  EngineContext context(std::thread::hardware_concurrency());
  const auto engine = make_auto_engine(
      context, [](EngineContext& shared) { return make_gpu_engine(shared); },
      [](const std::string& /*reason*/) {});
  const Issuer issuer = issuer_of(kind, *engine);
  Random chance(2);
  create("ca.pem") << issue(issuer, {to_be_signed(issuer, true)}, chance) << std::flush;

  std::ofstream leaves = create("leaves.pem");
  std::mutex mutex;
  context.pool.for_each((count + kShare - 1) / kShare, [&](size_t share) {
    Random random(share);
    const size_t first = share * kShare;
    const std::string text = issue(
        issuer, leaves_to_sign(issuer, first, std::min(kShare, count - first), random), random);
    const std::scoped_lock lock(mutex);
    leaves << text;
  });
  leaves.close();
}

}  // namespace
}  // namespace gpusign::test

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw std::invalid_argument("it takes a kind and a count");
    gpusign::test::make_leaves(argv[1], std::stoul(argv[2]));
  } catch (const std::exception& error) {
    std::cerr << "make_leaves: " << error.what() << '\n';
    return 1;
  }
}
