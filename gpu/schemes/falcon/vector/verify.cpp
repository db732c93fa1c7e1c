#include "gpu/schemes/falcon/vector/verify.h"

#include <numeric>

#include "gpu/math/vector/ntt12289.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::falcon::inline HWY_NAMESPACE {
namespace {

using mod12289::kResidues;
using mod12289::Residues;

// For each choice of eight big-endian words, the shuffle that puts them first and swaps their
// bytes.
alignas(16) constexpr auto kPickWords = [] {
  std::array<std::array<uint8_t, 16>, 256> shuffles{};
  for (int choice = 0; choice < 256; ++choice) {
    for (int word = 0, place = 0; word < 8; ++word) {
      if ((choice >> word & 1) == 0) continue;
      shuffles[choice][place++] = static_cast<uint8_t>(2 * word + 1);
      shuffles[choice][place++] = static_cast<uint8_t>(2 * word);
    }
  }
  return shuffles;
}();

// Appends the 16-bit words below 5q from one lane's block, and writes up to eight more. Returns how
// many.
HWY_INLINE int take_block(const Sponges& sponges, int lane, uint16_t* out) {
  constexpr hn::Full128<uint16_t> kEight;
  constexpr hn::Half<decltype(kEight)> kFour;
  const auto four = [&](int i) HWY_ATTR {
    if (i >= kShake256Words) return hn::Set(kFour, 0xffff);
    return hn::BitCast(kFour, hn::LoadU(hn::Full64<uint64_t>(), &sponges.words[i][lane]));
  };
  int count = 0;
  unrolled<(kShake256Words + 1) / 2>([&](auto i) HWY_ATTR {
    const auto words = hn::Combine(kEight, four(2 * i + 1), four(2 * i));
    const auto pick = [&](uint8_t choice) HWY_ATTR {
      const auto shuffle = hn::Load(hn::Full128<uint8_t>(), kPickWords[choice].data());
      return hn::TableLookupBytes(words, hn::BitCast(kEight, shuffle));
    };
    std::array<uint8_t, 8> below;
    hn::StoreMaskBits(kEight, pick(0xff) < hn::Set(kEight, 5 * kQ), below.data());
    hn::StoreU(pick(below[0]), kEight, out + count);
    count += count_ones(below[0]);
  });
  return count;
}

// x mod q, for x < 5q. Then 5x/2^16 is x/q or one less.
HWY_INLINE Residues remainder_of(Vec<uint16_t> x) {
  const Vec<uint16_t> q = splat<uint16_t>(kQ);
  x = x - hn::MulHigh(x, splat<uint16_t>(5)) * q;
  return as_lanes_of<int16_t>(hn::Min(x, x - q));
}

// Adds the squares of x to `sum`, each lane of which saturates at kNormCap.
HWY_INLINE Vec<int32_t> add_squares(Vec<int32_t> sum, Residues x) {
  Vec<int32_t> rest = splat(0);
  sum = hn::ReorderWidenMulAccumulate(kFull<int32_t>, x, x, sum, rest);
  return hn::Min(sum + rest, splat(kNormCap));
}

}  // namespace

HWY_FLATTEN void hash_to_points(std::span<const PointRequest> requests, int degree) {
  const auto lanes = static_cast<int>(requests.size());
  std::array<Parts, kSponges> inputs{};
  for (int lane = 0; lane < lanes; ++lane) {
    const PointRequest& request = requests[lane];
    inputs[lane][0] = {reinterpret_cast<const uint8_t*>(request.salt.data()), kSaltBytes};
    if (!request.task->digested)
      inputs[lane][1] = {request.task->message, request.task->message_size};
  }
  Sponges sponges;
  sponges.absorb(inputs, kShake256Words);
  for (int lane = 0; lane < lanes; ++lane) {
    const Task& task = *requests[lane].task;
    if (task.digested) sponges.set(lane, load_aligned<Digest>(task.message).sponge);
  }

  std::array<std::array<uint16_t, Falcon1024::kDegree + 96>, kSponges> words;
  std::array<int, kSponges> counts{};
  for (int open = lanes; open > 0;) {
    sponges.permute();
    for (int lane = 0; lane < lanes; ++lane) {
      if (counts[lane] >= degree) continue;
      counts[lane] += take_block(sponges, lane, &words[lane][counts[lane]]);
      open -= counts[lane] >= degree ? 1 : 0;
    }
  }
  for (int lane = 0; lane < lanes; ++lane) {
    for (int i = 0; i < degree; i += kResidues) {
      store(remainder_of(load(&words[lane][i])), requests[lane].point + i);
    }
  }
}

template <int kLogDegree>
bool Ring<kLogDegree>::expand(const uint8_t* fields, int16_t* key) {
  constexpr int kDegree = 1 << kLogDegree;
  for (int i = 0; i < kDegree; i += 4) {  // Four fields fill seven bytes.
    const uint64_t bits = __builtin_bswap64(load_aligned<uint64_t>(fields + i / 4 * 7 - 1));
    for (int k = 0; k < 4; ++k) {
      key[i + k] = static_cast<int16_t>(bits >> kPublicBits * (3 - k) & ((1 << kPublicBits) - 1));
    }
  }
  Residues largest = splat<int16_t>(0);
  for (int i = 0; i < kDegree; i += kResidues) largest = hn::Max(largest, load(key + i));
  if (!hn::AllTrue(kFull<int16_t>, largest < splat<int16_t>(kQ))) return false;

  mod12289::Transform<kLogDegree>::template forward<kQ - 1>(key, key);
  const Residues scale = splat<int16_t>(mod12289::inverse_degree(kLogDegree));
  for (int i = 0; i < kDegree; i += kResidues) {
    store(mod12289::centre(mod12289::multiply(load(key + i), scale)), key + i);
  }
  return true;
}

template <int kLogDegree>
uint64_t Ring<kLogDegree>::squared_norm(const int16_t* key, const int16_t* point,
                                        const int16_t* s2) {
  using Transform = mod12289::Transform<kLogDegree>;
  alignas(64) std::array<int16_t, 1 << kLogDegree> product;
  Transform::template forward<kMaxSignatureCoefficient>(s2, product.data());
  for (size_t i = 0; i < product.size(); i += kResidues) {
    store(mod12289::multiply(load(&product[i]), load(key + i)), &product[i]);
  }
  Transform::unscaled_inverse(product.data());

  static_assert(kQ + mod12289::kHalfRange <= INT16_MAX);
  Vec<int32_t> sum = splat(0);
  for (size_t i = 0; i < product.size(); i += kResidues) {
    sum = add_squares(sum, mod12289::centre(load(point + i) - load(&product[i])));
    sum = add_squares(sum, load(s2 + i));
  }
  Lanes<int32_t> sums;
  store(sum, sums.data());
  return std::accumulate(sums.begin(), sums.end(), uint64_t{0});
}

template struct Ring<9>;
template struct Ring<10>;

}  // namespace gpusign::falcon::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
