// The two encodings of a message's hash in an RSA signature (RFC 8017, section 9), checked by one
// thread.
#pragma once

#include "gpu/schemes/classical/hash.h"

namespace gpusign::classical {

// EMSA-PKCS1-v1_5 (9.2): whether `em` is 00 01 ff … ff 00, the DER of a DigestInfo, and the hash.
// Every byte is compared with the one that it must be, and nothing is parsed.
GPUSIGN_HD bool is_pkcs1_encoding(const uint8_t* em, int size, Sha2Kind hash,
                                  const Digest& digest) {
  const int hash_bytes = digest_bytes(hash);
  const int last_arc = hash == Sha2Kind::kSha224 ? 4 : static_cast<int>(hash);
  const std::array<int, 20> start = {
      0,    0x30, 17 + hash_bytes, 0x30, 13, 0x06, 9,         0x60, 0x86, 0x48, 0x01, 0x65, 0x03,
      0x04, 0x02, last_arc,        0x05, 0,  0x04, hash_bytes};
  const int hash_at = size - hash_bytes;
  const int start_at = hash_at - 20;
  int difference = em[0] | (em[1] ^ 1);
  for (int i = 2; i < start_at; ++i) difference |= em[i] ^ 0xff;
  GPUSIGN_UNROLL(20)
  for (int i = 0; i < 20; ++i) difference |= em[start_at + i] ^ start[i];
  for (int i = 0; i < hash_bytes; ++i) difference |= em[hash_at + i] ^ digest[i];
  return difference == 0;
}

// The memory that the check of PSS works in, for a modulus of at most kBytes.
template <int kBytes>
struct PssWorkspace {
  Digest hash;
  alignas(8) std::array<uint8_t, 8 + kBytes> input;  // Of a hash.
};

// Hashes the first `size` bytes of the workspace's input, which is read in whole words.
template <int kBytes>
GPUSIGN_HD void hash_input(Sha2Kind hash, int size, PssWorkspace<kBytes>& work) {
  for (int at = size; at % 8 != 0; ++at) work.input[at] = 0;
  sha2_of(hash, work.input.data(), size, work.hash);
}

// Adds MGF1 (B.2.1) of the seed to `bytes`.
template <int kBytes>
GPUSIGN_HD void unmask(uint8_t* bytes, int size, const uint8_t* seed, int seed_bytes, Sha2Kind hash,
                       PssWorkspace<kBytes>& work) {
  for (int i = 0; i < seed_bytes; ++i) work.input[i] = seed[i];
  const int step = digest_bytes(hash);
  for (int at = 0; at < size; at += step) {
    store_aligned(&work.input[seed_bytes], swap_bytes(static_cast<uint32_t>(at / step)));
    hash_input(hash, seed_bytes + 4, work);
    for (int i = 0; i < step && at + i < size; ++i) bytes[at + i] ^= work.hash[i];
  }
}

// EMSA-PSS-VERIFY (9.1.2), on the bytes of a number below a modulus of `bits`. It changes them.
template <int kBytes>
GPUSIGN_HD bool is_pss_encoding(uint8_t* number, int bits, const ClassicalMethod& method,
                                const Digest& digest, PssWorkspace<kBytes>& work) {
  const int em_bits = bits - 1;
  if (number[0] >> em_bits % 8 != 0) return false;  // Step 6, and 8.1.2's step 2c.
  uint8_t* em = em_bits % 8 == 0 ? number + 1 : number;
  const int size = (em_bits + 7) / 8;
  const int hash_bytes = digest_bytes(method.hash);
  const int db_bytes = size - hash_bytes - 1;
  const int salt_at = db_bytes - method.salt_bytes;
  if (salt_at < 1 || em[size - 1] != 0xbc) return false;  // Steps 3 and 4.

  const uint8_t* h = em + db_bytes;
  unmask(em, db_bytes, h, hash_bytes, method.mask_hash, work);
  em[0] &= 0xff >> (8 * size - em_bits);
  int difference = em[salt_at - 1] ^ 1;  // Step 10.
  for (int i = 0; i < salt_at - 1; ++i) difference |= em[i];

  // Steps 12 to 14: whether H is the hash of eight zeros, the message's hash and the salt.
  store_aligned(work.input.data(), uint64_t{0});
  for (int i = 0; i < hash_bytes; ++i) work.input[8 + i] = digest[i];
  for (int i = 0; i < method.salt_bytes; ++i) work.input[8 + hash_bytes + i] = em[salt_at + i];
  hash_input(method.hash, 8 + hash_bytes + method.salt_bytes, work);
  for (int i = 0; i < hash_bytes; ++i) difference |= h[i] ^ work.hash[i];
  return difference == 0;
}

}  // namespace gpusign::classical
