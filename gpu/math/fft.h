// The FFT over R[x]/(x^n + 1).
//
// A polynomial's *spectrum* is its M = n/2 values at exp(iπ(4p + 1)/n), p = 0 … M - 1. In this
// order the values at ζ and -ζ lie M/2 apart, so split and merge work in place.
// Its *folded* form has a[j] + i·a[j + M] at place reverse_bits(j): the spectrum split all the way.
#pragma once

#include "gpu/math/fft_roots.h"
#include "gpu/math/team.h"

namespace gpusign {

// One pair of splitfft (Falcon, Algorithm 1): from a(ζ) and a(-ζ) to e(ζ²) and o(ζ²),
// where a(x) = e(x²) + x·o(x²).
GPUSIGN_HD void split(Complex& low, Complex& high, Complex root) {
  const Complex difference = low - high;
  low = (low + high) * 0.5;
  high = difference * (conjugate(root) * 0.5);
}

// One pair of mergefft (Falcon, Algorithm 2), the inverse of split.
GPUSIGN_HD void merge(Complex& low, Complex& high, Complex root) {
  const Complex twisted = high * root;
  high = low - twisted;
  low = low + twisted;
}

// The lower place of pair number `pair`, where partners lie `half` apart.
GPUSIGN_HD int lower_place(int pair, int half) { return 2 * pair - (pair & (half - 1)); }

// Where coefficients j and j + 2^log_size lie in the folded form.
GPUSIGN_HD int folded_place(int j, int log_size) {
  return log_size == 0 ? 0 : reverse_bits(j, log_size);
}

// The FFT: folded form to spectrum, `size` values in place. Syncs the team before and after.
template <class Team>
GPUSIGN_HD void fft(const Team& team, Complex* values, int size) {
  team.sync();
  for (int half = 1; half < size; half *= 2) {
    GPUSIGN_UNROLL(4)
    for (int pair = team.lane(); pair < size / 2; pair += Team::kSize) {
      const int low = lower_place(pair, half);
      merge(values[low], values[low + half], fft_roots()[half + (pair & (half - 1))]);
    }
    team.sync();
  }
}

// Its inverse: spectrum to folded form, `size` values in place. Syncs the team before and after.
template <class Team>
GPUSIGN_HD void inverse_fft(const Team& team, Complex* values, int size) {
  team.sync();
  for (int half = size / 2; half >= 1; half /= 2) {
    GPUSIGN_UNROLL(4)
    for (int pair = team.lane(); pair < size / 2; pair += Team::kSize) {
      const int low = lower_place(pair, half);
      split(values[low], values[low + half], fft_roots()[half + (pair & (half - 1))]);
    }
    team.sync();
  }
}

// Writes the spectrum of the 2^log_degree numbers `coefficients[i]`. Syncs the team after.
template <class Team, class Coefficients>
GPUSIGN_HD void to_spectrum(const Team& team, const Coefficients& coefficients, int log_degree,
                            Complex* spectrum) {
  const int size = 1 << (log_degree - 1);
  GPUSIGN_UNROLL(4)
  for (int j = team.lane(); j < size; j += Team::kSize) {
    spectrum[folded_place(j, log_degree - 1)] = {static_cast<double>(coefficients[j]),
                                                 static_cast<double>(coefficients[j + size])};
  }
  fft(team, spectrum, size);
}

}  // namespace gpusign
