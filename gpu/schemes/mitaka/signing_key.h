// The hybrid sampler's precomputation: what it needs of a key beyond the basis.
#pragma once

#include <cmath>

#include "gpu/schemes/falcon/basis.h"
#include "gpu/schemes/mitaka/params.h"

namespace gpusign::mitaka {

using falcon::Spectrum;

template <class P>
struct SigningKey : falcon::Basis<P> {
  // Computes g*/D, and σi = √(σ²/‖b̃i‖² - r²) at each root. False if a radicand is negative: the
  // key's quality is then too poor for the set's σ.
  template <class Team>
  GPUSIGN_HD bool precompute(const Team& team, const falcon::Diagonal<P>& diagonal) {
    bool sound = true;
    for (int p = team.lane(); p < P::kSpectrumSize; p += Team::kSize) {
      projection[p] = conjugate(this->g[p]) * (1 / diagonal[p]);
      GPUSIGN_UNROLL(2)
      for (int row = 0; row < 2; ++row) {
        const double variance =
            P::kSigmaSquared / diagonal[row * P::kSpectrumSize + p] - kSmoothingSquared;
        sound &= variance >= 0;
        noise_widths[row][p] = sqrt(variance);
      }
    }
    return sound;
  }

  Spectrum<P> projection;                                            // g*/D
  std::array<std::array<double, P::kSpectrumSize>, 2> noise_widths;  // σ1 and σ2
};

}  // namespace gpusign::mitaka
