// Decompress (Falcon, Algorithm 18) in two passes, with no branch for the processor to guess wrong.
// One finds where each coefficient's *code* ends, and the other checks and converts them in lanes.
// It accepts just what decode_signature accepts.
#pragma once

#include <algorithm>
#include <bit>
#include <iterator>

#include "gpu/math/vector/lanes.h"
#include "gpu/schemes/falcon/signature_codec.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::falcon::inline HWY_NAMESPACE {

// A code is a byte, a run of zeros and a one. Counting stops at this many zeros, which is too many.
inline constexpr int kTooManyZeros = (kMaxSignatureCoefficient >> 7) + 1;
inline constexpr int kMostCodeBits = 9 + kTooManyZeros;

// Writes `degree` codes, each as 256·zeros + byte, and returns how many bits they took. It reads at
// most 16 bytes beyond those.
HWY_INLINE int split_codes(const uint8_t* bytes, int degree, int16_t* codes) {
  static_assert(2 * kMostCodeBits <= 56);
  const uint8_t* next = bytes;
  uint64_t window = 0;
  int held = 0;  // the bits at the top of the window that come from before `next`
  for (int i = 0; i < degree; i += 2) {
    uint64_t word = 0;
    std::memcpy(&word, next, sizeof word);
    window |= swap_bytes(word) >> held;
    next += 7 - (held >> 3);
    held |= 56;
    GPUSIGN_UNROLL(2)
    for (int k = 0; k < 2; ++k) {
      const int zeros = std::countl_zero(window << 8 | uint64_t{1} << (63 - kTooManyZeros));
      codes[i + k] = static_cast<int16_t>(zeros << 8 | window >> 56);
      window = window << 9 << zeros;
      held -= 9 + zeros;
    }
  }
  return static_cast<int>(8 * (next - bytes)) - held;
}

// Turns codes into coefficients, in place. False if one is too large, or is minus zero.
HWY_INLINE bool convert_codes(int degree, int16_t* values) {
  constexpr hn::ScalableTag<int16_t> kShorts;
  auto bad = hn::FirstN(kShorts, 0);
  for (int i = 0; i < degree; i += kLanesOf<int16_t>) {
    const auto code = load(values + i);
    const auto magnitude =
        hn::ShiftLeft<7>(hn::ShiftRight<8>(code)) | (code & splat<int16_t>(0x7f));
    const auto negative = hn::BroadcastSignBit(hn::ShiftLeft<8>(code));
    bad = hn::Or(bad, magnitude > splat<int16_t>(kMaxSignatureCoefficient));
    bad = hn::Or(bad, code == splat<int16_t>(0x80));
    store((magnitude ^ negative) - negative, values + i);
  }
  return hn::AllFalse(kShorts, bad);
}

// Reads s2 from the compressed or the padded form, with the checks of header and padding.
// size > kSignatureHeadBytes.
template <class P>
bool decompress(const uint8_t* signature, int size, int16_t* s2) {
  // The codes, then zeros as far as any reading can go. A cut signature thus has too many zeros.
  std::array<uint8_t, P::kDegree * kMostCodeBits / 8 + 16> body{};
  const int body_size = size - kSignatureHeadBytes;
  if (signature[0] != P::kSignatureHeader || body_size > std::ssize(body)) return false;
  std::copy_n(signature + kSignatureHeadBytes, body_size, body.begin());

  const int bits = split_codes(body.data(), P::kDegree, s2);
  if (!convert_codes(P::kDegree, s2)) return false;
  int padding = body[bits / 8] & 0xff >> bits % 8;
  for (int i = bits / 8 + 1; i < body_size; ++i) padding |= body[i];
  return padding == 0 && ((bits + 7) / 8 == body_size || size == P::kPaddedBytes);
}

}  // namespace gpusign::falcon::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
