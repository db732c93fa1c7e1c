#include "gpu/math/vector/fft.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::inline HWY_NAMESPACE {
namespace {

// Rounds x, with |x| < 2^31. The low 32 bits of each lane are the nearest integer.
HWY_INLINE Vec<int64_t> nearest(Reals x) {
#if HWY_TARGET == HWY_NEON
  return Vec<int64_t>(vcvtnq_s64_f64(x.raw));
#else
  return as_lanes_of<int64_t>(x + splat(0x1.8p52));
#endif
}

template <class Step>
HWY_INLINE void run_level(Complexes* values, int size, int half, const Step& step) {
  for (Complexes* node = values; node < values + size; node += 2 * half) {
    for_each_root(half,
                  [&](int p, Complexes root) HWY_ATTR { step(node[p], node[p + half], root); });
  }
}

}  // namespace

HWY_FLATTEN void fft(Complexes* values, int size) {
  for (int half = 1; half < size; half *= 2) {
    run_level(values, size, half, [](Complexes& low, Complexes& high, Complexes root) HWY_ATTR {
      merge(low, high, root);
    });
  }
}

HWY_FLATTEN void inverse_fft(Complexes* values, int size) {
  for (int half = size / 2; half >= 1; half /= 2) {
    run_level(values, size, half, [](Complexes& low, Complexes& high, Complexes root) HWY_ATTR {
      split(low, high, root);
    });
  }
}

void to_spectra(const ShortPolynomials& from, int log_degree, Complexes* spectra) {
  const int size = 1 << (log_degree - 1);
  for (int j = 0; j < size; ++j) {
    Complexes& pair = spectra[folded_place(j, log_degree - 1)];
    for (int lane = 0; lane < kReals; ++lane) {
      set_part(pair, lane, from[lane][j]);
      set_part(pair, kReals + lane, from[lane][j + size]);
    }
  }
  fft(spectra, size);
}

void round_to_polynomials(Complexes* spectra, int log_degree, const ShortPolynomials& to) {
  const int size = 1 << (log_degree - 1);
  inverse_fft(spectra, size);
  for (int j = 0; j < size; ++j) {
    const Complexes pair = spectra[folded_place(j, log_degree - 1)];
    Lanes<int64_t> low;
    Lanes<int64_t> high;
    store(nearest(pair.re), low.data());
    store(nearest(pair.im), high.data());
    for (int lane = 0; lane < kReals; ++lane) {
      to[lane][j] = static_cast<int16_t>(low[lane]);
      to[lane][j + size] = static_cast<int16_t>(high[lane]);
    }
  }
}

}  // namespace gpusign::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
