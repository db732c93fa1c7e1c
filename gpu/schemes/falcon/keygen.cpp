// Keys are kept as seeds, so which bits are read and which candidates pass must never change.
#include "gpu/schemes/falcon/keygen.h"

#include "gpu/math/fft.h"
#include "gpu/math/keccak.h"
#include "gpu/math/ntru_solve.h"
#include "gpu/schemes/falcon/params.h"

namespace gpusign::falcon {
namespace {

using Coefficients = SecretVector<int32_t>;

// 1.17²q bounds the squared length of every Gram-Schmidt vector of the basis.
constexpr double kMaxSquaredLength = 16822.4121;

// The base Gaussian has the width that degree 1024 needs, 1.17·√(q/2048). In units of 2^-63: the
// chance of 0, and the chances that any other draw exceeds 1, 2, 3 … in magnitude.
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

// SHAKE256(seed) as little-endian 64-bit words, which are the lanes of the state.
class WordStream {
 public:
  explicit WordStream(std::span<const uint8_t> seed) {
    Shake256 shake;
    shake.absorb(seed);
    state_.expose() = shake.padded_state();
  }

  uint64_t next() {
    if (used_ == kShake256Words) {
      keccak_permute(state_.expose());
      used_ = 0;
    }
    return state_.expose()[used_++];
  }

 private:
  Secret<KeccakState> state_;
  int used_ = kShake256Words;
};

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

template <class P>
int32_t draw_coefficient(WordStream& stream) {
  int32_t sum = 0;
  for (int i = 0; i < kBaseDegree / P::kDegree; ++i) sum += draw_base(stream);
  return sum;
}

// An odd coefficient sum makes the resultant odd, so 2 never keeps the equation from a solution.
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

bool is_within(const Coefficients& a, int32_t bound) {
  int32_t slack_signs = 0;
  for (const int32_t coefficient : a) slack_signs |= (bound - coefficient) | (bound + coefficient);
  return slack_signs >= 0;
}

// Below 2^21 for any draw: no base draw exceeds 26.
int32_t squared_length(const Coefficients& a) {
  int32_t sum = 0;
  for (const int32_t coefficient : a) sum += coefficient * coefficient;
  return sum;
}

// Of the part of (F, G) orthogonal to (f, g), which is (-g*, f*)·q/(ff* + gg*) for every solution.
template <class P>
double orthogonal_squared_length(const Coefficients& f, const Coefficients& g) {
  SecretVector<Complex> f_values(P::kSpectrumSize);
  SecretVector<Complex> g_values(P::kSpectrumSize);
  to_spectrum(SoloTeam{}, f, P::kLogDegree, f_values.data());
  to_spectrum(SoloTeam{}, g, P::kLogDegree, g_values.data());
  double sum = 0;
  for (int j = 0; j < P::kSpectrumSize; ++j) {
    sum += kQ * kQ / (squared_norm(f_values[j]) + squared_norm(g_values[j]));
  }
  return sum / P::kSpectrumSize;
}

template <class P>
bool is_invertible(const Coefficients& a) {
  Secret<mod12289::Polynomial<P::kLogDegree>> storage;
  auto& values = storage.expose();
  for (int i = 0; i < P::kDegree; ++i) values[i] = a[i];
  mod12289::ntt(SoloTeam{}, values);
  int32_t zero_signs = 0;
  for (int i = 0; i < P::kDegree; ++i) zero_signs |= mod12289::canonical(values[i]) - 1;
  return zero_signs >= 0;
}

// Leaving early reveals only why a discarded candidate failed.
template <class P>
bool is_worth_solving(const Coefficients& f, const Coefficients& g) {
  constexpr int32_t kMaxCoefficient = (1 << (P::kSecretBits - 1)) - 1;
  return is_within(f, kMaxCoefficient) && is_within(g, kMaxCoefficient) &&
         squared_length(f) + squared_length(g) < kMaxSquaredLength &&
         orthogonal_squared_length<P>(f, g) < kMaxSquaredLength && is_invertible<P>(f);
}

// Two's complement, most significant bit first. The fields fill a whole number of bytes.
void append_fields(const Coefficients& a, int width, SecretBytes& out) {
  uint32_t pending = 0;
  int pending_bits = 0;
  for (const int32_t coefficient : a) {
    pending = pending << width | (static_cast<uint32_t>(coefficient) & ((1U << width) - 1));
    for (pending_bits += width; pending_bits >= 8; pending_bits -= 8) {
      out.push_back(static_cast<uint8_t>(pending >> (pending_bits - 8)));
    }
  }
}

template <class P>
SecretBytes encode_secret_key(const Coefficients& f, const Coefficients& g,
                              const Coefficients& big_f) {
  SecretBytes key;
  key.reserve(P::kSecretKeyBytes);
  key.push_back(P::kSecretKeyHeader);
  append_fields(f, P::kSecretBits, key);
  append_fields(g, P::kSecretBits, key);
  append_fields(big_f, kCompletionBits, key);
  return key;
}

}  // namespace

template <class P>
SecretBytes generate_secret_key(std::span<const uint8_t> seed) {
  WordStream stream(seed);
  while (true) {
    const Coefficients f = draw_polynomial<P>(stream);
    const Coefficients g = draw_polynomial<P>(stream);
    if (!is_worth_solving<P>(f, g)) continue;
    const auto completion = ntru_solve(f, g, kQ);
    if (completion && is_within(completion->big_f, kMaxCompletion) &&
        is_within(completion->big_g, kMaxCompletion)) {
      return encode_secret_key<P>(f, g, completion->big_f);
    }
  }
}

template SecretBytes generate_secret_key<Falcon512>(std::span<const uint8_t> seed);
template SecretBytes generate_secret_key<Falcon1024>(std::span<const uint8_t> seed);

}  // namespace gpusign::falcon
