// The hashes that bind key, message and commitment, one lane to each.
#pragma once

#include <algorithm>

#include "gpu/math/vector/keccak.h"
#include "gpu/math/vector/transpose.h"
#include "gpu/schemes/ml_dsa/hashes.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::ml_dsa::inline HWY_NAMESPACE {

template <class T>
using PerLane = std::array<T, kSponges>;

// What sets ML-DSA and Dilithium apart within a shape. The length of c̃ comes with each task.
struct Variant {
  bool standard;
  int tr_bytes;
};

// get(lane) for the first `count` lanes. The idle ones repeat the last, so that all are valid.
template <class Get>
HWY_INLINE auto per_lane(int count, const Get& get) {
  PerLane<decltype(get(0))> values;
  for (int lane = 0; lane < kSponges; ++lane) values[lane] = get(std::min(lane, count - 1));
  return values;
}

inline PerLane<const void*> in_every_lane(const void* input) {
  PerLane<const void*> inputs;
  inputs.fill(input);
  return inputs;
}

// Adds `words` words to each lane's state, from word `first` of its input.
HWY_INLINE void add_block(Sponges& sponges, const PerLane<const void*>& inputs, int first,
                          int words) {
  const auto at = [&](int lane, int i) {
    return static_cast<const uint8_t*>(inputs[lane]) + ptrdiff_t{8} * (first + i);
  };
  int i = 0;
  for (; i + kSponges <= words; i += kSponges) {
    PerLane<Vec<uint64_t>> square;
    unrolled<kSponges>([&](auto lane)
                           HWY_ATTR { square[lane] = as_lanes_of<uint64_t>(load(at(lane, i))); });
    transpose(square);
    unrolled<kSponges>([&](auto k) HWY_ATTR {
      store(load(sponges.words[i + k].data()) ^ square[k], sponges.words[i + k].data());
    });
  }
  GPUSIGN_UNROLL(1)
  for (; i < words; ++i) {
    for (int lane = 0; lane < kSponges; ++lane) {
      sponges.words[i][lane] ^= load_aligned<uint64_t>(at(lane, i));
    }
  }
}

// Starts SHAKE on inputs of one length in words. `tails` follow them, and hold the suffix.
HWY_NOINLINE HWY_FLATTEN inline void absorb_words(
    Sponges& sponges, const PerLane<const void*>& inputs, int words, int rate = kShake256Words,
    const PerLane<uint64_t>& tails = per_lane(1, [](int /*lane*/) { return kShakeSuffix; })) {
  unrolled<25>([&](auto i) HWY_ATTR { store(splat<uint64_t>(0), sponges.words[i].data()); });
  for (int first = 0;; first += rate) {
    add_block(sponges, inputs, first, std::min(rate, words - first));
    if (words - first < rate) break;
    sponges.permute();
  }
  uint64_t* tail = sponges.words[words % rate].data();
  store(load(tail) ^ load(tails.data()), tail);
  uint64_t* last = sponges.words[rate - 1].data();
  store(load(last) ^ splat(kKeccakLastBit), last);
}

// Writes each lane's first `words` words of output. Idle lanes must repeat the input of the lane
// whose output they share.
HWY_NOINLINE HWY_FLATTEN inline void squeeze_words(Sponges& sponges, const PerLane<void*>& outputs,
                                                   int words, int rate = kShake256Words) {
  for (int first = 0; first < words; first += rate) {
    const auto at = [&](int lane, int i) {
      return static_cast<uint8_t*>(outputs[lane]) + ptrdiff_t{8} * (first + i);
    };
    sponges.permute();
    const int count = std::min(rate, words - first);
    int i = 0;
    for (; i + kSponges <= count; i += kSponges) {
      PerLane<Vec<uint64_t>> square;
      unrolled<kSponges>([&](auto k) HWY_ATTR { square[k] = load(sponges.words[i + k].data()); });
      transpose(square);
      unrolled<kSponges>([&](auto lane)
                             HWY_ATTR { store(as_lanes_of<uint8_t>(square[lane]), at(lane, i)); });
    }
    GPUSIGN_UNROLL(1)
    for (; i < count; ++i) {
      for (int lane = 0; lane < kSponges; ++lane) {
        store_aligned(at(lane, i), sponges.words[i][lane]);
      }
    }
  }
}

// 64 bytes of H, for inputs of one length in words.
HWY_NOINLINE inline void hash_words(Sponges& sponges, const PerLane<const void*>& inputs, int words,
                                    PerLane<Hash>& hashes) {
  absorb_words(sponges, inputs, words);
  squeeze_words(sponges, per_lane(kSponges, [&](int lane) -> void* { return &hashes[lane]; }), 8);
}

// H(pk) for the first `count` lanes. A lone key gets a narrow sponge, which is quicker.
template <class S>
PerLane<Hash> hash_public_keys(int count, const PerLane<const void*>& keys) {
  PerLane<Hash> hashes;
  if (count == 1) {
    Shake256 sponge;
    sponge.absorb({static_cast<const uint8_t*>(keys[0]), S::kPublicKeyBytes});
    hashes[0] = shake256_squeeze<8>(sponge.padded_state());
  } else {
    Sponges sponges;
    hash_words(sponges, keys, S::kPublicKeyBytes / 8, hashes);
  }
  return hashes;
}

// μ for each task, as message_representative makes it.
HWY_NOINLINE inline void hash_messages(Variant variant, std::span<const Task> tasks,
                                       const PerLane<const Hash*>& tr, PerLane<Hash>& mu) {
  PerLane<gpusign::Parts> inputs{};
  PerLane<std::array<uint8_t, 2>> headers;
  const size_t count = std::min<size_t>(tasks.size(), kSponges);
  for (size_t lane = 0; lane < count; ++lane) {
    const Task& task = tasks[lane];
    if (task.digested) continue;
    headers[lane] = {static_cast<uint8_t>(task.prehashed), task.context_size};
    inputs[lane] = {std::span(reinterpret_cast<const uint8_t*>(tr[lane]), variant.tr_bytes),
                    std::span(headers[lane].data(), variant.standard ? 2 : 0),
                    std::span(task.context, task.context_size),
                    std::span(task.message, task.message_size)};
  }
  Sponges sponges;
  sponges.absorb(inputs, kShake256Words);
  squeeze_words(sponges, per_lane(kSponges, [&](int lane) -> void* { return &mu[lane]; }), 8);
  for (size_t lane = 0; lane < count; ++lane) {
    if (tasks[lane].digested) mu[lane] = load_aligned<Hash>(tasks[lane].message);
  }
}

// μ ‖ w1Encode(w1), the input of the commitment hash c̃.
template <class S>
struct Transcript {
  static constexpr int kWords = (sizeof(Hash) + S::kW1Bytes) / 8;

  uint8_t* row(int r) { return &w1[packed_bytes(S::kW1Bits, r)]; }

  Hash mu;
  std::array<uint8_t, S::kW1Bytes> w1;
};

}  // namespace gpusign::ml_dsa::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
