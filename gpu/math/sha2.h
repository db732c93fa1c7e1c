// SHA-256 and SHA-512 (FIPS 180-4), one state to a thread. `Word` is uint32_t for the first and
// uint64_t for the second. A word holds its bytes' big-endian value.
#pragma once

#include <span>

#include "gpu/base/portable.h"

namespace gpusign {

template <class Word>
using Sha2State = std::array<Word, 8>;
template <class Word>
using Sha2Block = std::array<Word, 16>;

using Sha256State = Sha2State<uint32_t>;
using Sha256Block = Sha2Block<uint32_t>;
using Sha512State = Sha2State<uint64_t>;
using Sha512Block = Sha2Block<uint64_t>;

// SHA-512's round constants K (section 4.2.3). SHA-256's are the high halves of the first 64.
GPUSIGN_TABLE(sha512_round_constants,
              (std::array<uint64_t, 80>{
                  0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc,
                  0x3956c25bf348b538, 0x59f111f1b605d019, 0x923f82a4af194f9b, 0xab1c5ed5da6d8118,
                  0xd807aa98a3030242, 0x12835b0145706fbe, 0x243185be4ee4b28c, 0x550c7dc3d5ffb4e2,
                  0x72be5d74f27b896f, 0x80deb1fe3b1696b1, 0x9bdc06a725c71235, 0xc19bf174cf692694,
                  0xe49b69c19ef14ad2, 0xefbe4786384f25e3, 0x0fc19dc68b8cd5b5, 0x240ca1cc77ac9c65,
                  0x2de92c6f592b0275, 0x4a7484aa6ea6e483, 0x5cb0a9dcbd41fbd4, 0x76f988da831153b5,
                  0x983e5152ee66dfab, 0xa831c66d2db43210, 0xb00327c898fb213f, 0xbf597fc7beef0ee4,
                  0xc6e00bf33da88fc2, 0xd5a79147930aa725, 0x06ca6351e003826f, 0x142929670a0e6e70,
                  0x27b70a8546d22ffc, 0x2e1b21385c26c926, 0x4d2c6dfc5ac42aed, 0x53380d139d95b3df,
                  0x650a73548baf63de, 0x766a0abb3c77b2a8, 0x81c2c92e47edaee6, 0x92722c851482353b,
                  0xa2bfe8a14cf10364, 0xa81a664bbc423001, 0xc24b8b70d0f89791, 0xc76c51a30654be30,
                  0xd192e819d6ef5218, 0xd69906245565a910, 0xf40e35855771202a, 0x106aa07032bbd1b8,
                  0x19a4c116b8d2d0c8, 0x1e376c085141ab53, 0x2748774cdf8eeb99, 0x34b0bcb5e19b48a8,
                  0x391c0cb3c5c95a63, 0x4ed8aa4ae3418acb, 0x5b9cca4f7763e373, 0x682e6ff3d6b2b8a3,
                  0x748f82ee5defb2fc, 0x78a5636f43172f60, 0x84c87814a1f0ab72, 0x8cc702081a6439ec,
                  0x90befffa23631e28, 0xa4506cebde82bde9, 0xbef9a3f7b2c67915, 0xc67178f2e372532b,
                  0xca273eceea26619c, 0xd186b8c721c0c207, 0xeada7dd6cde0eb1e, 0xf57d4f7fee6ed178,
                  0x06f067aa72176fba, 0x0a637dc5a2c898a6, 0x113f9804bef90dae, 0x1b710b35131c471b,
                  0x28db77f523047d84, 0x32caab7b40c72493, 0x3c9ebe0a15c9bebc, 0x431d67c49c100d4c,
                  0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817}))

template <class Word>
GPUSIGN_HD Word sha2_round_constant(int round) {
  return static_cast<Word>(sha512_round_constants()[round] >> (64 - 8 * sizeof(Word)));
}

// The initial hash value (section 5.3). SHA-256's is the high halves of SHA-512's. SHA-384 and
// SHA-224 are the `truncated` forms, and the second's is the low halves of the first's.
template <class Word>
GPUSIGN_HD constexpr Sha2State<Word> sha2_initial_state(bool truncated = false) {
  constexpr Sha512State kWide = {0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b,
                                 0xa54ff53a5f1d36f1, 0x510e527fade682d1, 0x9b05688c2b3e6c1f,
                                 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179};
  constexpr Sha512State kTruncated = {0xcbbb9d5dc1059ed8, 0x629a292a367cd507, 0x9159015a3070dd17,
                                      0x152fecd8f70e5939, 0x67332667ffc00b31, 0x8eb44a8768581511,
                                      0xdb0c2e0d64f98fa7, 0x47b5481dbefa4fa4};
  Sha2State<Word> state{};
  for (int i = 0; i < 8; ++i) {
    state[i] = static_cast<Word>(truncated ? kTruncated[i] : kWide[i] >> (64 - 8 * sizeof(Word)));
  }
  return state;
}

// How far the four sigma functions rotate right (sections 4.1.2 and 4.1.3). The last count of a
// small sigma is a shift.
template <class Word>
struct Sha2Shape;

template <>
struct Sha2Shape<uint32_t> {
  static constexpr int kRounds = 64;
  static constexpr std::array<int, 3> kBig0 = {2, 13, 22}, kBig1 = {6, 11, 25};
  static constexpr std::array<int, 3> kSmall0 = {7, 18, 3}, kSmall1 = {17, 19, 10};
};

template <>
struct Sha2Shape<uint64_t> {
  static constexpr int kRounds = 80;
  static constexpr std::array<int, 3> kBig0 = {28, 34, 39}, kBig1 = {14, 18, 41};
  static constexpr std::array<int, 3> kSmall0 = {1, 8, 7}, kSmall1 = {19, 61, 6};
};

template <int kFirst, int kSecond, int kThird, bool kShiftsLast, class Word>
GPUSIGN_HD Word sha2_sigma(Word x) {
  constexpr int kBits = 8 * sizeof(Word);
  return rotate_left(x, kBits - kFirst) ^ rotate_left(x, kBits - kSecond) ^
         (kShiftsLast ? x >> kThird : rotate_left(x, kBits - kThird));
}

// sha2_add is a + b. SHA-256 saturates a GPU's logic unit and leaves its multiplier idle. So its
// sums go there, as products with a 1 that the compiler cannot see.
#ifdef __CUDACC__
[[maybe_unused]] static __constant__ uint32_t unseen_one = 1;
#endif

template <class Word>
GPUSIGN_HD Word sha2_add(Word a, Word b) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Word) == 4) {
    asm("mad.lo.u32 %0, %1, %2, %0;" : "+r"(b) : "r"(a), "r"(unseen_one));
    a = 0;
  }
