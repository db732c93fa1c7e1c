// ML-DSA's encodings (FIPS 204, section 7.1). Packed polynomials start on a multiple of 4 bytes.
#pragma once

#include <type_traits>

#include "gpu/kernel/kernel.h"
#include "gpu/schemes/ml_dsa/params.h"

namespace gpusign::ml_dsa {

// SimpleBitUnpack (Algorithm 18): the lane's coefficients, as the unsigned fields that hold them.
template <int kBits, class Team>
GPUSIGN_HD RegisterPoly<Team> unpack(const Team& team, const uint8_t* packed) {
  const uint8_t* words = &in_main_memory<uint8_t>(packed);
  RegisterPoly<Team> fields;
  for_each_element(team, [&](int e) {
    const unsigned stride = e * Team::kSize * kBits;
    const unsigned bit = team.lane() * kBits + stride % 32;
    const uint8_t* start = words + stride / 32 * 4;
    const uint64_t window = uint64_t{load_aligned<uint32_t>(start + (bit + kBits - 1) / 32 * 4)}
                                << 32 |
                            load_aligned<uint32_t>(start + bit / 32 * 4);
    fields[e] = static_cast<int32_t>(window >> bit % 32 & ((1U << kBits) - 1));
  });
  return fields;
}

// BitUnpack (Algorithm 19), for fields that hold top - x.
template <int kBits, class Team>
GPUSIGN_HD RegisterPoly<Team> bit_unpack(const Team& team, int32_t top, const uint8_t* packed) {
  RegisterPoly<Team> a = unpack<kBits>(team, packed);
  for_each_element(team, [&](int e) { a[e] = top - a[e]; });
  return a;
}

// SimpleBitPack (Algorithm 16), for fields in [0, 2^kBits). Eight in a row fill kBits bytes,
// written in the widest unit that fits.
template <int kBits, class Team>
GPUSIGN_HD void pack(const Team& team, RegisterPoly<Team> fields, Exchange& exchange,
                     uint8_t* packed) {
  using Unit = std::conditional_t<kBits % 4 == 0, uint32_t,
                                  std::conditional_t<kBits % 2 == 0, uint16_t, uint8_t>>;
  constexpr int kUnitBits = 8 * sizeof(Unit);
  exchange.restride<32, 1>(team, fields);
  uint8_t* out = packed + team.lane() * kBits;
  uint64_t pending = 0;
  int pending_bits = 0;
  for_each_element(team, [&](int e) {
    pending |= static_cast<uint64_t>(fields[e]) << pending_bits;
    pending_bits += kBits;
    GPUSIGN_UNROLL_ON_DEVICE
    for (int unit = 0; unit < 2; ++unit) {
      if (pending_bits < kUnitBits) break;
      store_aligned(out, static_cast<Unit>(pending));
      out += sizeof(Unit);
      pending >>= kUnitBits;
      pending_bits -= kUnitBits;
    }
  });
}

// One bit for each coefficient, least significant first.
struct alignas(16) Bits {
  template <class Team>
  [[nodiscard]] GPUSIGN_HD int32_t element(const Team& team, int e) const {
    return static_cast<int32_t>(
        words[e * Team::kSize / 32] >> (team.lane() + e * Team::kSize % 32) & 1);
  }
  std::array<uint32_t, kDegree / 32> words;
};

template <class S>
using Hint = std::array<Bits, S::kRows>;

// HintBitPack (Algorithm 20), by one thread. At most ω bits are set, and by now they are public.
template <class S>
GPUSIGN_HD void hint_bit_pack(const Hint<S>& hint, uint8_t* out) {
  make_public(&hint, sizeof hint, because::kSignature);
  int count = 0;
  GPUSIGN_UNROLL(1)
  for (int row = 0; row < S::kRows; ++row) {
    GPUSIGN_UNROLL(1)
    for (int word = 0; word < kDegree / 32; ++word) {
      for (uint32_t rest = hint[row].words[word]; rest != 0; rest &= rest - 1) {
        out[count++] = static_cast<uint8_t>(32 * word + first_set(rest) - 1);
      }
    }
    out[S::kOmega + row] = static_cast<uint8_t>(count);
  }
  while (count < S::kOmega) out[count++] = 0;
}

// HintBitUnpack (Algorithm 21), by one thread. It accepts one encoding of each hint.
template <class S>
GPUSIGN_HD bool hint_bit_unpack(const uint8_t* in, Hint<S>& hint) {
  int count = 0;
  GPUSIGN_UNROLL(1)
  for (int row = 0; row < S::kRows; ++row) {
    const int total = in[S::kOmega + row];
    if (total < count || total > S::kOmega) return false;
    Bits bits{};
    for (int previous = -1; count < total; ++count) {
      const int position = in[count];
      if (position <= previous) return false;
      bits.words[position / 32] |= 1U << position % 32;
      previous = position;
    }
    hint[row] = bits;
  }
  int unused = 0;
  while (count < S::kOmega) unused |= in[count++];
  return unused == 0;
}

// The parts of a signature, c̃ ‖ z ‖ hint. Within a shape only c̃ varies in length, and the engine
// has checked the whole length against the set's.
template <class S>
struct SignatureParts {
  GPUSIGN_HD explicit SignatureParts(const Task& task)
      : c_tilde(task.signature),
        c_tilde_words((task.signature_size - S::kResponseBytes) / 8),
        z(c_tilde + 8 * c_tilde_words),
        hint(z + S::kZBytes) {}

  uint8_t* c_tilde;
  int c_tilde_words;
  uint8_t* z;
  uint8_t* hint;
};

}  // namespace gpusign::ml_dsa
