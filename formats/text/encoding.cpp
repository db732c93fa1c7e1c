#include "formats/text/encoding.h"

#include <algorithm>
#include <array>

#include "formats/text/base64_avx2.h"
#include "formats/text/simd.h"

namespace gpusign {
namespace {

using std::bit_cast;

// Every caller's bounds are below 127, so the signed comparisons that SSE2 has will do.
U8x16 above(U8x16 lanes, int8_t bound) { return bit_cast<U8x16>(bit_cast<I8x16>(lanes) > bound); }
U8x16 equal(U8x16 lanes, uint8_t value) { return bit_cast<U8x16>(lanes == value); }
U8x16 within(U8x16 lanes, int8_t low, int8_t high) {
  return above(lanes, static_cast<int8_t>(low - 1)) & ~above(lanes, high);
}

// The last few bytes of an input, filled out to a whole block and wiped afterwards.
class Tail {
 public:
  Tail(const void* from, size_t size, uint8_t filler) {
    bytes_.fill(filler);
    std::memcpy(bytes_.data(), from, size);
  }
  Tail(const Tail&) = delete;
  Tail& operator=(const Tail&) = delete;
  ~Tail() { explicit_bzero(bytes_.data(), bytes_.size()); }
  uint8_t* data() { return bytes_.data(); }

