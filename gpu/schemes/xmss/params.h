// XMSS with SHA-256, n = 32 and w = 16 (RFC 8391), and its encodings. The parameter sets differ
// only in the tree's height, which the kernels take at run time.
#pragma once

#include "gpu/math/sha2.h"

namespace gpusign::xmss {

using Node = Sha256State;

inline constexpr int kNodeBytes = 32;
inline constexpr int kChains = 67;
inline constexpr int kChainSteps = 15;
inline constexpr int kLTreeLevels = 7;

// Section 5.3: 1 for a height of 10, and 2 for 16.
GPUSIGN_HD constexpr uint32_t identifier_of(int height) { return height == 10 ? 1 : 2; }

// A public key is identifier ‖ root ‖ SEED. No standard has a secret key; ours is the public key ‖
// SK_SEED ‖ SK_PRF, then the SHA-256 of all that. The next index is no part of it.
inline constexpr int kRootAt = 4;
inline constexpr int kSeedAt = 36;
inline constexpr int kPublicKeyBytes = 68;
inline constexpr int kChainSeedAt = 68;
inline constexpr int kPrfKeyAt = 100;
inline constexpr int kChecksumAt = 132;
inline constexpr int kSecretKeyBytes = 164;

// A signature is index ‖ r ‖ chains ‖ path. A signer's leaf is index ‖ path.
inline constexpr int kRandomizerAt = 4;
inline constexpr int kChainsAt = 36;
inline constexpr int kPathAt = kChainsAt + kChains * kNodeBytes;
inline constexpr int kLeafPathAt = 4;

constexpr size_t signature_bytes(int height) { return kPathAt + height * kNodeBytes; }
static_assert(signature_bytes(10) == 2500 && signature_bytes(16) == 2692);

// Big-endian, at an address that is a multiple of 4.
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

// With no branch on their words.
GPUSIGN_HD bool same_node(const Node& a, const Node& b) {
  uint32_t difference = 0;
  for (int i = 0; i < 8; ++i) difference |= a[i] ^ b[i];
  return difference == 0;
}

// Addresses, section 2.5. `height` is that of the two children, and `index` is the parent's.
inline constexpr int kStepWord = 6;
inline constexpr int kMaskWord = 7;

GPUSIGN_HD Node chain_address(uint32_t leaf, uint32_t chain, uint32_t step) {
  return {0, 0, 0, 0, leaf, chain, step, 0};
}
GPUSIGN_HD Node l_tree_address(uint32_t leaf, uint32_t height, uint32_t index) {
  return {0, 0, 0, 1, leaf, height, index, 0};
}
GPUSIGN_HD Node tree_address(uint32_t height, uint32_t index) {
  return {0, 0, 0, 2, 0, height, index, 0};
}

// The L-tree is folded in place. Node i of a level lies at chain i << level, so the odd one at the
// end goes up by staying where it is.
GPUSIGN_HD constexpr int l_tree_pairs(int level) { return (((kChains - 1) >> level) + 1) / 2; }

}  // namespace gpusign::xmss
