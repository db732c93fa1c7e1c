// Key generation by Antrag's annulus method (Espitau et al., Asiacrypt 2023), on the host. Its
// running time depends on the key. Keys are kept as seeds, so which bits are read and which
// candidates pass must never change.
#pragma once

#include "gpu/math/box_muller.h"
#include "gpu/math/fft.h"
#include "gpu/schemes/falcon/trapdoor.h"
#include "gpu/schemes/mitaka/params.h"

namespace gpusign::mitaka {

using falcon::Coefficients;

// Draws the spectra of f and g. Each (|f(ζ)|, |g(ζ)|) is uniform in the middle third of the annulus
// that the quality α allows, which leaves room for rounding.
template <class P>
void sample_annulus(falcon::WordStream& stream, SecretVector<Complex>& f,
                    SecretVector<Complex>& g) {
  constexpr double kInner = (P::kAlpha + 2 / P::kAlpha) / 3;
  constexpr double kOuter = (2 * P::kAlpha + 1 / P::kAlpha) / 3;
  for (int p = 0; p < P::kSpectrumSize; ++p) {
    const double uniform = static_cast<double>(static_cast<int64_t>(stream.next() >> 11)) * 0x1p-53;
    const double radius =
        sqrt(kQ * (kInner * kInner + uniform * (kOuter * kOuter - kInner * kInner)));
    const Complex lengths = box_muller::unit_point(stream.next()) * radius;  // Signs do no harm.
    f[p] = box_muller::unit_point(stream.next()) * lengths.re;
    g[p] = box_muller::unit_point(stream.next()) * lengths.im;
  }
}

// The nearest integer polynomial with an odd sum, so that 2 never keeps the NTRU equation from a
// solution. Overwrites the spectrum.
template <class P>
Coefficients round_to_odd(SecretVector<Complex>& spectrum) {
  inverse_fft(SoloTeam{}, spectrum.data(), P::kSpectrumSize);
  Coefficients a(P::kDegree);
  int32_t sum = 0;
  int64_t nearness = 0;  // The least -(|error| ‖ index ‖ sign): the worst rounding, branch-free.
  for (int i = 0; i < P::kDegree; ++i) {
    const Complex pair = spectrum[folded_place(i % P::kSpectrumSize, P::kLogDegree - 1)];
    const double exact = i < P::kSpectrumSize ? pair.re : pair.im;
    a[i] = round_to_int(exact);
    sum += a[i];
    const uint64_t error = bits_of(exact - a[i]);
    nearness =
        smaller(nearness, -static_cast<int64_t>(error << 1 >> 12 << 11 | i << 1 | error >> 63));
  }
  const auto worst = static_cast<int32_t>(-nearness & 0x7ff);
  const int32_t step = (1 - 2 * (worst & 1)) * (~sum & 1);
  for (int i = 0; i < P::kDegree; ++i) a[i] += step & ((i ^ worst >> 1) - 1) >> 31;
  return a;
}

// Whether q/α² <= |f(ζ)|² + |g(ζ)|² <= α²q at every root.
template <class P>
bool has_quality(const Coefficients& f, const Coefficients& g) {
  constexpr double kSquare = P::kAlpha * P::kAlpha;
  bool good = true;
  for (const double length : falcon::squared_lengths<P>(f, g)) {
    good &= length >= kQ / kSquare;
    good &= length <= kQ * kSquare;
  }
  return good;
}

template <class P>
SecretBytes generate_secret_key(std::span<const uint8_t> seed) {
  // One (f, g) must never serve two sets, so the set's header byte goes into the stream.
  SecretBytes separated(seed.begin(), seed.end());
  separated.push_back(P::kSecretKeyHeader);
  falcon::WordStream stream(separated);
  SecretVector<Complex> f_values(P::kSpectrumSize);
  SecretVector<Complex> g_values(P::kSpectrumSize);
  while (true) {
    sample_annulus<P>(stream, f_values, g_values);
    const Coefficients f = round_to_odd<P>(f_values);
    const Coefficients g = round_to_odd<P>(g_values);
    if (!has_quality<P>(f, g)) continue;
    if (auto key = falcon::complete_secret_key<P>(f, g)) return std::move(*key);
  }
}

}  // namespace gpusign::mitaka
