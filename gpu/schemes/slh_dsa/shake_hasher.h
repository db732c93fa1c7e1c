// The tweakable hashes of the SHAKE sets (FIPS 205, section 11.1), with Sha2Hasher's interface.
#pragma once

#include "gpu/schemes/slh_dsa/lanes.h"

namespace gpusign::slh_dsa {

template <int kNodeBytes, int kLanes>
class ShakeHasher : public Cores<kLanes> {
 public:
  static constexpr int kN = kNodeBytes;
  static constexpr int kWidth = kLanes;
  using Node = Nodes<uint64_t, kN, kWidth>;
  using Number = Numbers<kWidth>;

  GPUSIGN_HD explicit ShakeHasher(const Cores<kWidth>& cores) : Cores<kWidth>(cores) {}

  GPUSIGN_HD void set_seed_and_adrs(int lane, const PkSeed& seed, const Adrs& adrs) {
    GPUSIGN_UNROLL(4)
    for (int i = 0; i < kWords; ++i) start_[i][lane] = seed.words[i];
    start_[kWords][lane] = swap_bytes(adrs.layer);
    start_[kWords + 1][lane] = big_endian(adrs.tree);
    start_[kWords + 2][lane] = big_endian(adrs.key_pair);
  }

  GPUSIGN_HD_LARGE Node f(AddressType type, const Number& word2, const Number& word3,
                          const Node& x) const {
    State state;
    begin(state, type, word2, word3);
    GPUSIGN_UNROLL(4)
    for (int i = 0; i < kWords; ++i) state[kHeadWords + i] = x.words[i];
    return finish<Heat::kHot>(state, kHeadWords + kWords);
  }

  GPUSIGN_HD_LARGE Node h(AddressType type, const Number& word2, const Number& word3,
                          const Node& left, const Node& right) const {
    static_assert(kHeadWords + 2 * kWords < kShake256Words);
    State state;
    begin(state, type, word2, word3);
    GPUSIGN_UNROLL(4)
    for (int i = 0; i < kWords; ++i) {
      state[kHeadWords + i] = left.words[i];
      state[kHeadWords + kWords + i] = right.words[i];
    }
    return finish<Heat::kHot>(state, kHeadWords + 2 * kWords);
  }

  template <class Next>
  GPUSIGN_HD Node t(AddressType type, int count, const Next& next) const {
    State state;
    begin(state, type, {}, {});
    int filled = kHeadWords;
    GPUSIGN_UNROLL(1)
    for (int i = 0; i < count; ++i) {
      const Node node = next(i);
      GPUSIGN_UNROLL(1)
      for (const auto& word : node.words) {
        for (int l = 0; l < kWidth; ++l) state[filled][l] ^= word[l];
        if (++filled < kShake256Words) continue;
        this->template permute<Heat::kCold>(state);
        filled = 0;
      }
    }
    return finish<Heat::kCold>(state, filled);
  }

 private:
  using State = Sliced<uint64_t, 25, kWidth>;
  static constexpr int kWords = Node::kWords;
  static constexpr int kHeadWords = kWords + 4;  // PK.seed and ADRS

  // Starts the state with PK.seed ‖ ADRS. `word2` is a chain address or a tree height, so one byte.
  GPUSIGN_HD void begin(State& state, AddressType type, const Number& word2,
                        const Number& word3) const {
    GPUSIGN_UNROLL(6)
    for (int i = 0; i < kWords + 2; ++i) state[i] = start_[i];
    for (int l = 0; l < kWidth; ++l) {
      state[kWords + 2][l] = (type == kTree ? 0 : start_[kWords + 2][l]) | type << 24;
      state[kWords + 3][l] = big_endian(word3[l]) | word2[l] << 24;
    }
    GPUSIGN_UNROLL_ON_DEVICE
    for (int i = kHeadWords; i < 25; ++i) state[i] = {};
  }

  template <Heat kHeat>
  GPUSIGN_HD Node finish(State& state, int filled) const {
    for (uint64_t& word : state[filled]) word ^= kShakeSuffix;
    for (uint64_t& word : state[kShake256Words - 1]) word ^= kKeccakLastBit;
    this->template permute<kHeat>(state);
    Node node;
    GPUSIGN_UNROLL(4)
    for (int i = 0; i < kWords; ++i) node.words[i] = state[i];
    return node;
  }

  Sliced<uint64_t, kWords + 3, kWidth> start_{};
};

}  // namespace gpusign::slh_dsa
