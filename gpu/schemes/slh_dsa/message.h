// PRF_msg and H_msg (FIPS 205, section 11), and the indices that H_msg's digest selects. Each is a
// hash of a prefix and M′, then a short finish; the host does the first part of a long message as a
// stream.
#pragma once

#include "gpu/kernel/framing.h"
#include "gpu/schemes/slh_dsa/lanes.h"

namespace gpusign::slh_dsa {

// Up to 64 bytes of a hash's output.
struct Digest {
  GPUSIGN_HD uint8_t* bytes() { return reinterpret_cast<uint8_t*>(words.data()); }
  GPUSIGN_HD const uint8_t* bytes() const { return reinterpret_cast<const uint8_t*>(words.data()); }

  std::array<uint64_t, 8> words;
};

// R and H_msg's digest, which the kernels get in place of a long message.
struct LongMessage {
  Digest randomizer;
  Digest digest;
};

// The bytes that a hash takes before M′.
struct Prefix {
  // Appends `count` bytes. Both `count` and `size` must be multiples of 8.
  GPUSIGN_HD void add(const uint8_t* more, int count) {
    copy_words(reinterpret_cast<uint8_t*>(words.data()) + size, more, count);
    size += count;
  }

  std::array<uint64_t, 24> words{};
  int size = 0;
};

// The SHA-2 sets hash messages with SHA-256 if n is 16, and else with SHA-512.
GPUSIGN_HD int sha2_digest_bytes(Params p) { return p.n == 16 ? 32 : 64; }

// SHA-256 or SHA-512 of `size` bytes. word(i) gives eight of them, with zeros past the end.
template <class Word, class Source>
GPUSIGN_HD Digest sha2_of_words(int size, const Source& word) {
  constexpr int kStep = 2 * sizeof(Word);  // Eight-byte words in a block; bytes in the length.
  const int total = (size + kStep) / (8 * kStep) * kStep + kStep;
  Sha2State<Word> state = sha2_initial_state<Word>();
  for (int first = 0; first < total; first += kStep) {
    Sha2Block<Word> block;
    GPUSIGN_UNROLL(1)
    for (int i = 0; i < kStep; ++i) {
      uint64_t value = word(first + i);
      if (first + i == size / 8) value |= uint64_t{0x80} << size % 8 * 8;
      value = first + i == total - 1 ? 8 * size : big_endian(value);
      if constexpr (sizeof(Word) == 8) {
        block[i] = value;
      } else {
        block[2 * i] = static_cast<uint32_t>(value >> 32);
        block[2 * i + 1] = static_cast<uint32_t>(value);
      }
    }
    state = compressed(state, block);
  }
  Digest digest{};
  GPUSIGN_UNROLL_ON_DEVICE
  for (int i = 0; i < int{sizeof(Word)}; ++i) {
    if constexpr (sizeof(Word) == 8) {
      digest.words[i] = big_endian(state[i]);
    } else {
      digest.words[i] = big_endian(uint64_t{state[2 * i]} << 32 | state[2 * i + 1]);
    }
  }
  return digest;
}

// The set's hash of the prefix, followed by the task's M′ if there is a task.
GPUSIGN_HD_COLD Digest hash_text(Params p, const Prefix& prefix, const Task* task = nullptr) {
  const int prefix_words = (prefix.size + 7) / 8;
  const auto word = [&](int i) -> uint64_t {
    if (i < prefix_words) return prefix.words[i];
    return task != nullptr ? framed_word(*task, i - prefix_words) : 0;
  };
  const int size = prefix.size + (task != nullptr ? framed_size(*task) : 0);
  if (!p.sha2) return {shake256_squeeze<8>(shake256_absorb_words(size, word))};
  return p.n == 16 ? sha2_of_words<uint32_t>(size, word) : sha2_of_words<uint64_t>(size, word);
}

// The key of PRF_msg: SK.prf, or for HMAC a block of it with `pad` XORed into every byte.
GPUSIGN_HD Prefix keyed_prefix(Params p, const uint8_t* secret_key, uint8_t pad) {
  Prefix prefix;
  prefix.add(secret_key + p.sk_prf_at(), p.n);
  if (!p.sha2) return prefix;
  prefix.size = 2 * sha2_digest_bytes(p);
  for (int i = 0; i < prefix.size / 8; ++i) prefix.words[i] ^= pad * (~uint64_t{0} / 255);
  return prefix;
}

// The prefix of PRF_msg: its key, then opt_rand. That is `addrnd`, or PK.seed if `addrnd` is null,
// as for a deterministic signature (Algorithm 19, step 2).
GPUSIGN_HD Prefix prf_msg_prefix(Params p, const uint8_t* secret_key, const Digest* addrnd) {
  Prefix prefix = keyed_prefix(p, secret_key, 0x36);
  prefix.add(addrnd != nullptr ? addrnd->bytes() : secret_key + p.public_key_at(), p.n);
  return prefix;
}

// The end of PRF_msg, which for SHA-2 is HMAC's outer hash. R is the first n bytes.
GPUSIGN_HD Digest finish_prf_msg(Params p, const uint8_t* secret_key, const Digest& inner) {
  if (!p.sha2) return inner;
  Prefix outer = keyed_prefix(p, secret_key, 0x5c);
  outer.add(inner.bytes(), sha2_digest_bytes(p));
  return hash_text(p, outer);
}

// Writes R = PRF_msg(SK.prf, opt_rand, M′) for a short message (Algorithm 19, steps 3 and 4).
GPUSIGN_HD_COLD void write_randomizer(Params p, const Task& task, const uint8_t* secret_key,
                                      const Digest* addrnd) {
  const Digest inner = hash_text(p, prf_msg_prefix(p, secret_key, addrnd), &task);
  copy_words(task.signature, finish_prf_msg(p, secret_key, inner).bytes(), p.n);
  make_public(task.signature, p.n, because::kSignature);
}

// The addrnd of a hedged signature (Algorithm 22, step 4), in the first n bytes.
GPUSIGN_HD Digest draw_addrnd(const StreamCoins& coins) {
  const ChaChaBlock block = coins.block(0, 0);
  Digest addrnd;
  GPUSIGN_UNROLL_ON_DEVICE
  for (int i = 0; i < 8; ++i) addrnd.words[i] = uint64_t{block[2 * i + 1]} << 32 | block[2 * i];
  return addrnd;
}

// The prefix of H_msg: R ‖ PK.seed ‖ PK.root.
GPUSIGN_HD Prefix h_msg_prefix(Params p, const uint8_t* randomizer, const uint8_t* public_key) {
  Prefix prefix;
  prefix.add(randomizer, p.n);
  prefix.add(public_key, 2 * p.n);
  return prefix;
}

// The end of H_msg, which for SHA-2 is MGF1 of R ‖ PK.seed ‖ inner.
GPUSIGN_HD Digest finish_h_msg(Params p, const uint8_t* randomizer, const uint8_t* public_key,
                               const Digest& inner) {
  if (!p.sha2) return inner;
  const int step = sha2_digest_bytes(p);
  Prefix seed;
  seed.add(randomizer, p.n);
  seed.add(public_key, p.n);
  seed.add(inner.bytes(), step);
  seed.size += 4;
  Digest digest;
  for (int at = 0; at < int{sizeof digest}; at += step) {
    seed.words[seed.size / 8] = swap_bytes(static_cast<uint32_t>(at / step));
    copy_words(digest.bytes() + at, hash_text(p, seed).bytes(), step);
  }
  return digest;
}

// The indices that the message digest selects: a FORS key pair, and a leaf in each of its trees.
// Anyone can work them out from the signature, so they are public.
struct DigestIndices {
  // The ADRS of the WOTS+ key pair that signs at `layer` (ht_sign, Algorithm 12). The FORS key pair
  // has that of layer 0.
  GPUSIGN_HD Adrs adrs(Params p, int layer) const {
    if (layer == 0) return {idx_tree, 0, idx_leaf};
    const uint64_t below = idx_tree >> (layer - 1) * p.height;
    return {below >> p.height, static_cast<uint32_t>(layer),
            static_cast<uint32_t>(below) & ((1U << p.height) - 1)};
  }

