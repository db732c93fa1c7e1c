// The Falcon tree, which ffSampling needs beyond the basis. A key with a leaf outside (σ_min,
// σ_max] could leak, and is refused.
#pragma once

#include <cmath>

#include "gpu/math/gaussian.h"
#include "gpu/schemes/falcon/basis.h"

namespace gpusign::falcon {

// A basis with its Falcon tree, which lies flat. The root's children own places [0, n/2) and [n/2,
// n); a node with 2H places from `at` gives the lower H to child 0 and the upper H to child 1.
// Below the root the Gram matrix comes from splitting a real spectrum D, so L10 is a real multiple
// of the FFT root ζ, and only that multiple, the slope, is kept.
template <class P>
struct SigningKey : Basis<P> {
  // ffLDL* (Algorithm 9) one level at a time, then the leaves' normalization (Algorithm 4, steps 6
  // and 7). For D(ζ) = a and D(-ζ) = b, the node's L10 is ζ(a - b)/(a + b), and its children are
  // made from (a + b)/2 and 2ab/(a + b).
  template <class Team>
  GPUSIGN_HD bool precompute(const Team& team, Diagonal<P>& diagonal) {
    for (int level = P::kLogDegree - 2; level >= 0; --level) {
      const int half = 1 << level;
      GPUSIGN_UNROLL(2)
      for (int pair = team.lane(); pair < P::kSpectrumSize; pair += Team::kSize) {
        const int low = lower_place(pair, half);
        const double a = diagonal[low];
        const double b = diagonal[low + half];
        const double inverse_sum = 1 / (a + b);
        slopes[level][pair] = (a - b) * inverse_sum;
        diagonal[low] = (a + b) * 0.5;
        diagonal[low + half] = 2 * a * b * inverse_sum;
      }
      team.sync();
    }
    bool sound = true;
    for (int i = team.lane(); i < P::kDegree; i += Team::kSize) {
      const double inverse_width = sqrt(diagonal[i]) * P::kInverseSigma;
      inverse_widths[i] = inverse_width;
      sound &= inverse_width * P::kSigmaMin < 1;
      sound &= inverse_width * gaussian::kSigmaMax >= 1;
    }
    return sound;
  }

  std::array<std::array<double, P::kSpectrumSize>, P::kLogDegree - 1> slopes;  // [log H][at/2 + p]
  std::array<double, P::kDegree> inverse_widths;  // 1/σ′ of each leaf
};

}  // namespace gpusign::falcon
