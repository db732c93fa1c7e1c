// The tweakable hashes of the SHA-2 sets (FIPS 205, section 11.2).
//
// Both families' hashers have this interface. `word2` and `word3` are the last two words of ADRS:
// the chain and hash addresses, or the tree height and index.
//   set_seed_and_adrs(lane, seed, adrs)  gives a lane its PK.seed and the rest of its ADRS
//   f(type, word2, word3, x)             F, and PRF if x is SK.seed
//   h(type, word2, word3, left, right)   H
//   t(type, count, next)                 T over next(0), next(1) …, each called once and in order
#pragma once

#include <type_traits>

#include "gpu/schemes/slh_dsa/lanes.h"

namespace gpusign::slh_dsa {

template <int kNodeBytes, int kLanes>
class Sha2Hasher : public Cores<kLanes> {
 public:
  static constexpr int kN = kNodeBytes;
  static constexpr int kWidth = kLanes;
  using Node = Nodes<uint32_t, kN, kWidth>;
  using Number = Numbers<kWidth>;

  GPUSIGN_HD explicit Sha2Hasher(const Cores<kWidth>& cores) : Cores<kWidth>(cores) {}

  GPUSIGN_HD void set_seed_and_adrs(int lane, const PkSeed& seed, const Adrs& adrs) {
    set_lane(f_start_, lane, seed.sha256);
    if constexpr (kN > 16) set_lane(h_start_, lane, seed.sha512);
    adrs_[0][lane] = adrs.layer << 24 | static_cast<uint32_t>(adrs.tree >> 40);
    adrs_[1][lane] = static_cast<uint32_t>(adrs.tree >> 8);
    adrs_[2][lane] = static_cast<uint32_t>(adrs.tree << 24);
    adrs_[3][lane] = adrs.key_pair << 16;  // It is below 2^9.
  }

  GPUSIGN_HD_LARGE Node f(AddressType type, const Number& word2, const Number& word3,
                          const Node& x) const {
    Text<16> text;
    begin(text, type, word2, word3);
    append(text, kAddressWords, x);
    return finish_block<Heat::kHot>(f_start_, text, kAddressWords + Node::kWords);
  }

  GPUSIGN_HD_LARGE Node h(AddressType type, const Number& word2, const Number& word3,
                          const Node& left, const Node& right) const {
    Text<kBlockWords> text;
    begin(text, type, word2, word3);
    append(text, kAddressWords, left);
    append(text, kAddressWords + Node::kWords, right);
    return finish_block<Heat::kCold>(h_start(), text, kAddressWords + 2 * Node::kWords);
  }

  template <class Next>
  GPUSIGN_HD Node t(AddressType type, int count, const Next& next) const {
    State<HWord> state = h_start();
    Text<kBlockWords + Node::kWords> text{};
    begin(text, type, {}, {});
    int filled = kAddressWords;
    GPUSIGN_UNROLL(1)
    for (int i = 0; i < count; ++i) {
      append(text, filled, next(i));
      filled += Node::kWords;
      if (filled < kBlockWords) continue;
      compress_text<Heat::kCold>(state, text, state);
      filled -= kBlockWords;
      GPUSIGN_UNROLL(8)
      for (int j = 0; j < Node::kWords; ++j) text[j] = text[kBlockWords + j];
    }
    pad(text, filled, kBlockWords);
    if (filled >= kBlockWords - kBlockWords / 8) {  // No room for the length.
      compress_text<Heat::kCold>(state, text, state);
      text = {};
    }
    return finish<Heat::kCold>(state, text, kAddressWords + count * Node::kWords);
  }

 private:
  using HWord = std::conditional_t<kN == 16, uint32_t, uint64_t>;  // H and T use SHA-512 above 16.
  template <class Word>
  using State = Sliced<Word, 8, kWidth>;

  // A hash's input in 32-bit words. The compressed ADRS has 22 bytes, so whole words are always
  // followed by a half.
  template <int kWords>
  using Text = Sliced<uint32_t, kWords, kWidth>;
  static constexpr int kAddressWords = 5;
  static constexpr int kBlockWords = 4 * sizeof(HWord);

