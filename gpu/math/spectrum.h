// The FFT of whole polynomials on the host, in memory that is wiped. A degree is a power of two
// from 2 to 1024.
#pragma once

#include <algorithm>
#include <bit>

#include "gpu/base/secret.h"
#include "gpu/math/fft.h"

namespace gpusign {

using Spectrum = SecretVector<Complex>;

// log2 n. The clamp shows the bounds on n to static analysis.
inline int log_degree_of(size_t n) {
  return std::clamp(std::countr_zero(n), 1, std::countr_zero(size_t{2} * kMaxFftSize));
}

template <class Numbers>
Spectrum spectrum_of(const Numbers& coefficients) {
  Spectrum spectrum(coefficients.size() / 2);
  to_spectrum(SoloTeam{}, coefficients, log_degree_of(coefficients.size()), spectrum.data());
  return spectrum;
}

inline SecretVector<double> coefficients_of(Spectrum spectrum) {
  const auto size = static_cast<int>(spectrum.size());
  inverse_fft(SoloTeam{}, spectrum.data(), size);
  SecretVector<double> coefficients(2 * spectrum.size());
  for (int j = 0; j < size; ++j) {
    const Complex pair = spectrum[folded_place(j, log_degree_of(coefficients.size()) - 1)];
    coefficients[j] = pair.re;
    coefficients[j + size] = pair.im;
  }
  return coefficients;
}

inline SecretVector<int32_t> rounded_coefficients_of(Spectrum spectrum) {
  const SecretVector<double> real = coefficients_of(std::move(spectrum));
  SecretVector<int32_t> rounded(real.size());
  std::transform(real.begin(), real.end(), rounded.begin(), round_to_int);
  return rounded;
}

}  // namespace gpusign
