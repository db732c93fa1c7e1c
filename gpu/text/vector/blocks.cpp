// Compiled once for each instruction set. Its tables are held in registers, so no address depends
// on the data.
#include "gpu/text/blocks.h"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpusign {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<int8_t> kI8;
constexpr hn::ScalableTag<uint16_t> kU16;
constexpr hn::ScalableTag<uint32_t> kU32;
constexpr size_t kWidth = HWY_LANES(int8_t);
using Vec = hn::Vec<hn::ScalableTag<int8_t>>;
using Table = std::array<int8_t, 16>;

// Each 16 digits stand for three 32-bit words. These orders spread the words out, and pack them.
constexpr std::array kSpreadWords = {0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11};
constexpr std::array kPackWords = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0};
// The same for the bytes of each 24-bit group, which come highest first.
constexpr Table kSpreadBytes = {2, 1, 0, 0, 5, 4, 3, 3, 8, 7, 6, 6, 11, 10, 9, 9};
constexpr Table kPackBytes = {2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12};

// A character's row is its high nibble, and its column the low. It is a digit, of either alphabet,
// if its row's bit is set in its column.
constexpr Table kRowBits = {0, 0, 1, 2, 4, 8, 16, 32};
constexpr Table kColumnRows = {42, 62, 62, 62, 62, 62, 62, 62, 62, 62, 60, 21, 20, 21, 20, 29};
// A digit's value less its character, by row; in row 2, which has '+', '-' and '/', by column.
constexpr Table kOffsets = {0, 0, 0, 52 - '0', -'A', -'A',     26 - 'a', 26 - 'a',
                            0, 0, 0, 62 - '+', 0,    62 - '-', 0,        63 - '/'};

HWY_INLINE Vec load(const void* from) { return LoadU(kI8, static_cast<const int8_t*>(from)); }
HWY_INLINE Vec splat(int8_t value) { return hn::Set(kI8, value); }
HWY_INLINE Vec repeat(const Table& table) { return hn::LoadDup128(kI8, table.data()); }

HWY_INLINE Vec reorder_words(Vec bytes, const std::array<int, 16>& order) {
  const auto indices = hn::LoadU(hn::ScalableTag<int>(), order.data());
  const auto wrapped = indices & hn::Set(hn::ScalableTag<int>(), kWidth / 4 - 1);
  return BitCast(kI8, TableLookupLanes(BitCast(kU32, bytes), IndicesFromVec(kU32, wrapped)));
}

// Encodes the first three quarters of a vector.
HWY_INLINE Vec encode_vector(Vec bytes) {
  const auto groups =
      BitCast(kU32, TableLookupBytes(reorder_words(bytes, kSpreadWords), repeat(kSpreadBytes)));
  const Vec values = BitCast(kI8, (hn::ShiftRight<18>(groups) & Set(kU32, 0x3f)) |
                                      (hn::ShiftRight<4>(groups) & Set(kU32, 0x3f00)) |
                                      (hn::ShiftLeft<10>(groups) & Set(kU32, 0x3f0000)) |
                                      (hn::ShiftLeft<24>(groups) & Set(kU32, 0x3f000000)));
  // Each term steps from one run of the alphabet to the next.
  return values + splat('A') + IfThenElseZero(values > splat(25), splat('a' - 'Z' - 1)) +
         IfThenElseZero(values > splat(51), splat('0' - 'z' - 1)) +
         IfThenElseZero(values > splat(61), splat('+' - '9' - 1)) +
         IfThenElseZero(values > splat(62), splat('/' - '+' - 1));
}

// Gives three quarters of a vector. Lanes of `valid` become zero where `text` has no digit.
HWY_INLINE Vec decode_vector(Vec text, Vec& valid) {
  const Vec row = BitCast(kI8, hn::ShiftRight<4>(BitCast(kU16, text))) & splat(15);
  const Vec column = text & splat(15);
  valid = Min(valid, TableLookupBytes(repeat(kRowBits), row) &
                         TableLookupBytes(repeat(kColumnRows), column));
  const Vec offset = TableLookupBytes(repeat(kOffsets), IfThenElse(row == splat(2), column, row));
  const auto values = BitCast(kU16, IfThenElse(text == splat('_'), splat(63), text + offset));
  // Two values make 12 bits, and two of those make 24.
  const auto pairs =
      BitCast(kU32, (hn::ShiftLeft<6>(values) & Set(kU16, 0xfc0)) | hn::ShiftRight<8>(values));
  const Vec groups = BitCast(kI8, hn::ShiftLeft<12>(pairs) | hn::ShiftRight<16>(pairs));
  return reorder_words(TableLookupBytes(groups, repeat(kPackBytes)), kPackWords);
}

