#include "gpu/api/prehash.h"

#include <algorithm>

#include "gpu/base/ascii.h"

namespace gpusign {
namespace {

// The DER of a hash's OID, without its last arc.
constexpr std::array<uint8_t, 10> kOidHead = {0x06, 0x09, 0x60, 0x86, 0x48,
                                              0x01, 0x65, 0x03, 0x04, 0x02};

// The arcs are those of NIST's Computer Security Objects Register.
constexpr auto kPrehashes = std::to_array<Prehash>({
    {"sha2-256", 1, 32, "sha-256"},
    {"sha2-384", 2, 48, "sha-384"},
    {"sha2-512", 3, 64, "sha-512"},
    {"sha2-224", 4, 28, "sha-224"},
    {"sha2-512/224", 5, 28, "sha-512/224"},
    {"sha2-512/256", 6, 32, "sha-512/256"},
    {"sha3-224", 7, 28},
    {"sha3-256", 8, 32},
    {"sha3-384", 9, 48},
    {"sha3-512", 10, 64},
    {"shake-128", 11, 32},
    {"shake-256", 12, 64},
});

}  // namespace

std::span<const Prehash> prehashes() { return kPrehashes; }

const Prehash* find_prehash(std::string_view name) {
  // Each record may name a hash, so the exact spelling is tried first.
  for (const Prehash& hash : kPrehashes) {
    if (hash.name == name) return &hash;
  }
  constexpr std::string_view kSeparators = "-_/";
  if (name.empty() || !is_digit(name.back())) return nullptr;
  const FoldedName wanted(name, kSeparators);
  for (const Prehash& hash : kPrehashes) {
    if (FoldedName(hash.name, kSeparators) == wanted ||
        (hash.other_name != nullptr && FoldedName(hash.other_name, kSeparators) == wanted)) {
      return &hash;
    }
  }
  return nullptr;
}

PrehashedMessage::PrehashedMessage(const Prehash& hash, std::span<const uint8_t> digest)
    : size_(kOidHead.size() + 1 + digest.size()) {
  uint8_t* out = std::copy(kOidHead.begin(), kOidHead.end(), bytes_.data());
  *out++ = hash.last_arc;
  std::copy(digest.begin(), digest.end(), out);
}

}  // namespace gpusign