#endif
  return a + b;
}

// The compression function, sections 6.2.2 and 6.4.2. On the device SHA-256 is inlined as about
// 24 KB of straight code, in which constant words of the block cost nothing. A kernel should reach
// it from few places, or it will outgrow the instruction cache.
template <class Word>
GPUSIGN_HD_LARGE void sha2_compress(Sha2State<Word>& state, Sha2Block<Word> w) {
  using S = Sha2Shape<Word>;
  Sha2State<Word> v = state;
#ifdef __CUDA_ARCH__
  GPUSIGN_UNROLL((sizeof(Word) == 4 ? 4 : 1))
#else
  GPUSIGN_UNROLL(1)
#endif
  for (int first = 0; first < S::kRounds; first += 16) {
    if (first > 0) {
      GPUSIGN_UNROLL(16)
      for (int i = 0; i < 16; ++i) {
        const Word s0 =
            sha2_sigma<S::kSmall0[0], S::kSmall0[1], S::kSmall0[2], true>(w[(i + 1) % 16]);
        const Word s1 =
            sha2_sigma<S::kSmall1[0], S::kSmall1[1], S::kSmall1[2], true>(w[(i + 14) % 16]);
        // The first time, plain sums let a block's constant words fold.
        w[i] = first == 16 ? w[i] + w[(i + 9) % 16] + s0 + s1
                           : sha2_add(s1, sha2_add(s0, sha2_add(w[(i + 9) % 16], w[i])));
      }
    }
    GPUSIGN_UNROLL(16)
    for (int i = 0; i < 16; ++i) {
      const auto [a, b, c, d, e, f, g, h] = v;
      const Word s1 = sha2_sigma<S::kBig1[0], S::kBig1[1], S::kBig1[2], false>(e);
      const Word s0 = sha2_sigma<S::kBig0[0], S::kBig0[1], S::kBig0[2], false>(a);
      const Word given = sha2_add(h, sha2_round_constant<Word>(first + i) + w[i]);
      const Word t1 = sha2_add(s1, sha2_add((e & f) ^ (~e & g), given));
      const Word t2 = sha2_add(s0, (a & b) | (c & (a | b)));
      v = {sha2_add(t2, t1), a, b, c, sha2_add(d, t1), e, f, g};
    }
  }
  GPUSIGN_UNROLL(8)
  for (int i = 0; i < 8; ++i) state[i] += v[i];
}

// Incremental SHA-2 for the host. It wipes itself.
template <class Word>
class Sha2 {
 public:
  static constexpr size_t kBlockBytes = sizeof(Sha2Block<Word>);
  static constexpr size_t kDigestBytes = sizeof(Sha2State<Word>);

  explicit Sha2(bool truncated = false) : state_(sha2_initial_state<Word>(truncated)) {}
  Sha2(const Sha2&) = delete;
  Sha2& operator=(const Sha2&) = delete;
  ~Sha2();

  void absorb(std::span<const uint8_t> bytes);

  // Either of these ends the hash: as words, or as the digest's first out.size() bytes.
  [[nodiscard]] Sha2State<Word> finish();
  void finish(std::span<uint8_t> out);

 private:
  Sha2State<Word> state_;
  std::array<uint8_t, kBlockBytes> pending_{};
  uint64_t size_ = 0;
};

using Sha256 = Sha2<uint32_t>;
using Sha512 = Sha2<uint64_t>;

}  // namespace gpusign
