// The hashes of HashML-DSA and HashSLH-DSA (FIPS 204, section 5.4; FIPS 205, section 10.2.2), and
// what is signed in a message's place.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace gpusign {

struct Prehash {
  std::string_view name;
  uint8_t last_arc;  // Of its OID, under 2.16.840.1.101.3.4.2.
  uint8_t digest_bytes;
  const char* other_name = nullptr;
};

std::span<const Prehash> prehashes();

// Ignores letter case, '-', '_' and '/', and the 2 of SHA2 is optional. Null if there is none.
const Prehash* find_prehash(std::string_view name);

// The DER of the hash's OID, then a digest: the message of a Framing::kPrehashed item.
class PrehashedMessage {
 public:
  // `digest` has the hash's length.
  PrehashedMessage(const Prehash& hash, std::span<const uint8_t> digest);

  [[nodiscard]] std::span<const uint8_t> bytes() const { return {bytes_.data(), size_}; }

 private:
  std::array<uint8_t, 11 + 64> bytes_{};
  size_t size_;
};

}  // namespace gpusign
