#include "gpu/schemes/composite/keys.h"

#include <algorithm>

namespace gpusign::composite {
namespace {

// Whether a key of the right length is SEQUENCE { an odd INTEGER of `bits`, INTEGER 65537 }.
bool is_rsa_key(Bytes key, size_t bits) {
  const auto high = [](size_t length) { return static_cast<uint8_t>(length >> 8); };
  const auto low = [](size_t length) { return static_cast<uint8_t>(length); };
  const size_t content = key.size() - 4;
  const size_t modulus = 1 + bits / 8;
  const std::array<uint8_t, 9> start = {
      0x30, 0x82, high(content), low(content), 0x02, 0x82, high(modulus), low(modulus), 0};
  constexpr std::array<uint8_t, 5> kExponent = {0x02, 3, 1, 0, 1};
  return std::ranges::equal(key.first(start.size()), start) && key[start.size()] >= 0x80 &&
         key[start.size() + bits / 8 - 1] % 2 == 1 &&
         std::ranges::equal(key.last(kExponent.size()), kExponent);
}

}  // namespace

SecretBytes generate_secret_key(const Composite& set, std::span<const uint8_t, kSeedBytes> seed) {
  SecretBytes key = classical::PrivateKey::generate(*set.classical, set.method).raw();
  key.insert(key.begin(), seed.begin(), seed.end());
  return key;
}

std::optional<SigningKey> SigningKey::load(const Algorithm& algorithm, Bytes secret_key) {
  if (!algorithm.fits_secret_key(secret_key.size())) return std::nullopt;
  const Composite& set = *algorithm.composite;
  const std::optional<classical::PrivateKey> classical =
      classical::PrivateKey::load(*set.classical, set.method, secret_key.subspan(kSeedBytes));
  if (!classical) return std::nullopt;
  SigningKey key = {generate_key_pair(set.ml_dsa(), secret_key.first<kSeedBytes>()), *classical,
                    classical->public_half().raw()};
  key.public_key.insert(key.public_key.begin(), key.ml_dsa.public_key.begin(),
                        key.ml_dsa.public_key.end());
  if (!has_public_key_form(algorithm, key.public_key)) return std::nullopt;
  return key;
}

bool has_public_key_form(const Algorithm& algorithm, Bytes public_key) {
  const Composite& set = *algorithm.composite;
  const size_t bits = set.classical->bits;
  return public_key.size() == algorithm.public_key_bytes &&
         (bits == 0 || is_rsa_key(public_key.subspan(set.ml_dsa().public_key_bytes), bits));
}

std::optional<ClassicalKey> load_classical_half(const Composite& set, Bytes public_key) {
  return classical::load_public_key(*set.classical,
                                    public_key.subspan(set.ml_dsa().public_key_bytes));
}

}  // namespace gpusign::composite