char* encode_base64_blocks(Bytes& bytes, char* out) {
  Bytes rest = bytes;
  for (; rest.size() >= kBlockCharacters; rest = rest.subspan(kBase64BlockBytes)) {
    for (size_t at = 0; at < kBase64BlockBytes; at += kWidth / 4 * 3, out += kWidth) {
      const Vec part = load(&rest[at]);
      StoreU(encode_vector(part), kI8, reinterpret_cast<int8_t*>(out));
    }
  }
  bytes = rest;
  return out;
}

uint8_t* decode_base64_blocks(std::string_view& text, uint8_t* out) {
  std::string_view rest = text;
  const auto reach_block = [&] {
    while (rest.size() >= kBlockCharacters && is_white_space(rest.front())) rest.remove_prefix(1);
    return rest.size() >= kBlockCharacters;
  };
  // White space is skipped outside the body, so that GCC keeps the vector constants in registers.
  for (bool more = reach_block(); more; more = reach_block()) {
    __builtin_prefetch(out + 4096, 1);  // The output is seldom in the cache.
    Vec valid = splat(1);
    for (size_t at = 0; at < kBlockCharacters; at += kWidth) {
      StoreU(decode_vector(load(&rest[at]), valid), kI8,
             reinterpret_cast<int8_t*>(out + at / 4 * 3));
    }
    if (!AllFalse(kI8, valid == splat(0))) break;
    rest.remove_prefix(kBlockCharacters);
    out += kBase64BlockBytes;
  }
  text = rest;
  return out;
}

bool decode_hex_blocks(std::string_view& text, uint8_t* out) {
  constexpr hn::Rebind<uint8_t, decltype(kU16)> kHalfU8;
  const size_t size = text.size() - text.size() % kBlockCharacters;
  auto valid = FirstN(kI8, kWidth);
  for (size_t at = 0; at < size; at += kWidth) {
    const Vec digits = load(&text[at]);
    const Vec folded = digits | splat(0x20);
    const auto letter = And(folded > splat('a' - 1), folded < splat('f' + 1));
    valid = And(valid, Or(letter, And(digits > splat('0' - 1), digits < splat('9' + 1))));
    const auto pairs = BitCast(kU16, (digits & splat(15)) + IfThenElseZero(letter, splat(9)));
    const auto bytes = hn::ShiftLeft<4>(pairs) | hn::ShiftRight<8>(pairs);
    StoreU(TruncateTo(kHalfU8, bytes), kHalfU8, out + at / 2);
  }
  text.remove_prefix(size);
  return AllTrue(kI8, valid);
}

size_t count_plain_blocks(std::string_view text) {
  const size_t size = text.size() - text.size() % kBlockCharacters;
  for (size_t at = 0; at < size; at += kWidth) {
    const Vec part = load(&text[at]);
    // Adding 1 makes DEL negative, as every byte outside ASCII already is.
    const auto unprintable = Min(part, part + splat(1)) < splat(' ');
    const auto special = Or(unprintable, Or(part == splat('"'), part == splat('\\')));
    if (!AllFalse(kI8, special)) return at + FindFirstTrue(kI8, special);
  }
  return size;
}

size_t count_line_feed_blocks(std::string_view& text) {
  const size_t size = text.size() - text.size() % kBlockCharacters;
  size_t count = 0;
  for (size_t at = 0; at < size; at += kWidth) {
    count += CountTrue(kI8, load(&text[at]) == splat('\n'));
  }
  text.remove_prefix(size);
  return count;
}

using enum InstructionSet;
constexpr auto kThisSet = HWY_TARGET == HWY_AVX2 ? kAvx2 : HWY_TARGET == HWY_AVX3 ? kAvx512 : kNeon;

}  // namespace

template <>
TextBlocks vector_text_blocks<kThisSet>() {
  return {encode_base64_blocks, decode_base64_blocks, decode_hex_blocks, count_plain_blocks,
          count_line_feed_blocks};
}

}  // namespace gpusign
HWY_AFTER_NAMESPACE();
