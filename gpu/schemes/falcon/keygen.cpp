// NTRUGen (Falcon, Algorithm 5). Keys are kept as seeds, so which bits are read and which
// candidates pass must never change.
#include "gpu/schemes/falcon/keygen.h"

#include "gpu/schemes/falcon/trapdoor.h"

namespace gpusign::falcon {
namespace {

// 1.17²q, the bound on the squared Gram-Schmidt norm of the basis (Algorithm 5, step 10).
constexpr double kMaxSquaredLength = 16822.4121;

// The distribution table of the base Gaussian, as in Falcon's reference key generator. Its width is
// the one that degree 1024 needs, 1.17·√(q/2048). In units of 2^-63: the chance of 0, and the
// chances that any other draw exceeds 1, 2, 3 … in magnitude.
constexpr int kBaseDegree = 1024;
constexpr uint64_t kChanceOfZero = 1283868770400643928;
// clang-format off
constexpr std::array<uint64_t, 26> kTailChances = {
    6416574995475331444, 4078260278032692663, 2353523259288686585, 1227179971273316331,
    575931623374121527, 242543240509105209, 91437049221049666, 30799446349977173,
    9255276791179340, 2478152334826140, 590642893610164, 125206034929641, 23590435911403,
    3948334035941, 586753615614, 77391054539, 9056793210, 940121950, 86539696, 7062824, 510971,
    32764, 1862, 94, 4, 0};
// clang-format on

// (word mod 2^63) < chance as 0 or 1, with no branch; chance < 2^63.
uint64_t falls_below(uint64_t word, uint64_t chance) {
  return ((word & ~uint64_t{0} >> 1) - chance) >> 63;
}

int32_t draw_base(WordStream& stream) {
  const uint64_t selector = stream.next();
  const uint64_t tail = stream.next();
  uint64_t magnitude = 1;
  for (const uint64_t chance : kTailChances) magnitude += falls_below(tail, chance);
  magnitude &= falls_below(selector, kChanceOfZero) - 1;
  const uint64_t negative = selector >> 63;
  return static_cast<int32_t>((magnitude ^ -negative) + negative);
}

// A coefficient of f or g: the sum of 1024/n base draws, of width 1.17·√(q/2n).
template <class P>
int32_t draw_coefficient(WordStream& stream) {
  int32_t sum = 0;
  for (int i = 0; i < kBaseDegree / P::kDegree; ++i) sum += draw_base(stream);
  return sum;
}

// f or g, with an odd coefficient sum. That makes the resultant odd, so 2 never keeps the NTRU
// equation from a solution.
template <class P>
Coefficients draw_polynomial(WordStream& stream) {
  Coefficients a(P::kDegree);
  int32_t sum = 0;
  for (int i = 0; i < P::kDegree - 1; ++i) {
    a[i] = draw_coefficient<P>(stream);
    sum += a[i];
  }
  // A draw is as likely odd as even to within 2^-50, so the number of tries tells nothing.
  do {
    a.back() = draw_coefficient<P>(stream);
  } while (((sum + a.back()) & 1) == 0);
  return a;
}

// ‖a‖², which is below 2^21 for any draw: no base draw exceeds 26.
int32_t squared_length(const Coefficients& a) {
  int32_t sum = 0;
  for (const int32_t coefficient : a) sum += coefficient * coefficient;
  return sum;
}

// The squared length of the second Gram-Schmidt vector (Algorithm 5, step 9). That is the part of
// (F, G) orthogonal to (f, g), which is (-g*, f*)·q/(ff* + gg*) for every solution.
template <class P>
double orthogonal_squared_length(const Coefficients& f, const Coefficients& g) {
  double sum = 0;
  for (const double length : squared_lengths<P>(f, g)) sum += kQ * kQ / length;
  return sum / P::kSpectrumSize;
}

}  // namespace

template <class P>
SecretBytes generate_secret_key(std::span<const uint8_t> seed) {
  WordStream stream(seed);
  while (true) {
    const Coefficients f = draw_polynomial<P>(stream);
    const Coefficients g = draw_polynomial<P>(stream);
    if (squared_length(f) + squared_length(g) >= kMaxSquaredLength ||
        !(orthogonal_squared_length<P>(f, g) < kMaxSquaredLength)) {
      continue;
    }
    if (auto key = complete_secret_key<P>(f, g)) return std::move(*key);
  }
}

template SecretBytes generate_secret_key<Falcon512>(std::span<const uint8_t> seed);
template SecretBytes generate_secret_key<Falcon1024>(std::span<const uint8_t> seed);

}  // namespace gpusign::falcon