 private:
  std::array<uint8_t, 16> bytes_;
};

// Each block function reads all its input before it writes, so it may work in place.

// Reads 8 bytes and writes 16.
inline void encode_hex_block(const uint8_t* in, void* out) {
  const auto wide = __builtin_convertvector(load_unaligned<U8x8>(in), U16x8);
  const auto digits = bit_cast<U8x16>(wide >> 4 | (wide & 15) << 8);
  store_unaligned(out, digits + '0' + (above(digits, 9) & ('a' - '0' - 10)));
}

// Reads 16 bytes and writes 8. Returns the lanes that are not hex.
inline U8x16 decode_hex_block(const void* in, uint8_t* out) {
  const auto text = load_unaligned<U8x16>(in);
  const U8x16 letter = within(text | 0x20, 'a', 'f');
  const auto pairs = bit_cast<U16x8>((text & 15) + (letter & 9));
  store_unaligned(out, __builtin_convertvector(pairs << 4 | pairs >> 8, U8x8));
  return ~(letter | within(text, '0', '9'));
}

// Reads 14 bytes, encodes the first 12, and writes 16. Shifts stand in for the byte shuffle that
// SSE2 lacks.
inline void encode_base64_block(const uint8_t* in, void* out) {
  const U64x2 sixes = {load_unaligned<uint64_t>(in), load_unaligned<uint64_t>(in + 6)};
  const auto threes = bit_cast<U32x4>((sixes & 0xffffff) | (sixes >> 24) << 32);
  const auto digits = bit_cast<U8x16>((threes >> 2 & 0x3f) | (threes << 12 & 0x3000) |
                                      (threes >> 4 & 0x0f00) | (threes << 10 & 0x3c0000) |
                                      (threes >> 6 & 0x030000) | (threes << 8 & 0x3f000000));
  // Each term steps from one run of the alphabet to the next.
  store_unaligned(out, digits + 'A' + (above(digits, 25) & ('a' - 'Z' - 1)) -
                           (above(digits, 51) & ('z' + 1 - '0')) -
                           (above(digits, 61) & ('9' + 1 - '+')) +
                           (above(digits, 62) & ('/' - '+' - 1)));
}

// Reads 16 bytes and writes 14, of which 12 count. Returns the lanes that are not base64.
inline U8x16 decode_base64_block(const void* in, uint8_t* out) {
  const auto text = load_unaligned<U8x16>(in);
  const U8x16 letter = within(text | 0x20, 'a', 'z');
  const U8x16 number = within(text, '0', '9');
  const U8x16 plus = equal(text, '+') | equal(text, '-');
  const U8x16 slash = equal(text, '/') | equal(text, '_');
  const auto fours = bit_cast<U32x4>((letter & (text - 'A' - (above(text, 'Z') & 6))) |
                                     (number & (text + 4)) | (plus & 62) | (slash & 63));
  const auto threes =
      bit_cast<U64x2>((fours << 2 & 0xfc) | (fours >> 12 & 0x03) | (fours << 4 & 0xf000) |
                      (fours >> 10 & 0x0f00) | (fours << 6 & 0xc00000) | (fours >> 8 & 0x3f0000));
  const U64x2 sixes = (threes & 0xffffff) | (threes >> 32) << 24;
  store_unaligned(out, uint64_t{sixes[0]});
  store_unaligned(out + 6, uint64_t{sixes[1]});
  return ~(letter | number | plus | slash);
}

size_t remove_white_space(std::string_view text, char* out) {
  const char* const first = out;
  while (text.size() >= 16) {
    const auto block = load_unaligned<U8x16>(text.data());
    store_unaligned(out, block);
    const U8x16 blank = equal(block, ' ') | within(block, '\t', '\r');
    const size_t kept = any_lane(blank) ? first_lane(bit_cast<I8x16>(blank)) : 16;
    out += kept;
    text.remove_prefix(std::min<size_t>(kept + 1, 16));
  }
  for (const char c : text) {
    if (!is_white_space(c)) *out++ = c;
  }
  return out - first;
}

}  // namespace

char* encode_hex(Bytes bytes, char* out) {
  for (; bytes.size() >= 8; bytes = bytes.subspan(8), out += 16) {
    encode_hex_block(bytes.data(), out);
  }
  if (bytes.empty()) return out;
  Tail tail(bytes.data(), bytes.size(), 0);
  encode_hex_block(tail.data(), tail.data());
  std::memcpy(out, tail.data(), hex_size(bytes.size()));
  return out + hex_size(bytes.size());
}

char* encode_base64(Bytes bytes, char* out) {
  out = encode_base64_bulk(bytes, out);
  for (; bytes.size() >= 14; bytes = bytes.subspan(12), out += 16) {
    encode_base64_block(bytes.data(), out);
  }
  while (!bytes.empty()) {
    const size_t size = std::min<size_t>(bytes.size(), 12);
    const size_t digits = (4 * size + 2) / 3;
    Tail tail(bytes.data(), size, 0);
    encode_base64_block(tail.data(), tail.data());
    std::memcpy(out, tail.data(), digits);
    out = std::fill_n(out + digits, base64_size(size) - digits, '=');
    bytes = bytes.subspan(size);
  }
  return out;
}

std::string to_hex(Bytes bytes) {
  std::string text(hex_size(bytes.size()), '\0');
  encode_hex(bytes, text.data());
  return text;
}

std::optional<size_t> decode_hex(std::string_view text, uint8_t* out) {
  if (text.size() % 2 != 0) return std::nullopt;
  const size_t size = text.size() / 2;
  U8x16 bad = {};
  for (; text.size() >= 16; text.remove_prefix(16), out += 8) {
    bad |= decode_hex_block(text.data(), out);
  }
  if (!text.empty()) {
    Tail tail(text.data(), text.size(), '0');
    bad |= decode_hex_block(tail.data(), tail.data());
    std::memcpy(out, tail.data(), text.size() / 2);
  }
  if (any_lane(bad)) return std::nullopt;
  return size;
}

std::optional<size_t> decode_base64(std::string_view text, uint8_t* out) {
  // Padding tells only the length, which is public.
  if (text.size() % 4 == 0) {
    for (int i = 0; i < 2 && text.ends_with('='); ++i) text.remove_suffix(1);
  }
  if (text.size() % 4 == 1) return std::nullopt;
  const size_t size = text.size() * 3 / 4;
  if (!decode_base64_bulk(text, out)) return std::nullopt;
  U8x16 bad = {};
  for (; text.size() >= 16; text.remove_prefix(16), out += 12) {
    bad |= decode_base64_block(text.data(), out);
  }
  if (!text.empty()) {
    const size_t rest = text.size() * 3 / 4;
    Tail tail(text.data(), text.size(), 'A');
    bad |= decode_base64_block(tail.data(), tail.data());
    std::memcpy(out, tail.data(), rest);
    // The last digit's spare bits must be zero, or a changed digit could go unnoticed.
    bad |= tail.data()[rest];
  }
  if (any_lane(bad)) return std::nullopt;
  return size;
}

std::optional<size_t> decode_base64_lines(std::string_view text, uint8_t* out) {
  const size_t size = decode_base64_whole_lines(text, out) - out;
  char* digits = reinterpret_cast<char*>(out + size);
  const std::optional<size_t> rest =
      decode_base64({digits, remove_white_space(text, digits)}, out + size);
  return rest ? std::optional(size + *rest) : std::nullopt;
}

}  // namespace gpusign
