// Falcon's signature encoding (section 3.11.3), one thread to a signature:
//   header ‖ salt ‖ for each coefficient x of s2: sign, low 7 bits, |x|/128 zeros, a one
#pragma once

#include "gpu/schemes/falcon/params.h"

namespace gpusign::falcon {

using Salt = std::array<uint64_t, kSaltBytes / 8>;

// Four coefficients, which move together so that a thread's accesses are wide.
struct alignas(8) Quad {
  std::array<int16_t, 4> values;
};

template <class P>
struct ShortPolynomial {
  GPUSIGN_HD int16_t& operator[](int i) { return quads[i >> 2].values[i & 3]; }
  GPUSIGN_HD int16_t operator[](int i) const { return quads[i >> 2].values[i & 3]; }
  std::array<Quad, P::kDegree / 4> quads;
};

// The salt r of an encoded signature, which is 8-aligned and readable for 48 bytes.
GPUSIGN_HD Salt salt_of(const uint8_t* signature) {
  Salt salt;
  GPUSIGN_UNROLL(5)
  for (size_t i = 0; i < salt.size(); ++i) {
    salt[i] = load_aligned<uint64_t>(signature + 8 * i) >> 8 |
              load_aligned<uint64_t>(signature + 8 * i + 8) << 56;
  }
  return salt;
}

// Writes aligned words, most significant bit first.
class BitWriter {
 public:
  GPUSIGN_HD explicit BitWriter(uint8_t* out) : out_(out) {}

  // Appends `count` <= 32 bits.
  GPUSIGN_HD void put(uint32_t bits, int count) {
    pending_ = pending_ << count | bits;
    pending_count_ += count;
    if (pending_count_ >= 32) {
      pending_count_ -= 32;
      store_aligned(out_, swap_bytes(static_cast<uint32_t>(pending_ >> pending_count_)));
      out_ += 4;
    }
  }

  GPUSIGN_HD void fill_with_zeros(const uint8_t* end) {
    while (out_ < end) put(0, 32);
  }

 private:
  uint8_t* out_;
  uint64_t pending_ = 0;
  int pending_count_ = 0;
};

// Reads aligned words, most significant bit first. Past the end it reads zeros.
class BitReader {
 public:
  GPUSIGN_HD BitReader(const uint8_t* bytes, int size, int first_byte)
      : bytes_(bytes), size_(size), next_(first_byte & ~3) {
    peek();
    skip(8 * (first_byte & 3));
  }

  // The next 32 bits.
  GPUSIGN_HD uint32_t peek() {
    if (count_ < 32) {
      window_ |= uint64_t{take_word()} << (32 - count_);
      count_ += 32;
    }
    return static_cast<uint32_t>(window_ >> 32);
  }

  // Consumes `count` bits: at most 32 after each peek.
  GPUSIGN_HD void skip(int count) {
    window_ <<= count;
    count_ -= count;
  }

  [[nodiscard]] GPUSIGN_HD int bytes_begun() const { return next_ - count_ / 8; }

  GPUSIGN_HD bool rest_is_zero() {
    uint64_t rest = window_;
    while (next_ < size_) rest |= take_word();
    return rest == 0;
  }

 private:
  GPUSIGN_HD uint32_t take_word() {
    const int left = size_ - next_;
    uint32_t word = left > 0 ? swap_bytes(load_aligned<uint32_t>(bytes_ + next_)) : 0;
    if (left > 0 && left < 4) word &= ~0U << (32 - 8 * left);
    next_ += 4;
    return word;
  }

  const uint8_t* bytes_;
  int size_;
  int next_;
  uint64_t window_ = 0;
  int count_ = 0;
};

// The length of the signature, or more than any form allows if a coefficient is too large.
// s2 is still secret here, so nothing branches on it.
template <class P>
GPUSIGN_HD uint32_t encoded_size(const ShortPolynomial<P>& s2) {
  uint32_t bits = 9 * P::kDegree;
  uint32_t all_magnitudes = 0;
  for (const Quad quad : s2.quads) {
    GPUSIGN_UNROLL(4)
    for (const int16_t x : quad.values) {
      bits += magnitude_of(x) >> 7;
      all_magnitudes |= magnitude_of(x);
    }
  }
  return kSignatureHeadBytes + (bits + 7) / 8 + (all_magnitudes & ~kMaxSignatureCoefficient);
}

// Writes the header, the salt and Compress(s2) (Algorithm 17), then zeros up to `room` >=
// encoded_size(s2) bytes, rounded up to a word. By now s2 is public.
template <class P>
GPUSIGN_HD void encode_signature(const Salt& salt, const ShortPolynomial<P>& s2, uint8_t* out,
                                 uint32_t room) {
  BitWriter writer(out);
  writer.put(P::kSignatureHeader, 8);
  for (const uint64_t word : salt) {
    writer.put(swap_bytes(static_cast<uint32_t>(word)), 32);
    writer.put(swap_bytes(static_cast<uint32_t>(word >> 32)), 32);
  }
  for (const Quad quad : s2.quads) {
    GPUSIGN_UNROLL(4)
    for (const int16_t x : quad.values) {
      const uint32_t low = (x < 0 ? 0x80 : 0) | (magnitude_of(x) & 0x7f);
      const int zeros = magnitude_of(x) >> 7;
      writer.put(low << (zeros + 1) | 1, 9 + zeros);
    }
  }
  writer.fill_with_zeros(out + room);
}

// Decompress (Algorithm 18), with the checks of header and padding. It accepts the compressed and
// the padded form, and one encoding of each. size > kSignatureHeadBytes.
template <class P>
GPUSIGN_HD bool decode_signature(const uint8_t* signature, int size, ShortPolynomial<P>& s2) {
  bool well_formed = signature[0] == P::kSignatureHeader;
  BitReader reader(signature, size, kSignatureHeadBytes);
  for (Quad& stored : s2.quads) {
    Quad quad;
    GPUSIGN_UNROLL(4)
    for (int16_t& x : quad.values) {
      const uint32_t bits = reader.peek();
      // The added bit stops the count at 16, which is too many; a cut signature ends here too.
      const int zeros = leading_zeros(bits << 8 | 0x8000);
      const auto magnitude = static_cast<int32_t>(zeros << 7 | (bits >> 24 & 0x7f));
      const bool negative = bits >> 31 != 0;
      well_formed &= magnitude <= kMaxSignatureCoefficient && (magnitude != 0 || !negative);
      x = static_cast<int16_t>(negative ? -magnitude : magnitude);
      reader.skip(9 + zeros);
    }
    stored = quad;
  }
  return well_formed && (reader.bytes_begun() == size || size == P::kPaddedBytes) &&
         reader.rest_is_zero();
}

}  // namespace gpusign::falcon
