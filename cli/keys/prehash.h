// The hashes of HashML-DSA and HashSLH-DSA (FIPS 204, section 5.4; FIPS 205, section 10.2.2), and
// what is signed in a message's place.
#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "formats/text/encoding.h"
#include "gpu/api/algorithm.h"

struct evp_md_ctx_st;

namespace gpusign {

struct Prehash {
  std::string_view name;
  const char* libcrypto_name;
  uint8_t last_arc;  // Of its OID, under 2.16.840.1.101.3.4.2.
  uint8_t digest_bytes;
};

// Ignores letter case, '-', '_' and '/', and the 2 of SHA2 is optional. Null if there is none.
const Prehash* find_prehash(std::string_view name);

// What an OID of a key or a signature stands for.
struct OidMeaning {
  const Algorithm* algorithm = nullptr;  // Null if it is none of ours.
  const Prehash* prehash = nullptr;      // Null for the pure form.
};
OidMeaning meaning_of_oid(std::string_view oid);

// The DER of the hash's OID, then a digest: the message of a Framing::kPrehashed item.
class PrehashedMessage {
 public:
  // `digest` has the hash's length.
  PrehashedMessage(const Prehash& hash, Bytes digest);

  [[nodiscard]] Bytes bytes() const { return {bytes_.data(), size_}; }

 private:
  std::array<uint8_t, 11 + 64> bytes_{};
  size_t size_;
};

// Hashes one message after another. It starts libcrypto only when it is first used.
class Prehasher {
 public:
  void begin(const Prehash& hash);
  void update(Bytes part);
  PrehashedMessage finish();

 private:
  struct Release {
    void operator()(evp_md_ctx_st* context) const;
  };

  void check(bool succeeded) const;

  const Prehash* hash_ = nullptr;
  std::unique_ptr<evp_md_ctx_st, Release> context_;
};

}  // namespace gpusign
