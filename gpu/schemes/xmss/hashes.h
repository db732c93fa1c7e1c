// The keyed hashes F, H, H_msg and PRF (RFC 8391, section 5.1), and SP 800-208's PRF_keygen. Each
// is SHA-256 of toByte(domain, 32) ‖ KEY ‖ M, so blocks are made of two nodes.
#pragma once

#include "gpu/math/lane_hashes.h"
#include "gpu/schemes/xmss/params.h"

namespace gpusign::xmss {

// The number that each of F, H, H_msg, PRF and PRF_keygen starts its input with.
enum Domain : uint32_t { kF, kH, kHMsg, kPrf, kPrfKeygen };

// toByte(number, 32).
GPUSIGN_HD Node to_byte(uint32_t number) { return {0, 0, 0, 0, 0, 0, 0, number}; }

// SHA-256's padding for an input of `bytes` bytes that ends in the middle of a block.
GPUSIGN_HD Node padding_of(uint32_t bytes) { return {0x80000000, 0, 0, 0, 0, 0, 0, 8 * bytes}; }

GPUSIGN_HD Sha256Block block_of(const Node& first, const Node& second) {
  Sha256Block block;
  for (int i = 0; i < 8; ++i) {
    block[i] = first[i];
    block[8 + i] = second[i];
  }
  return block;
}

// An out-of-line SHA-256 compression, for hashes that run once for a key or a signature.
GPUSIGN_HD_COLD Node compress_once(Node state, const Sha256Block& block) {
  sha2_compress(state, block);
  return state;
}

// The SHA-256 state after the first block, toByte(domain, 32) ‖ KEY.
GPUSIGN_HD Node keyed_state(Domain domain, const Node& key) {
  return compress_once(sha2_initial_state<uint32_t>(), block_of(to_byte(domain), key));
}

// Ends a hash that has taken `absorbed` bytes, in whole blocks. `bytes` is padded as in a Batch.
GPUSIGN_HD_COLD Node finish_hash(Node state, uint32_t absorbed, const uint8_t* bytes,
                                 uint32_t size) {
  const uint32_t end = (size + 8) / 64 * 64 + 64;
  for (uint32_t at = 0; at < end;) {
    Sha256Block block{};
    for (uint32_t& word : block) {
      if (at < size) word = load_word(bytes + at);
      if (at == size / 4 * 4) {
        const uint32_t marker = 0x80000000 >> 8 * (size % 4);
        word = (word & ~(2 * marker - 1)) | marker;
      }
      at += 4;
    }
    if (at == end) block[15] = 8 * (absorbed + size);
    state = compress_once(state, block);
  }
  return state;
}

// A node for each of kWidth hashes that run side by side.
template <int kWidth>
struct Nodes {
  GPUSIGN_HD static Nodes all(const Node& node) {
    Nodes nodes;
    for (int i = 0; i < 8; ++i) {
      for (uint32_t& word : nodes.words[i]) word = node[i];
    }
    return nodes;
  }

  GPUSIGN_HD void set(int lane, const Node& node) { set_lane(words, lane, node); }
  [[nodiscard]] GPUSIGN_HD Node get(int lane) const { return lane_of(words, lane); }

  GPUSIGN_HD void increment(int word) {
    for (uint32_t& value : words[word]) ++value;
  }

  GPUSIGN_HD Nodes operator^(const Nodes& other) const {
    Nodes sum;
    for (int i = 0; i < 8; ++i) {
      for (int lane = 0; lane < kWidth; ++lane) {
        sum.words[i][lane] = words[i][lane] ^ other.words[i][lane];
      }
    }
    return sum;
  }

  Sliced<uint32_t, 8, kWidth> words;
};

// The `Sha` of a GPU thread. A `Sha` compresses a block in each of its lanes: as many as it is
// given work for, up to kWidth.
struct OneLane {
  static constexpr int kWidth = 1;

  GPUSIGN_HD explicit OneLane(size_t /*count*/) {}
  GPUSIGN_HD static constexpr int lanes() { return 1; }

  GPUSIGN_HD static Nodes<1> compress(const Nodes<1>& state, const Nodes<1>& first,
                                      const Nodes<1>& second) {
    Node next = state.get(0);
    sha2_compress(next, block_of(first.get(0), second.get(0)));
    return Nodes<1>::all(next);
  }
};

// The hashes of WOTS+ and the trees. `seed_state` is keyed_state(kPrf, SEED), and `address` is an
// ADRS whose keyAndMask is 0.
template <class Sha>
struct Hashes : Sha {
  using Value = Nodes<Sha::kWidth>;

  GPUSIGN_HD explicit Hashes(size_t count) : Sha(count) {}

  // One step of chain (Algorithm 2): F, with the key and the bitmask that PRF gives.
  GPUSIGN_HD Value chain_step(const Value& seed_state, Value address, const Value& x) const {
    const Value key = prf(seed_state, address);
    address.increment(kKeyAndMaskWord);
    const Value masked = x ^ prf(seed_state, address);
    return Sha::compress(begin(kF, key), masked, Value::all(padding_of(96)));
  }

  // RAND_HASH (Algorithm 7).
  GPUSIGN_HD Value rand_hash(const Value& seed_state, Value address, Value left,
                             Value right) const {
    const Value key = prf(seed_state, address);
    GPUSIGN_UNROLL(1)
    for (int side = 0; side < 2; ++side) {
      address.increment(kKeyAndMaskWord);
      const Value masked = left ^ prf(seed_state, address);
      left = right;
      right = masked;
    }
    return pad_128(Sha::compress(begin(kH, key), left, right));
  }

  // PRF_keygen(SK_SEED, SEED ‖ ADRS), the secret at the start of a chain. `secret` is
  // keyed_state(kPrfKeygen, SK_SEED).
  GPUSIGN_HD Value prf_keygen(const Value& secret, const Value& seed, const Value& address) const {
    return pad_128(Sha::compress(secret, seed, address));
  }

 private:
  GPUSIGN_HD Value prf(const Value& keyed, const Value& input) const {
    return Sha::compress(keyed, input, Value::all(padding_of(96)));
  }

  GPUSIGN_HD Value begin(Domain domain, const Value& key) const {
    return Sha::compress(Value::all(sha2_initial_state<uint32_t>()), Value::all(to_byte(domain)),
                         key);
  }

  GPUSIGN_HD Value pad_128(const Value& state) const {
    return Sha::compress(state, Value::all({0x80000000}), Value::all(to_byte(8 * 128)));
  }
};

}  // namespace gpusign::xmss
