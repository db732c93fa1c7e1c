#include "cli/keys/prehash.h"

#include <openssl/evp.h>

#include <algorithm>
#include <stdexcept>

namespace gpusign {
namespace {

constexpr std::array<uint8_t, 10> kOidHead = {0x06, 0x09, 0x60, 0x86, 0x48,
                                              0x01, 0x65, 0x03, 0x04, 0x02};

constexpr auto kPrehashes = std::to_array<Prehash>({
    {"sha2-256", "SHA2-256", 1, 32},
    {"sha2-384", "SHA2-384", 2, 48},
    {"sha2-512", "SHA2-512", 3, 64},
    {"sha2-224", "SHA2-224", 4, 28},
    {"sha2-512/224", "SHA2-512/224", 5, 28},
    {"sha2-512/256", "SHA2-512/256", 6, 32},
    {"sha3-224", "SHA3-224", 7, 28},
    {"sha3-256", "SHA3-256", 8, 32},
    {"sha3-384", "SHA3-384", 9, 48},
    {"sha3-512", "SHA3-512", 10, 64},
    {"shake-128", "SHAKE-128", 11, 32},
    {"shake-256", "SHAKE-256", 12, 64},
});

struct PrehashOid {
  std::string_view oid;
  std::string_view algorithm;
  std::string_view hash;
};

constexpr auto kPrehashOids = std::to_array<PrehashOid>({
    {"2.16.840.1.101.3.4.3.32", "ml-dsa-44", "sha2-512"},
    {"2.16.840.1.101.3.4.3.33", "ml-dsa-65", "sha2-512"},
    {"2.16.840.1.101.3.4.3.34", "ml-dsa-87", "sha2-512"},
    {"2.16.840.1.101.3.4.3.35", "slh-dsa-sha2-128s", "sha2-256"},
    {"2.16.840.1.101.3.4.3.36", "slh-dsa-sha2-128f", "sha2-256"},
    {"2.16.840.1.101.3.4.3.37", "slh-dsa-sha2-192s", "sha2-512"},
    {"2.16.840.1.101.3.4.3.38", "slh-dsa-sha2-192f", "sha2-512"},
    {"2.16.840.1.101.3.4.3.39", "slh-dsa-sha2-256s", "sha2-512"},
    {"2.16.840.1.101.3.4.3.40", "slh-dsa-sha2-256f", "sha2-512"},
    {"2.16.840.1.101.3.4.3.41", "slh-dsa-shake-128s", "shake-128"},
    {"2.16.840.1.101.3.4.3.42", "slh-dsa-shake-128f", "shake-128"},
    {"2.16.840.1.101.3.4.3.43", "slh-dsa-shake-192s", "shake-256"},
    {"2.16.840.1.101.3.4.3.44", "slh-dsa-shake-192f", "shake-256"},
    {"2.16.840.1.101.3.4.3.45", "slh-dsa-shake-256s", "shake-256"},
    {"2.16.840.1.101.3.4.3.46", "slh-dsa-shake-256f", "shake-256"},
});

// Fetching takes a lock, so it is done once. Null if this libcrypto has no such hash.
const EVP_MD* method_of(const Prehash& hash) {
  static const auto methods = [] {
    std::array<EVP_MD*, kPrehashes.size()> all{};
    std::transform(kPrehashes.begin(), kPrehashes.end(), all.begin(), [](const Prehash& each) {
      return EVP_MD_fetch(nullptr, each.libcrypto_name, nullptr);
    });
    return all;
  }();
  return methods[&hash - kPrehashes.data()];
}

}  // namespace

const Prehash* find_prehash(std::string_view name) {
  for (const Prehash& hash : kPrehashes) {
    if (hash.name == name) return &hash;
  }
  constexpr std::string_view kSeparators = "-_/";
  if (name.empty() || !is_digit(name.back())) return nullptr;
  const FoldedName folded(name, kSeparators);
  const std::string_view wanted = folded.view();
  for (const Prehash& hash : kPrehashes) {
    const FoldedName known(hash.name, kSeparators);
    // SHA-2 may leave out its 2, as in sha256.
    const bool brief = hash.name.starts_with("sha2") && wanted.starts_with("sha") &&
                       wanted.substr(3) == known.view().substr(4);
    if (brief || known == folded) return &hash;
  }
  return nullptr;
}

OidMeaning meaning_of_oid(std::string_view oid) {
  for (const PrehashOid& known : kPrehashOids) {
    if (known.oid == oid) return {find_algorithm(known.algorithm), find_prehash(known.hash)};
  }
  return {find_algorithm_by_oid(oid)};
}

PrehashedMessage::PrehashedMessage(const Prehash& hash, Bytes digest)
    : size_(kOidHead.size() + 1 + digest.size()) {
  uint8_t* out = std::copy(kOidHead.begin(), kOidHead.end(), bytes_.data());
  *out++ = hash.last_arc;
  std::copy(digest.begin(), digest.end(), out);
}

void Prehasher::Release::operator()(EVP_MD_CTX* context) const { EVP_MD_CTX_free(context); }

void Prehasher::check(bool succeeded) const {
  if (!succeeded) throw std::runtime_error("libcrypto cannot compute " + std::string(hash_->name));
}

void Prehasher::begin(const Prehash& hash) {
  hash_ = &hash;
  if (!context_) context_.reset(EVP_MD_CTX_new());
  const EVP_MD* method = method_of(hash);
  check(context_ && method != nullptr && EVP_DigestInit_ex(context_.get(), method, nullptr) == 1);
}

void Prehasher::update(Bytes part) {
  check(EVP_DigestUpdate(context_.get(), part.data(), part.size()) == 1);
}

PrehashedMessage Prehasher::finish() {
  std::array<uint8_t, EVP_MAX_MD_SIZE> digest{};
  const bool extendable = (EVP_MD_get_flags(method_of(*hash_)) & EVP_MD_FLAG_XOF) != 0;
  check((extendable ? EVP_DigestFinalXOF(context_.get(), digest.data(), hash_->digest_bytes)
                    : EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr)) == 1);
  return {*hash_, Bytes(digest).first(hash_->digest_bytes)};
}

}  // namespace gpusign
