// Packing and unpacking of fields (FIPS 204, section 7.1), with no branch or address from them.
#pragma once

#include <bit>

#include "gpu/math/vector/ntt8380417.h"
#include "gpu/schemes/ml_dsa/codec.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::ml_dsa::inline HWY_NAMESPACE {

// Unpacking reads less than this many bytes beyond the fields.
inline constexpr int kOverread = 60;

template <ptrdiff_t kSize>
struct alignas(64) Padded : std::array<uint8_t, kSize + kOverread> {};

// kWidth fields, from bit kSkip of `packed` on.
template <int kBits, int kSkip = 0>
HWY_INLINE Ints load_fields(const uint8_t* packed) {
  // Bytes move only within a block of four lanes, so each block first fetches the words it needs.
  struct Moves {
    Lanes<int32_t> words;
    Lanes<uint8_t> bytes;
    Lanes<uint32_t> shifts;
  };
  static constexpr Moves kMoves = [] {
    Moves moves{};
    for (int lane = 0; lane < kWidth; ++lane) {
      const int word = (kSkip + lane / 4 * 4 * kBits) / 32;
      const int bit = kSkip + lane * kBits - 32 * word;
      moves.words[lane] = word + lane % 4;
      for (int i = 0; i < 4; ++i) moves.bytes[4 * lane + i] = static_cast<uint8_t>(bit / 8 + i);
      moves.shifts[lane] = bit % 8;
    }
    return moves;
  }();
  auto x = as_lanes_of<uint32_t>(load(packed));
  if constexpr (kWidth > 4) {
    x = hn::TableLookupLanes(x, hn::SetTableIndices(kFull<uint32_t>, kMoves.words.data()));
  }
  x = as_lanes_of<uint32_t>(
      hn::TableLookupBytes(as_lanes_of<uint8_t>(x), load(kMoves.bytes.data())));
  if constexpr (kBits % 8 != 0) x = x >> load(kMoves.shifts.data());
  return as_lanes_of<int32_t>(x) & splat((1 << kBits) - 1);
}

// Calls take(i, fields) for each vector of a packed polynomial, where i is its first coefficient.
template <int kBits, class Take>
HWY_INLINE void for_each_field(const uint8_t* packed, const Take& take) {
  constexpr int kVectorBits = kWidth * kBits;
  GPUSIGN_UNROLL(1)
  for (int i = 0; i < kDegree; i += 2 * kWidth, packed += kVectorBits / 4) {
    take(i, load_fields<kBits>(packed));
    take(i + kWidth, load_fields<kBits, kVectorBits % 8>(packed + kVectorBits / 8));
  }
}

// BitUnpack (Algorithm 19), for fields that hold top - x. Returns each lane's largest magnitude.
template <int kBits>
HWY_INLINE Ints bit_unpack(int32_t top, const uint8_t* packed, Poly& a) {
  Ints largest = splat(0);
  for_each_field<kBits>(packed, [&](int i, Ints fields) HWY_ATTR {
    const Ints x = splat(top) - fields;
    largest = hn::Max(largest, hn::Abs(x));
    store(x, &a[i]);
  });
  return largest;
}

HWY_INLINE bool all_below(Ints x, int32_t bound) {
  return hn::AllTrue(kFull<int32_t>, x < splat(bound));
}

// kCount vectors of fields as one vector, with kCount neighbours in each lane.
template <int kBits, int kCount>
HWY_INLINE Ints join_fields(const int32_t* fields) {
  if constexpr (kCount == 1) {
    return load(fields);
  } else {
    Ints even = join_fields<kBits, kCount / 2>(fields);
    Ints odd = join_fields<kBits, kCount / 2>(fields + kCount / 2 * kWidth);
    unzip(even, odd);
    return even | hn::ShiftLeft<kCount / 2 * kBits>(odd);
  }
}

// Writes the low kBits of each lane, where kBits is even.
template <int kBits>
HWY_INLINE void store_fields(Ints fields, uint8_t* packed) {
  if constexpr (kBits == 32) {
    store(as_lanes_of<uint8_t>(fields), packed);
  } else {
    const auto lanes = as_lanes_of<uint64_t>(fields);
    Lanes<uint64_t> pairs;
    store((lanes & splat<uint64_t>(UINT32_MAX)) | hn::ShiftLeft<kBits>(hn::ShiftRight<32>(lanes)),
          pairs.data());
    unrolled<kWidth / 4>([&](auto block) HWY_ATTR {
      const uint64_t low = pairs[2 * block] | pairs[2 * block + 1] << 2 * kBits;
      const uint64_t high = pairs[2 * block + 1] >> (64 - 2 * kBits);
      std::memcpy(packed + block * kBits / 2, &low, 8);
      std::memcpy(packed + block * kBits / 2 + 8, &high, kBits / 2 - 8);
    });
  }
}

// SimpleBitPack (Algorithm 16), for fields in [0, 2^kBits).
template <int kBits>
HWY_NOINLINE HWY_FLATTEN void pack(const int32_t* fields, uint8_t* packed) {
  constexpr int kCount = std::bit_floor(32U / kBits);
  GPUSIGN_UNROLL(1)
  for (int i = 0; i < kDegree; i += kCount * kWidth, packed += kCount * kWidth * kBits / 8) {
    store_fields<kCount * kBits>(join_fields<kBits, kCount>(&fields[i]), packed);
  }
}

}  // namespace gpusign::ml_dsa::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
