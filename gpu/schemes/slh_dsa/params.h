// SLH-DSA's parameter sets (FIPS 205, Table 2). Only the hash family and n are ever template
// arguments; the rest cost nothing as values beside the hashing.
#pragma once

#include "gpu/base/portable.h"

namespace gpusign::slh_dsa {

inline constexpr int kMaxN = 32;
inline constexpr int kMaxLayers = 22;
inline constexpr int kMaxForsTrees = 35;
inline constexpr uint32_t kChainEnd = 15;  // w - 1

// len, the number of chains in a WOTS+ key, for w = 16.
GPUSIGN_HD constexpr int wots_len(int n) { return 2 * n + 3; }

struct Params {
  // A secret key is SK.seed ‖ SK.prf ‖ PK.seed ‖ PK.root, and a public key its second half.
  GPUSIGN_HD constexpr int sk_prf_at() const { return n; }
  GPUSIGN_HD constexpr int public_key_at() const { return 2 * n; }
  GPUSIGN_HD constexpr int root_at() const { return 3 * n; }

  // A signature is R, a secret and an authentication path for each FORS tree, then a WOTS+
  // signature and an authentication path for each layer.
  GPUSIGN_HD constexpr int fors_at(int tree) const { return n * (1 + tree * (1 + fors_height)); }
  GPUSIGN_HD constexpr int wots_sig_at(int layer) const {
    return fors_at(fors_trees) + n * layer * (wots_len(n) + height);
  }
  GPUSIGN_HD constexpr int auth_at(int layer) const { return wots_sig_at(layer) + n * wots_len(n); }
  GPUSIGN_HD constexpr int signature_bytes() const { return wots_sig_at(layers); }

  bool sha2;
  int n;
  int layers;       // d
  int height;       // h′
  int fors_height;  // a
  int fors_trees;   // k
};

// The sets of Table 2, in the order of their OIDs: 128s, 128f, 192s, 192f, 256s and 256f with
// SHA-2, then with SHAKE.
inline constexpr size_t kSetCount = 12;

constexpr Params parameter_set(size_t set) {
  constexpr std::array<Params, 6> kShapes = {{{true, 16, 7, 9, 12, 14},
                                              {true, 16, 22, 3, 6, 33},
                                              {true, 24, 7, 9, 14, 17},
                                              {true, 24, 22, 3, 8, 33},
                                              {true, 32, 8, 8, 14, 22},
                                              {true, 32, 17, 4, 9, 35}}};
  Params params = kShapes[set % kShapes.size()];
  params.sha2 = set < kShapes.size();
  return params;
}

static_assert(parameter_set(0).signature_bytes() == 7856 &&
              parameter_set(1).signature_bytes() == 17088 &&
              parameter_set(2).signature_bytes() == 16224 &&
              parameter_set(3).signature_bytes() == 35664 &&
              parameter_set(4).signature_bytes() == 29792 &&
              parameter_set(5).signature_bytes() == 49856);

// The fields of ADRS (section 4.2) that stay the same throughout one tree or WOTS+ key: the tree,
// layer and key pair addresses. Each hash adds the type and the last two words.
struct Adrs {
  uint64_t tree;
  uint32_t layer;
  uint32_t key_pair;
};

// The types of ADRS (section 4.2), numbered 0 to 6.
enum AddressType : uint32_t {
  kWotsHash,   // WOTS_HASH
  kWotsPk,     // WOTS_PK
  kTree,       // TREE
  kForsTree,   // FORS_TREE
  kForsRoots,  // FORS_ROOTS
  kWotsPrf,    // WOTS_PRF
  kForsPrf,    // FORS_PRF
};

// Copies `size` bytes, a multiple of 8. Both pointers are 8-aligned, as every node is.
GPUSIGN_HD void copy_words(uint8_t* to, const uint8_t* from, int size) {
  for (int at = 0; at < size; at += 8) store_aligned(to + at, load_aligned<uint64_t>(from + at));
}

GPUSIGN_HD bool same_words(const uint8_t* a, const uint8_t* b, int size) {
  uint64_t difference = 0;
  for (int at = 0; at < size; at += 8) {
    difference |= load_aligned<uint64_t>(a + at) ^ load_aligned<uint64_t>(b + at);
  }
  return difference == 0;
}

}  // namespace gpusign::slh_dsa
