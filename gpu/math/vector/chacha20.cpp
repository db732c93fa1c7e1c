#include "gpu/math/vector/chacha20.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::inline HWY_NAMESPACE {
namespace {

using Word = Vec<uint32_t>;

constexpr std::array<uint32_t, 4> kChaChaConstants = {0x61707865, 0x3320646e, 0x79622d32,
                                                      0x6b206574};

HWY_INLINE void quarter_round(Word& a, Word& b, Word& c, Word& d) {
  a += b;
  d = rotate_lanes_left<16>(d ^ a);
  c += d;
  b = rotate_lanes_left<12>(b ^ c);
  a += b;
  d = rotate_lanes_left<8>(d ^ a);
  c += d;
  b = rotate_lanes_left<7>(b ^ c);
}

}  // namespace

HWY_FLATTEN void chacha20_blocks(const ChaChaKey& key, const std::array<Word, 4>& position,
                                 ChaChaBlocks& out) {
  const auto input = [&](int i) HWY_ATTR {
    return i < 12 ? splat(i < 4 ? kChaChaConstants[i] : key[i - 4]) : position[i - 12];
  };
  ChaChaBlocks x;
  unrolled<16>([&](auto i) HWY_ATTR { x[i] = input(i); });
  for (int double_round = 0; double_round < 10; ++double_round) {
    unrolled<4>([&](auto i) HWY_ATTR { quarter_round(x[i], x[4 + i], x[8 + i], x[12 + i]); });
    unrolled<4>([&](auto i) HWY_ATTR {
      quarter_round(x[i], x[4 + (i + 1) % 4], x[8 + (i + 2) % 4], x[12 + (i + 3) % 4]);
    });
  }
  unrolled<16>([&](auto i) HWY_ATTR { out[i] = x[i] + input(i); });
}

}  // namespace gpusign::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
