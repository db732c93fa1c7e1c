// Mitaka's sampler with its draws given, and the verifier's last kernel on its own.
#pragma once

#include "gpu/schemes/mitaka/sign.h"

namespace gpusign::test {

// For each row of the basis.
template <class P>
struct Trace {
  std::array<mitaka::Spectrum<P>, 2> noise;
  std::array<mitaka::Spectrum<P>, 2> integers;  // folded
  std::array<mitaka::Spectrum<P>, 2> centres;   // folded; filled in by the replay
};

// In place of the run's secret, the wave points at a Trace.
template <class P>
class TracedDraws {
 public:
  GPUSIGN_HD TracedDraws(const Wave& wave, uint32_t /*index*/)
      : trace_(*reinterpret_cast<Trace<P>*>(const_cast<ChaChaKey*>(wave.secret))) {}

  [[nodiscard]] GPUSIGN_HD std::array<Complex, 2> noise(int row, int p) const {
    return {trace_.noise[row][p], trace_.noise[row][p + P::kSpectrumSize / 2]};
  }

  template <class Team>
  GPUSIGN_HD void sample_integers(const Team& team, int row, Complex* centres) const {
    for (int p = team.lane(); p < P::kSpectrumSize; p += Team::kSize) {
      trace_.centres[row][p] = centres[p];
      centres[p] = trace_.integers[row][p];
    }
  }

 private:
  Trace<P>& trace_;
};

struct MitakaReplay {
  void (*sample)(Queue, const Wave&, uint32_t count);
  void (*check_norm)(Queue, const Wave&, uint32_t count);
};

template <class P, class Launcher>
MitakaReplay make_mitaka_replay() {
  return {Launcher::template launch<mitaka::HybridSampler<P, TracedDraws<P>>, Wave>,
          Launcher::template launch<falcon::CheckNorm<P>, Wave>};
}

MitakaReplay cuda_mitaka_replay(int degree);

}  // namespace gpusign::test