  GPUSIGN_HD const State<HWord>& h_start() const {
    if constexpr (kN == 16) {
      return f_start_;
    } else {
      return h_start_;
    }
  }

  // Writes the compressed ADRS. `word2` is a chain address or a tree height, and so below 2^16.
  template <class Words>
  GPUSIGN_HD void begin(Words& text, AddressType type, const Number& word2,
                        const Number& word3) const {
    for (int l = 0; l < kWidth; ++l) {
      text[0][l] = adrs_[0][l];
      text[1][l] = adrs_[1][l];
      text[2][l] = adrs_[2][l] | type << 16;
      text[3][l] = type == kTree ? 0 : adrs_[3][l];
      text[4][l] = word2[l] << 16 | word3[l] >> 16;
      text[5][l] = word3[l] << 16;
    }
  }

  template <class Words>
  GPUSIGN_HD static void append(Words& text, int filled, const Node& node) {
    for (int l = 0; l < kWidth; ++l) text[filled][l] |= node.words[0][l] >> 16;
    GPUSIGN_UNROLL(8)
    for (int i = 1; i <= Node::kWords; ++i) {
      for (int l = 0; l < kWidth; ++l) {
        text[filled + i][l] =
            node.words[i - 1][l] << 16 | (i < Node::kWords ? node.words[i][l] >> 16 : 0);
      }
    }
  }

  template <class Words>
  GPUSIGN_HD static void pad(Words& text, int filled, int block_words) {
    for (int l = 0; l < kWidth; ++l) text[filled][l] |= 0x8000;
    GPUSIGN_UNROLL_ON_DEVICE
    for (int i = filled + 1; i < block_words; ++i) text[i] = {};
  }

  template <Heat kHeat, class Start, class Words>
  GPUSIGN_HD void compress_text(const Start& from, const Words& text, Start& to) const {
    if constexpr (std::is_same_v<Start, State<uint64_t>>) {
      Sliced<uint64_t, 16, kWidth> block;
      GPUSIGN_UNROLL_ON_DEVICE
      for (int i = 0; i < 16; ++i) {
        for (int l = 0; l < kWidth; ++l) {
          block[i][l] = uint64_t{text[2 * i][l]} << 32 | text[2 * i + 1][l];
        }
      }
      this->template compress<kHeat, uint64_t>(from, block, to);
    } else if constexpr (std::is_same_v<Words, Text<16>>) {
      this->template compress<kHeat, uint32_t>(from, text, to);
    } else {
      Text<16> block;
      GPUSIGN_UNROLL_ON_DEVICE
      for (int i = 0; i < 16; ++i) block[i] = text[i];
      this->template compress<kHeat, uint32_t>(from, block, to);
    }
  }

  // Adds the length to the padded last block, compresses it, and truncates to n bytes. The input
  // after PK.seed's block is `words` words and a half.
  template <Heat kHeat, class Start, class Words>
  GPUSIGN_HD Node finish(const Start& from, Words& text, int words) const {
    constexpr bool kWide = std::is_same_v<Start, State<uint64_t>>;
    constexpr int kSize = kWide ? 32 : 16;
    text[kSize - 1] = in_every_lane<kWidth>(32 * (kSize + words) + 16);
    Start state;
    compress_text<kHeat>(from, text, state);
    Node node;
    GPUSIGN_UNROLL(8)
    for (int i = 0; i < Node::kWords; ++i) {
      for (int l = 0; l < kWidth; ++l) {
        node.words[i][l] =
            static_cast<uint32_t>(kWide ? state[i / 2][l] >> (i % 2 == 0 ? 32 : 0) : state[i][l]);
      }
    }
    return node;
  }

  template <Heat kHeat, class Start, class Words>
  GPUSIGN_HD Node finish_block(const Start& from, Words& text, int filled) const {
    pad(text, filled, static_cast<int>(text.size()));
    return finish<kHeat>(from, text, filled);
  }

  State<uint32_t> f_start_{};
  State<uint64_t> h_start_{};
  Text<4> adrs_{};
};

}  // namespace gpusign::slh_dsa
