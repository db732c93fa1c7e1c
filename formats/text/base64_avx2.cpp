#include "formats/text/base64_avx2.h"

#ifdef __x86_64__
#include <immintrin.h>

#include "formats/text/simd.h"

namespace gpusign {
namespace {

using I8x32 = int8_t __attribute__((vector_size(32)));
using U32x8 = uint32_t __attribute__((vector_size(32)));

// Reads 28 bytes, encodes the first 24, and writes 32.
[[gnu::target("avx2")]] inline void encode_block(const uint8_t* in, char* out) {
  const __m256i bytes =
      _mm256_setr_m128i(reinterpret_cast<__m128i>(load_unaligned<U8x16>(in)),
                        reinterpret_cast<__m128i>(load_unaligned<U8x16>(in + 12)));
  const __m128i order = _mm_setr_epi8(2, 1, 0, -1, 5, 4, 3, -1, 8, 7, 6, -1, 11, 10, 9, -1);
  const auto threes =
      reinterpret_cast<U32x8>(_mm256_shuffle_epi8(bytes, _mm256_broadcastsi128_si256(order)));
  const auto digits = reinterpret_cast<I8x32>(threes >> 18 | (threes >> 4 & 0x3f00) |
                                              (threes << 10 & 0x3f0000) | (threes & 63) << 24);
  // Each term steps from one run of the alphabet to the next.
  const I8x32 text = digits + 'A' + ((digits > 25) & ('a' - 'Z' - 1)) -
                     ((digits > 51) & ('z' + 1 - '0')) - ((digits > 61) & ('9' + 1 - '+')) +
                     ((digits > 62) & ('/' - '+' - 1));
  std::memcpy(out, &text, sizeof text);
}

// Reads 32 bytes and writes 28, of which 24 count. Returns a bit for each that is not base64.
[[gnu::target("avx2")]] inline int decode_block(const void* in, uint8_t* out) {
  I8x32 text;
  std::memcpy(&text, in, sizeof text);
  const I8x32 folded = text | 0x20;
  const I8x32 letter = (folded > 'a' - 1) & (folded < 'z' + 1);
  const I8x32 number = (text > '0' - 1) & (text < '9' + 1);
  const I8x32 plus = (text == '+') | (text == '-');
  const I8x32 slash = (text == '/') | (text == '_');
  const auto digits =
      reinterpret_cast<__m256i>((letter & ((text & 31) + ((text > 'Z') & 26) - 1)) |
                                (number & ((text & 15) + 52)) | (plus & 62) | (slash & 63));
  // Two digits make 12 bits, and two of those make 24, whose bytes then go highest first.
  const __m256i twelves = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 64));
  const __m256i threes = _mm256_madd_epi16(twelves, _mm256_set1_epi32(1 << 16 | 4096));
  const __m128i order = _mm_setr_epi8(2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, -1, -1, -1, -1);
  const __m256i packed = _mm256_shuffle_epi8(threes, _mm256_broadcastsi128_si256(order));
  store_unaligned(out, _mm256_castsi256_si128(packed));
  store_unaligned(out + 12, _mm256_extracti128_si256(packed, 1));
  return ~_mm256_movemask_epi8(reinterpret_cast<__m256i>(letter | number | plus | slash));
}

[[gnu::target("avx2")]] char* encode_blocks(Bytes& bytes, char* out) {
  Bytes rest = bytes;
  for (; rest.size() >= 28; rest = rest.subspan(24), out += 32) encode_block(rest.data(), out);
  bytes = rest;
  return out;
}

[[gnu::target("avx2")]] bool decode_blocks(std::string_view& text, uint8_t*& out) {
  Bytes rest = as_bytes(text);
  uint8_t* to = out;
  int bad = 0;
  for (; rest.size() >= 32; rest = rest.subspan(32), to += 24) {
    bad |= decode_block(rest.data(), to);
  }
  text = as_text(rest);
  out = to;
  return bad == 0;
}

[[gnu::target("avx2")]] uint8_t* decode_lines(std::string_view& text, uint8_t* out) {
  Bytes rest = as_bytes(text);
  while (rest.size() >= 64) {
    if (is_white_space(rest.front())) {
      rest = rest.subspan(1);
    } else if (decode_block(rest.data(), out) == 0 && decode_block(&rest[32], out + 24) == 0) {
      rest = rest.subspan(64);
      out += 48;
    } else {
      break;
    }
  }
  text = as_text(rest);
  return out;
}

}  // namespace

char* encode_base64_bulk(Bytes& bytes, char* out) {
  return __builtin_cpu_supports("avx2") ? encode_blocks(bytes, out) : out;
}

bool decode_base64_bulk(std::string_view& text, uint8_t*& out) {
  return !__builtin_cpu_supports("avx2") || decode_blocks(text, out);
}

uint8_t* decode_base64_whole_lines(std::string_view& text, uint8_t* out) {
  return __builtin_cpu_supports("avx2") ? decode_lines(text, out) : out;
}

}  // namespace gpusign

#else

namespace gpusign {

char* encode_base64_bulk(Bytes& /*bytes*/, char* out) { return out; }
bool decode_base64_bulk(std::string_view& /*text*/, uint8_t*& /*out*/) { return true; }
uint8_t* decode_base64_whole_lines(std::string_view& /*text*/, uint8_t* out) { return out; }

}  // namespace gpusign

#endif