  uint64_t idx_tree;
  uint32_t idx_leaf;
  std::array<uint32_t, kMaxForsTrees> fors_indices;  // i·2^a + indices[i], for tree i
};

// Computes H_msg under the R that the task's signature begins with, and splits the digest into
// indices (Algorithm 19, steps 5 to 10; Algorithm 20, steps 8 to 13).
GPUSIGN_HD_COLD void hash_to_indices(Params p, const Task& task, const uint8_t* public_key,
                                     DigestIndices& indices) {
  const Digest digest =
      task.digested
          ? load_aligned<LongMessage>(task.message).digest
          : finish_h_msg(p, task.signature, public_key,
                         hash_text(p, h_msg_prefix(p, task.signature, public_key), &task));
  // The `bits` bits before bit `end`, most significant first. Up to 57 may start anywhere.
  const auto bits_before = [&](int end, int bits) {
    uint64_t value = 0;
    for (int i = (end - bits) / 8; 8 * i < end; ++i) value = value << 8 | digest.bytes()[i];
    return value >> (-end & 7) & ~uint64_t{0} >> (64 - bits);
  };
  const auto whole_bytes = [](int bits) { return (bits + 7) & ~7; };
  for (int i = 0; i < p.fors_trees; ++i) {
    indices.fors_indices[i] = i << p.fors_height | static_cast<uint32_t>(bits_before(
                                                       (i + 1) * p.fors_height, p.fors_height));
  }
  const int tree_bits = (p.layers - 1) * p.height;
  const int tree_end = whole_bytes(p.fors_trees * p.fors_height) + whole_bytes(tree_bits);
  indices.idx_tree = bits_before(tree_end, tree_bits);
  indices.idx_leaf = static_cast<uint32_t>(bits_before(tree_end + whole_bytes(p.height), p.height));
}

}  // namespace gpusign::slh_dsa
