#include "gpu/math/sha2.h"

#include <algorithm>

#include "gpu/math/sha256_instructions.h"

namespace gpusign {
namespace {

template <class Word>
void compress_blocks(Sha2State<Word>& state, std::span<const uint8_t> blocks) {
  if constexpr (sizeof(Word) == 4) {
    if (sha256_instructions() != nullptr && instruction_set_in_use() != InstructionSet::kScalar) {
      return sha256_instructions()->compress_blocks(state, blocks);
    }
  }
  Sha2Block<Word> block{};
  for (size_t at = 0; at < blocks.size();) {
    for (Word& word : block) {
      word = swap_bytes(load_aligned<Word>(&blocks[at]));
      at += sizeof word;
    }
    sha2_compress(state, block);
  }
  explicit_bzero(block.data(), sizeof block);
}

}  // namespace

template <class Word>
Sha2<Word>::~Sha2() {
  explicit_bzero(state_.data(), sizeof state_);
  explicit_bzero(pending_.data(), sizeof pending_);
}

template <class Word>
void Sha2<Word>::absorb(std::span<const uint8_t> bytes) {
  while (!bytes.empty()) {
    const size_t held = size_ % kBlockBytes;
    size_t taken = bytes.size() - bytes.size() % kBlockBytes;
    if (held == 0 && taken > 0) {
      compress_blocks(state_, bytes.first(taken));
    } else {
      taken = std::min(bytes.size(), kBlockBytes - held);
      std::copy_n(bytes.begin(), taken, pending_.begin() + held);
      if (held + taken == kBlockBytes) compress_blocks(state_, pending_);
    }
    size_ += taken;
    bytes = bytes.subspan(taken);
  }
}

template <class Word>
Sha2State<Word> Sha2<Word>::finish() {
  // Section 5.1: a one bit, zeros, and the length in bits as two words that end a block.
  std::array<uint8_t, 2 * kBlockBytes> padding{0x80};
  const size_t count = 2 * sizeof(Word) + kBlockBytes - (size_ + 2 * sizeof(Word)) % kBlockBytes;
  for (size_t i = 0; i < 8; ++i) padding[count - 1 - i] = static_cast<uint8_t>(8 * size_ >> 8 * i);
  absorb(std::span(padding).first(count));
  return state_;
}

template <class Word>
void Sha2<Word>::finish(std::span<uint8_t> out) {
  static_cast<void>(finish());
  for (size_t i = 0; i < out.size(); ++i) {
    out[i] = static_cast<uint8_t>(state_.at(i / sizeof(Word)) >> 8 * (~i % sizeof(Word)));
  }
}

template class Sha2<uint32_t>;
template class Sha2<uint64_t>;

}  // namespace gpusign
