#include "gpu/math/sha256_instructions.h"

#if defined(__x86_64__)
#include <cpuid.h>
#include <immintrin.h>
// Not AVX: these instructions have no such encoding, and mixing the two is slow.
#define GPUSIGN_SHA_TARGET gnu::target("sha,ssse3")
#elif defined(__aarch64__)
#include <arm_neon.h>
#include <sys/auxv.h>
#define GPUSIGN_SHA_TARGET gnu::target("+crypto")
#endif

namespace gpusign {

#ifdef GPUSIGN_SHA_TARGET
#define GPUSIGN_SHA_STEP [[GPUSIGN_SHA_TARGET, gnu::always_inline]] inline

namespace {

using Quad [[gnu::vector_size(16)]] = uint32_t;

// One hash in registers: its state in the order of kStateOrder, and sixteen words of its schedule.
struct Registers {
  Quad state[2];  // NOLINT(modernize-avoid-c-arrays): a template would drop Quad's attribute.
  Quad words[4];  // NOLINT(modernize-avoid-c-arrays)
};

#if defined(__x86_64__)

constexpr std::array<int, 8> kStateOrder = {5, 4, 1, 0, 7, 6, 3, 2};

bool present() {
  std::array<unsigned, 4> r{};
  return __get_cpuid_count(7, 0, r.data(), &r[1], &r[2], &r[3]) != 0 && (r[1] & bit_SHA) != 0;
}

GPUSIGN_SHA_STEP __m128i raw(Quad x) { return reinterpret_cast<__m128i>(x); }
GPUSIGN_SHA_STEP Quad quad(__m128i x) { return reinterpret_cast<Quad>(x); }

GPUSIGN_SHA_STEP Quad zip_low(Quad a, Quad b) { return quad(_mm_unpacklo_epi32(raw(a), raw(b))); }
GPUSIGN_SHA_STEP Quad zip_high(Quad a, Quad b) { return quad(_mm_unpackhi_epi32(raw(a), raw(b))); }

GPUSIGN_SHA_STEP Quad from_big_endian(Quad x) {
  return quad(_mm_shuffle_epi8(raw(x), raw(Quad{0x00010203, 0x04050607, 0x08090a0b, 0x0c0d0e0f})));
}

GPUSIGN_SHA_STEP void four_rounds(Quad& abef, Quad& cdgh, Quad input) {
  cdgh = quad(_mm_sha256rnds2_epu32(raw(cdgh), raw(abef), raw(input)));
  abef = quad(_mm_sha256rnds2_epu32(raw(abef), raw(cdgh), _mm_shuffle_epi32(raw(input), 0x0e)));
}

GPUSIGN_SHA_STEP Quad next_words(Quad w0, Quad w1, Quad w2, Quad w3) {
  const Quad sum =
      quad(_mm_sha256msg1_epu32(raw(w0), raw(w1))) + quad(_mm_alignr_epi8(raw(w3), raw(w2), 4));
  return quad(_mm_sha256msg2_epu32(raw(sum), raw(w3)));
}

#else

constexpr std::array<int, 8> kStateOrder = {0, 1, 2, 3, 4, 5, 6, 7};

bool present() { return (getauxval(AT_HWCAP) & HWCAP_SHA2) != 0; }

GPUSIGN_SHA_STEP Quad zip_low(Quad a, Quad b) { return vzip1q_u32(a, b); }
GPUSIGN_SHA_STEP Quad zip_high(Quad a, Quad b) { return vzip2q_u32(a, b); }

GPUSIGN_SHA_STEP Quad from_big_endian(Quad x) {
  return vreinterpretq_u32_u8(vrev32q_u8(vreinterpretq_u8_u32(x)));
}

GPUSIGN_SHA_STEP void four_rounds(Quad& abcd, Quad& efgh, Quad input) {
  const Quad before = abcd;
  abcd = vsha256hq_u32(abcd, efgh, input);
  efgh = vsha256h2q_u32(efgh, before, input);
}

GPUSIGN_SHA_STEP Quad next_words(Quad w0, Quad w1, Quad w2, Quad w3) {
  return vsha256su1q_u32(vsha256su0q_u32(w0, w1), w2, w3);
}

#endif

constexpr auto kRoundConstants = [] {
  std::array<uint32_t, 64> constants{};
  for (int i = 0; i < 64; ++i) {
    constants[i] = static_cast<uint32_t>(sha512_round_constants_on_host[i] >> 32);
  }
  return constants;
}();

// Compresses a block of each of kCount hashes. Each round waits for the one before, so two hashes
// in step take little longer than one.
template <int kCount>
GPUSIGN_SHA_STEP void compress(Registers* hashes) {
  std::array<Registers, kCount> r;
  for (int k = 0; k < kCount; ++k) r[k] = hashes[k];
  GPUSIGN_UNROLL(16)
  for (int i = 0; i < 16; ++i) {
    GPUSIGN_UNROLL(2)
    for (auto& [state, w] : r) {
      four_rounds(state[0], state[1], w[i % 4] + load_aligned<Quad>(&kRoundConstants[4 * i]));
      if (i < 12) w[i % 4] = next_words(w[i % 4], w[(i + 1) % 4], w[(i + 2) % 4], w[(i + 3) % 4]);
    }
  }
  for (int k = 0; k < kCount; ++k) {
    for (int half = 0; half < 2; ++half) hashes[k].state[half] += r[k].state[half];
  }
}

[[GPUSIGN_SHA_TARGET]] void compress_blocks(Sha256State& state, std::span<const uint8_t> blocks) {
  Registers hash{};
  for (int i = 0; i < 8; ++i) hash.state[i / 4][i % 4] = state[kStateOrder[i]];
  for (size_t at = 0; at < blocks.size(); at += 64) {
    for (size_t i = 0; i < 4; ++i) {
      hash.words[i] = from_big_endian(load_aligned<Quad>(&blocks[at + 16 * i]));
    }
    compress<1>(&hash);
  }
  for (int i = 0; i < 8; ++i) state[kStateOrder[i]] = hash.state[i / 4][i % 4];
  explicit_bzero(&hash, sizeof hash);
}

GPUSIGN_SHA_STEP void transpose(Quad& a, Quad& b, Quad& c, Quad& d) {
  const Quad ac_low = zip_low(a, c);
  const Quad ac_high = zip_high(a, c);
  const Quad bd_low = zip_low(b, d);
  const Quad bd_high = zip_high(b, d);
  a = zip_low(ac_low, bd_low);
  b = zip_high(ac_low, bd_low);
  c = zip_low(ac_high, bd_high);
  d = zip_high(ac_high, bd_high);
}

[[GPUSIGN_SHA_TARGET]] void compress_lanes(const Sliced<uint32_t, 8>& from,
                                           const Sliced<uint32_t, 16>& block,
                                           Sliced<uint32_t, 8>& to, int lanes) {
  for (int lane = 0; lane < lanes; lane += 4) {
    std::array<Registers, 4> r;
    GPUSIGN_UNROLL(4)
    for (int i = 0; i < 4; ++i) {
      GPUSIGN_UNROLL(4)
      for (int k = 0; k < 4; ++k) {
        r[k].words[i] = load_aligned<Quad>(&block[4 * i + k][lane]);
        if (i < 2) r[k].state[i] = load_aligned<Quad>(&from[kStateOrder[4 * i + k]][lane]);
      }
      transpose(r[0].words[i], r[1].words[i], r[2].words[i], r[3].words[i]);
      if (i < 2) transpose(r[0].state[i], r[1].state[i], r[2].state[i], r[3].state[i]);
    }
    compress<2>(r.data());
    if (lane + 2 < lanes) compress<2>(&r[2]);
    GPUSIGN_UNROLL(2)
    for (int i = 0; i < 2; ++i) {
      transpose(r[0].state[i], r[1].state[i], r[2].state[i], r[3].state[i]);
      GPUSIGN_UNROLL(4)
      for (int k = 0; k < 4; ++k) store_aligned(&to[kStateOrder[4 * i + k]][lane], r[k].state[i]);
    }
  }
}

}  // namespace

const Sha256Instructions* sha256_instructions() {
  static constexpr Sha256Instructions kInstructions = {compress_blocks, compress_lanes};
  static const bool has_them = present();
  return has_them ? &kInstructions : nullptr;
}

#else

const Sha256Instructions* sha256_instructions() { return nullptr; }

#endif

}  // namespace gpusign
