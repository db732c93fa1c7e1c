// The Golomb-Rice code of keys and signatures, written and read by a team. All it sees is public.
//
// With v = x for x >= 0 and v = -x - 1 below, a code is three runs: every sign bit, then the low
// bits of every v, then the rest of every v in unary, as that many zeros and a one.
#pragma once

#include "gpu/math/team.h"
#include "gpu/schemes/hawk/params.h"

namespace gpusign::hawk {

// A bit string: `size` bytes that are 4-aligned and readable up to a multiple of 4, then zeros.
struct BitString {
  [[nodiscard]] GPUSIGN_HD uint32_t word(int i) const {
    const int left = size - 4 * i;
    if (left <= 0) return 0;
    const auto whole = load_aligned<uint32_t>(bytes + 4 * i);
    return left < 4 ? whole & ((1U << 8 * left) - 1) : whole;
  }

  // Word i without the bits that come before bit `first` of the string; i >= first / 32.
  [[nodiscard]] GPUSIGN_HD uint32_t word_from(int first, int i) const {
    return word(i) & (i == first >> 5 ? ~0U << (first & 31) : ~0U);
  }

  [[nodiscard]] GPUSIGN_HD int32_t field(int at, int width) const {
    const uint64_t both = uint64_t{word((at >> 5) + 1)} << 32 | word(at >> 5);
    return static_cast<int32_t>(both >> (at & 31) & ((1U << width) - 1));
  }

  [[nodiscard]] GPUSIGN_HD int words() const { return (size + 3) / 4; }

  const uint8_t* bytes;
  int size;
};

template <class Team>
GPUSIGN_HD bool is_zero_from(const Team& team, const BitString& bits, int first) {
  uint32_t ones = 0;
  for (int i = (first >> 5) + team.lane(); i < bits.words(); i += Team::kSize) {
    ones |= bits.word_from(first, i);
  }
  return team.ballot(ones != 0) == 0;
}

// The sum over this lane and those below it.
template <class Team>
GPUSIGN_HD int running_sum(const Team& team, int value) {
  GPUSIGN_UNROLL(5)
  for (int distance = 1; distance < Team::kSize; distance *= 2) {
    const int below = team.shuffle(value, (team.lane() - distance) & (Team::kSize - 1));
    value += team.lane() >= distance ? below : 0;
  }
  return value;
}

inline constexpr int kNoCode = -1;

// DecompressGR (Algorithm 7): decodes the code at bit `first` into out[0 … count), which also
// serves to hold the places of the closing ones. Returns the bit after the code, or kNoCode. Syncs
// the team after.
template <class Team>
GPUSIGN_HD_LARGE int decompress_gr(const Team& team, const BitString& bits, int first,
                                   RiceCode code, int16_t* out) {
  const int unary = first + code.count * (1 + code.low);
  const int share = (bits.words() - (unary >> 5) + Team::kSize - 1) / Team::kSize;
  const int begin = (unary >> 5) + team.lane() * share;
  int own_ones = 0;
  for (int i = begin; i < begin + share; ++i) own_ones += count_ones(bits.word_from(unary, i));
  const int ones_so_far = running_sum(team, own_ones);
  if (team.shuffle(ones_so_far, Team::kSize - 1) < code.count) return kNoCode;

  int index = ones_so_far - own_ones;
  for (int i = begin; i < begin + share; ++i) {
    for (uint32_t word = bits.word_from(unary, i); word != 0 && index < code.count;
         word &= word - 1) {
      out[index++] = static_cast<int16_t>(32 * i + first_set(word));  // No key has 2^15 bits.
    }
  }
  team.sync();

  const int end = out[code.count - 1];
  const int own = team.lane() * (code.count / Team::kSize);
  int start = own == 0 ? unary : out[own - 1];
  team.sync();
  bool too_large = false;
  GPUSIGN_UNROLL(1)
  for (int i = own; i < own + code.count / Team::kSize; ++i) {
    const int zeros = out[i] - start - 1;
    start = out[i];
    too_large |= zeros >> (code.high - code.low) != 0;
    const int32_t v = zeros << code.low | bits.field(first + code.count + i * code.low, code.low);
    out[i] = static_cast<int16_t>(v ^ -bits.field(first + i, 1));
  }
  team.sync();
  return team.ballot(too_large) == 0 ? end : kNoCode;
}

// Writes `value` at bit `at`, where the bits must be clear. Lanes may share a word.
GPUSIGN_HD void put_field(uint32_t* words, int at, uint32_t value) {
  const uint64_t both = uint64_t{value} << (at & 31);
  fetch_add(words[at >> 5], static_cast<uint32_t>(both));
  if (both >> 32 != 0) fetch_add(words[(at >> 5) + 1], static_cast<uint32_t>(both >> 32));
}

// CompressGR (Algorithm 6): encodes x[0 … count) from bit `first` of `words`, which are zero from
// there on. Returns the bit after the code; or kNoCode, with nothing written, if a value is out of
// range or the code would end past `limit`. Syncs the team after.
template <class Team, class Integers>
GPUSIGN_HD_LARGE int compress_gr(const Team& team, const Integers& x, RiceCode code,
                                 uint32_t* words, int first, int limit) {
  const int share = code.count / Team::kSize;
  const int own = team.lane() * share;
  int own_bits = 0;
  int32_t all = 0;
  GPUSIGN_UNROLL(1)
  for (int i = own; i < own + share; ++i) {
    const int32_t v = x[i] ^ x[i] >> 31;
    own_bits += (v >> code.low) + 1;
    all |= v;
  }
  const int own_end = first + code.count * (1 + code.low) + running_sum(team, own_bits);
  const int end = team.shuffle(own_end, Team::kSize - 1);
  if (team.ballot(all >> code.high != 0) != 0 || end > limit) return kNoCode;

  int at = own_end - own_bits;
  GPUSIGN_UNROLL(1)
  for (int i = own; i < own + share; ++i) {
    const int32_t v = x[i] ^ x[i] >> 31;
    put_field(words, first + i, x[i] < 0 ? 1 : 0);
    put_field(words, first + code.count + i * code.low, v & ((1 << code.low) - 1));
    at += v >> code.low;
    put_field(words, at++, 1);
  }
  team.sync();
  return end;
}

}  // namespace gpusign::hawk
