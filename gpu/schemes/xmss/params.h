// XMSS with SHA-256, n = 32 and w = 16 (RFC 8391), and its encodings. The parameter sets differ
// only in the tree's height, which the kernels take at run time.
#pragma once

#include "gpu/math/sha2.h"

namespace gpusign::xmss {

using Node = Sha256State;

inline constexpr int kNodeBytes = 32;
inline constexpr int kWotsLen = 67;     // len
inline constexpr int kChainSteps = 15;  // w - 1
inline constexpr int kLTreeLevels = 7;

// The set's identifier, which the RFC calls its OID (section 5.3): 1 for a height of 10, 2 for 16.
GPUSIGN_HD constexpr uint32_t identifier_of(int height) { return height == 10 ? 1 : 2; }

// A public key is identifier ‖ root ‖ SEED. No standard has a secret key; ours is the public key ‖
// SK_SEED ‖ SK_PRF, then the SHA-256 of all that. The next index is no part of it.
inline constexpr int kRootAt = 4;
inline constexpr int kSeedAt = 36;
inline constexpr int kPublicKeyBytes = 68;
inline constexpr int kSkSeedAt = 68;
inline constexpr int kSkPrfAt = 100;
inline constexpr int kChecksumAt = 132;
inline constexpr int kSecretKeyBytes = 164;

// A signature is idx_sig ‖ r ‖ sig_ots ‖ auth. The leaf that a signer is given is idx_sig ‖ auth.
inline constexpr int kRandomizerAt = 4;
inline constexpr int kSigOtsAt = 36;
inline constexpr int kAuthAt = kSigOtsAt + kWotsLen * kNodeBytes;
inline constexpr int kLeafAuthAt = 4;

constexpr size_t signature_bytes(int height) { return kAuthAt + height * kNodeBytes; }
static_assert(signature_bytes(10) == 2500 && signature_bytes(16) == 2692);

// A big-endian word, at an address that is a multiple of 4.
GPUSIGN_HD uint32_t load_word(const uint8_t* at) { return swap_bytes(load_aligned<uint32_t>(at)); }
GPUSIGN_HD void store_word(uint8_t* at, uint32_t word) { store_aligned(at, swap_bytes(word)); }

GPUSIGN_HD Node load_node(const uint8_t* at) {
  Node node;
  for (int i = 0; i < 8; ++i) node[i] = load_word(at + 4 * i);
  return node;
}

GPUSIGN_HD void store_node(uint8_t* at, const Node& node) {
  for (int i = 0; i < 8; ++i) store_word(at + 4 * i, node[i]);
}

// Whether two nodes are equal, with no branch on their words.
GPUSIGN_HD bool same_node(const Node& a, const Node& b) {
  uint32_t difference = 0;
  for (int i = 0; i < 8; ++i) difference |= a[i] ^ b[i];
  return difference == 0;
}

// ADRS (section 2.5): the OTS hash, L-tree and hash tree addresses. `height` is that of the two
// children, and `index` is the parent's.
inline constexpr int kHashAddressWord = 6;
inline constexpr int kKeyAndMaskWord = 7;

GPUSIGN_HD Node ots_address(uint32_t leaf, uint32_t chain, uint32_t step) {
  return {0, 0, 0, 0, leaf, chain, step, 0};
}
GPUSIGN_HD Node l_tree_address(uint32_t leaf, uint32_t height, uint32_t index) {
  return {0, 0, 0, 1, leaf, height, index, 0};
}
GPUSIGN_HD Node hash_tree_address(uint32_t height, uint32_t index) {
  return {0, 0, 0, 2, 0, height, index, 0};
}

// The number of pairs at a level of ltree (Algorithm 8), which is computed in place. Node i of a
// level lies at chain i << level, so the odd one at the end goes up by staying where it is.
GPUSIGN_HD constexpr int l_tree_pairs(int level) { return (((kWotsLen - 1) >> level) + 1) / 2; }

}  // namespace gpusign::xmss
