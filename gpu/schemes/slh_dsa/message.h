// PRF_msg and H_msg (FIPS 205, section 11), and the way through the key that H_msg chooses. Each
// is a hash of a prefix and M′, then a short finish; the host does the first part of a long message
// as a stream.
#pragma once

#include "gpu/schemes/framing.h"
#include "gpu/schemes/slh_dsa/lanes.h"

namespace gpusign::slh_dsa {

// Up to 64 bytes of a hash's output.
struct Digest {
  GPUSIGN_HD uint8_t* bytes() { return reinterpret_cast<uint8_t*>(words.data()); }
  GPUSIGN_HD const uint8_t* bytes() const { return reinterpret_cast<const uint8_t*>(words.data()); }

  std::array<uint64_t, 8> words;
};

// What travels in place of a long message.
struct LongMessage {
  Digest randomizer;
  Digest digest;
};

struct Prefix {
  // So far whole words, and `count` is a multiple of 8.
  GPUSIGN_HD void add(const uint8_t* more, int count) {
    copy_words(reinterpret_cast<uint8_t*>(words.data()) + size, more, count);
    size += count;
  }

  std::array<uint64_t, 24> words{};
  int size = 0;
};

// The SHA-2 sets hash messages with SHA-256 if n is 16, and else with SHA-512.
GPUSIGN_HD int sha2_digest_bytes(Params p) { return p.n == 16 ? 32 : 64; }

// word(i) gives eight of the `size` bytes, with zeros past the end.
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

// SK.prf; for HMAC as a block, with `pad` added to every byte.
GPUSIGN_HD Prefix keyed_prefix(Params p, const uint8_t* secret_key, uint8_t pad) {
  Prefix prefix;
  prefix.add(secret_key + p.prf_key_at(), p.n);
  if (!p.sha2) return prefix;
  prefix.size = 2 * sha2_digest_bytes(p);
  for (int i = 0; i < prefix.size / 8; ++i) prefix.words[i] ^= pad * (~uint64_t{0} / 255);
  return prefix;
}

// `fresh` is null for a deterministic signature, which has PK.seed in its place (Algorithm 19).
GPUSIGN_HD Prefix randomizer_prefix(Params p, const uint8_t* secret_key, const Digest* fresh) {
  Prefix prefix = keyed_prefix(p, secret_key, 0x36);
  prefix.add(fresh != nullptr ? fresh->bytes() : secret_key + p.public_key_at(), p.n);
  return prefix;
}

// R is its first n bytes.
GPUSIGN_HD Digest finish_randomizer(Params p, const uint8_t* secret_key, const Digest& inner) {
  if (!p.sha2) return inner;
  Prefix outer = keyed_prefix(p, secret_key, 0x5c);
  outer.add(inner.bytes(), sha2_digest_bytes(p));
  return hash_text(p, outer);
}

// Begins the signature of a short message.
GPUSIGN_HD_COLD void write_randomizer(Params p, const Task& task, const uint8_t* secret_key,
                                      const Digest* fresh) {
  const Digest inner = hash_text(p, randomizer_prefix(p, secret_key, fresh), &task);
  copy_words(task.signature, finish_randomizer(p, secret_key, inner).bytes(), p.n);
  make_public(task.signature, p.n, because::kSignature);
}

GPUSIGN_HD Digest draw_fresh(const StreamCoins& coins) {
  const ChaChaBlock block = coins.block(0, 0);
  Digest fresh;
  GPUSIGN_UNROLL_ON_DEVICE
  for (int i = 0; i < 8; ++i) fresh.words[i] = uint64_t{block[2 * i + 1]} << 32 | block[2 * i];
  return fresh;
}

GPUSIGN_HD Prefix digest_prefix(Params p, const uint8_t* randomizer, const uint8_t* public_key) {
  Prefix prefix;
  prefix.add(randomizer, p.n);
  prefix.add(public_key, 2 * p.n);
  return prefix;
}

// The SHA-2 sets end with MGF1 of R ‖ PK.seed ‖ inner.
GPUSIGN_HD Digest finish_digest(Params p, const uint8_t* randomizer, const uint8_t* public_key,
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
    seed.words[seed.size / 8] = swap_bytes(at / step);
    copy_words(digest.bytes() + at, hash_text(p, seed).bytes(), step);
  }
  return digest;
}

// The leaves that a signature opens. Anyone can work them out from it, so they are public.
struct Route {
  // The one-time key that signs at `layer`. FORS has the place of layer 0.
  GPUSIGN_HD Place place(Params p, int layer) const {
    if (layer == 0) return {tree, 0, leaf};
    const uint64_t below = tree >> (layer - 1) * p.height;
    return {below >> p.height, static_cast<uint32_t>(layer),
            static_cast<uint32_t>(below) & ((1U << p.height) - 1)};
  }

  uint64_t tree;
  uint32_t leaf;
  std::array<uint32_t, kMaxForsTrees> fors_leaves;  // Counted across all the trees.
};

// Algorithm 20, steps 8 to 14, from the R that the task's signature begins with.
GPUSIGN_HD_COLD void find_route(Params p, const Task& task, const uint8_t* public_key,
                                Route& route) {
  const Digest digest =
      task.digested
          ? load_aligned<LongMessage>(task.message).digest
          : finish_digest(p, task.signature, public_key,
                          hash_text(p, digest_prefix(p, task.signature, public_key), &task));
  // The `bits` bits before bit `end`, most significant first. Up to 57 may start anywhere.
  const auto bits_before = [&](int end, int bits) {
    uint64_t value = 0;
    for (int i = (end - bits) / 8; 8 * i < end; ++i) value = value << 8 | digest.bytes()[i];
    return value >> (-end & 7) & ~uint64_t{0} >> (64 - bits);
  };
  const auto whole_bytes = [](int bits) { return (bits + 7) & ~7; };
  for (int i = 0; i < p.fors_trees; ++i) {
    route.fors_leaves[i] = i << p.fors_height | static_cast<uint32_t>(bits_before(
                                                    (i + 1) * p.fors_height, p.fors_height));
  }
  const int tree_bits = (p.layers - 1) * p.height;
  const int tree_end = whole_bytes(p.fors_trees * p.fors_height) + whole_bytes(tree_bits);
  route.tree = bits_before(tree_end, tree_bits);
  route.leaf = static_cast<uint32_t>(bits_before(tree_end + whole_bytes(p.height), p.height));
}

}  // namespace gpusign::slh_dsa
