// HawkKeyGen (Algorithm 13). Keys are kept as seeds, so which bits are read and which candidates
// pass must never change. Products go through the FFT: their coefficients stay below 2^26, so
// rounding makes them exact.
#include "gpu/schemes/hawk/keygen.h"

#include "gpu/math/ntru_solve.h"
#include "gpu/math/spectrum.h"
#include "gpu/schemes/hawk/hashes.h"
#include "gpu/schemes/hawk/rice.h"

namespace gpusign::hawk {
namespace {

constexpr int kBigFBits = 7;       // bounds F and G
constexpr int kConstantBits = 15;  // bounds q00[0]

// The margin for near ties. Hawk tests (1/q00)[0] and rounds q01/q00 in fixed point, so other
// programs may decide a near tie the other way. Our keys keep clear of β0 by this fraction, and
// theirs may pass either limit by it.
constexpr double kTolerance = 1.0 / 256;

// a·b* + c·d*.
Spectrum inner_product(const Coefficients& a, const Coefficients& b, const Coefficients& c,
                       const Coefficients& d) {
  Spectrum sum(a.size() / 2);
  for (const auto& [left, right] : {std::pair(&a, &b), std::pair(&c, &d)}) {
    const Spectrum x = spectrum_of(*left);
    const Spectrum y = left == right ? x : spectrum_of(*right);
    for (size_t j = 0; j < sum.size(); ++j) sum[j] = sum[j] + x[j] * conjugate(y[j]);
  }
  return sum;
}

Spectrum q00_of(const Basis& b) { return inner_product(b.f, b.f, b.g, b.g); }
Spectrum q01_of(const Basis& b) { return inner_product(b.big_f, b.f, b.big_g, b.g); }
Spectrum q11_of(const Basis& b) { return inner_product(b.big_f, b.big_f, b.big_g, b.big_g); }

Coefficients product(const Coefficients& a, const Coefficients& b) {
  Spectrum x = spectrum_of(a);
  const Spectrum y = spectrum_of(b);
  for (size_t j = 0; j < x.size(); ++j) x[j] = x[j] * y[j];
  return rounded_coefficients_of(std::move(x));
}

// Whether every |a[i]| < 2^bits.
bool fits(std::span<const int32_t> a, int bits) {
  int32_t all = 0;
  for (const int32_t coefficient : a) all |= magnitude_of(coefficient);
  return all >> bits == 0;
}

bool has_odd_sum(const Coefficients& a) {
  int32_t sum = 0;
  for (const int32_t coefficient : a) sum += coefficient;
  return (sum & 1) != 0;
}

// (1/q00)[0], which step 11 bounds: RebuildS0 finds s0 only if it is small.
double inverse_constant(const Spectrum& q00) {
  double sum = 0;
  for (const Complex value : q00) sum += 1 / value.re;
  return sum / static_cast<double>(q00.size());
}

void append_parities(const Coefficients& a, SecretBytes& out) {
  for (size_t i = 0; i < a.size(); ++i) {
    if (i % 8 == 0) out.push_back(0);
    out.back() |= static_cast<uint8_t>((a[i] & 1) << i % 8);
  }
}

Coefficients read_parities(std::span<const uint8_t> bytes) {
  Coefficients a(8 * bytes.size());
  for (size_t i = 0; i < a.size(); ++i) a[i] = bytes[i / 8] >> i % 8 & 1;
  return a;
}

// Turns our reduced basis into the one with the given F' and G' modulo 2, if the two differ only in
// how ties of q01/q00 were rounded. From (F', G') = (F, G) + k·(f, g) follows k = F'G - G'F.
void match_ties(Basis& basis, const Coefficients& big_f, const Coefficients& big_g) {
  Spectrum values = q01_of(basis);
  const Spectrum q00 = q00_of(basis);
  for (size_t j = 0; j < values.size(); ++j) values[j] = values[j] * (1 / q00[j].re);
  const SecretVector<double> ratio = coefficients_of(std::move(values));  // public

  Coefficients k = product(big_f, basis.big_g);
  const Coefficients other = product(big_g, basis.big_f);
  for (size_t i = 0; i < k.size(); ++i) {
    const int32_t step =
        int32_t{ratio[i] < kTolerance - 0.5} - int32_t{ratio[i] > 0.5 - kTolerance};
    k[i] = ((k[i] - other[i]) & 1) * step;
  }
  add_multiple(basis, k);
}

bool same_bytes(std::span<const uint8_t> a, std::span<const uint8_t> b) {
  int difference = 0;
  for (size_t i = 0; i < a.size(); ++i) difference |= a[i] ^ b[i];
  return difference == 0;
}

}  // namespace

// Steps 2 to 18, without the test that q00 is invertible. Leaving early reveals only why a
// discarded candidate failed.
template <class P>
std::optional<Basis> solve_basis(std::span<const uint8_t> kgseed) {
  Secret<KgSeed<P>> seed;
  seed.expose() = load_aligned<KgSeed<P>>(kgseed.data());
  Basis basis = {Coefficients(P::kDegree), Coefficients(P::kDegree), {}, {}};
  int32_t squared_length = 0;
  for (int instance = 0; instance < kInstances; ++instance) {
    regenerate_fg<P>(seed.expose(), instance, [&](int i, int32_t coefficient) {
      (i < P::kDegree ? basis.f : basis.g)[i % P::kDegree] = coefficient;
      squared_length += coefficient * coefficient;
    });
  }
  if (!has_odd_sum(basis.f) || !has_odd_sum(basis.g) || squared_length < P::kMinSquaredLength ||
      !(inverse_constant(q00_of(basis)) < P::kBeta0 * (1 + kTolerance))) {
    return std::nullopt;
  }
  auto completion = ntru_solve(basis.f, basis.g, 1);
  if (!completion) return std::nullopt;
  basis.big_f = std::move(completion->big_f);
  basis.big_g = std::move(completion->big_g);
  if (!fits(basis.big_f, kBigFBits) || !fits(basis.big_g, kBigFBits)) return std::nullopt;
  return basis;
}

void add_multiple(Basis& basis, const Coefficients& k) {
  const Coefficients kf = product(k, basis.f);
  const Coefficients kg = product(k, basis.g);
  for (size_t i = 0; i < k.size(); ++i) {
    basis.big_f[i] += kf[i];
    basis.big_g[i] += kg[i];
  }
}

template <class P>
std::optional<std::vector<uint8_t>> encode_public_key(Coefficients q00, const Coefficients& q01) {
  constexpr int kLimit = 8 * P::kPublicKeyBytes;
  constexpr int kExtraBits = kQ00ExtraBits<P>;
  std::array<uint32_t, kLimit / 32> words{};
  const uint32_t extra = q00[0] & ((1 << kExtraBits) - 1);
  q00[0] >>= kExtraBits;
  const int end = compress_gr(SoloTeam{}, q00, q00_code<P>(), words.data(), 0, kLimit - kExtraBits);
  if (end == kNoCode) return std::nullopt;
  put_field(words.data(), end, extra);
  if (compress_gr(SoloTeam{}, q01, q01_code<P>(), words.data(), (end + kExtraBits + 7) & ~7,
                  kLimit) == kNoCode) {
    return std::nullopt;
  }
  const auto* bytes = reinterpret_cast<const uint8_t*>(words.data());
  return std::vector<uint8_t>(bytes, bytes + sizeof words);
}

void hash_public_key(std::span<const uint8_t> public_key, std::span<uint8_t> out) {
  Shake256 sponge;
  sponge.absorb(public_key);
  sponge.squeeze(out);
}

template <class P>
std::optional<KeyPair> encode_key_pair(std::span<const uint8_t> kgseed, const Basis& basis) {
  const Coefficients q00 = rounded_coefficients_of(q00_of(basis));
  const Coefficients q01 = rounded_coefficients_of(q01_of(basis));
  const Coefficients q11 = rounded_coefficients_of(q11_of(basis));
  if (q00[0] >> kConstantBits != 0 || !fits(std::span(q00).subspan(1), P::kHigh00) ||
      !fits(q01, P::kHigh01) || !fits(std::span(q11).subspan(1), P::kHigh11)) {
    return std::nullopt;
  }
  auto public_key = encode_public_key<P>(q00, q01);
  if (!public_key) return std::nullopt;

  KeyPair pair = {std::move(*public_key), {kgseed.begin(), kgseed.end()}};
  append_parities(basis.big_f, pair.secret_key);
  append_parities(basis.big_g, pair.secret_key);
  pair.secret_key.resize(sizeof(SecretKey<P>));
  hash_public_key(pair.public_key, std::span(pair.secret_key).last(sizeof(Hpub<P>)));
  return pair;
}

// The loop of Algorithm 13. Each kgseed is the next bytes of SHAKE256(seed ‖ the algorithm's name).
template <class P>
SecretBytes generate_secret_key(std::span<const uint8_t> seed, PublicKeyCheck verifier_accepts) {
  Shake256 candidates;
  candidates.absorb(seed);
  candidates.absorb({reinterpret_cast<const uint8_t*>(P::kName.data()), P::kName.size()});
  SecretBytes kgseed(sizeof(KgSeed<P>));
  while (true) {
    candidates.squeeze(kgseed);
    const auto basis = solve_basis<P>(kgseed);
    if (!basis || inverse_constant(q00_of(*basis)) > P::kBeta0 * (1 - kTolerance)) continue;
    auto pair = encode_key_pair<P>(kgseed, *basis);
    // Step 9: only the verifier's transforms can tell whether q00 is invertible modulo p1 and p2.
    if (pair && verifier_accepts(pair->public_key)) return std::move(pair->secret_key);
  }
}

template <class P>
void recover_public_key(std::span<const uint8_t> secret_key, std::span<uint8_t> out) {
  std::fill(out.begin(), out.end(), 0);
  const auto kgseed = secret_key.first(sizeof(KgSeed<P>));
  auto basis = solve_basis<P>(kgseed);
  if (!basis) return;
  match_ties(*basis,
             read_parities(secret_key.subspan(offsetof(SecretKey<P>, big_f), sizeof(Parities<P>))),
             read_parities(secret_key.subspan(offsetof(SecretKey<P>, big_g), sizeof(Parities<P>))));
  const auto pair = encode_key_pair<P>(kgseed, *basis);
  if (pair && same_bytes(pair->secret_key, secret_key)) {
    std::copy(pair->public_key.begin(), pair->public_key.end(), out.begin());
  }
}

using Bytes = std::span<const uint8_t>;
template std::optional<Basis> solve_basis<Hawk512>(Bytes);
template std::optional<KeyPair> encode_key_pair<Hawk512>(Bytes, const Basis&);
template std::optional<std::vector<uint8_t>> encode_public_key<Hawk512>(Coefficients,
                                                                        const Coefficients&);
template std::optional<std::vector<uint8_t>> encode_public_key<Hawk1024>(Coefficients,
                                                                         const Coefficients&);
template SecretBytes generate_secret_key<Hawk512>(Bytes, PublicKeyCheck);
template SecretBytes generate_secret_key<Hawk1024>(Bytes, PublicKeyCheck);
template void recover_public_key<Hawk512>(Bytes, std::span<uint8_t>);
template void recover_public_key<Hawk1024>(Bytes, std::span<uint8_t>);

}  // namespace gpusign::hawk
