// Expands an encoded secret key for Falcon or Mitaka, or refuses it. It makes the checks of
// ../basis.h and gives the same bits, one key at a time.
#pragma once

#include "gpu/math/vector/fft.h"
#include "gpu/math/vector/ntt12289.h"
#include "gpu/schemes/falcon/basis.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::falcon::inline HWY_NAMESPACE {

// One key's expansion. Each check is folded into one flag with no branch; only the final answer is
// public. It lives on the stack, which the engine wipes.
template <class P>
class BasisExpander {
 public:
  // Fills in the basis and the root's diagonal, and says whether they are sound.
  HWY_NOINLINE bool expand(const uint8_t* bytes, Basis<P>& key, Diagonal<P>& diagonal) {
    const EncodedSecretKey<P> encoded(bytes);
    bool sound = bytes[0] == P::kSecretKeyHeader;
    sound &= decode(encoded.f, f_);
    sound &= decode(encoded.g, g_);
    sound &= decode(encoded.big_f, big_f_);
    sound &= complete_basis(key.verifying);
    transform({&f_, &g_, &big_f_, &big_g_}, {&key.f, &key.g, &key.big_f, &key.big_g});
    sound &= ldl_of_root(key, diagonal);
    return sound;
  }

 private:
  using Residues = mod12289::Residues;
  using Ntt = mod12289::Transform<P::kLogDegree>;
  static constexpr int kResidues = mod12289::kResidues;
  struct alignas(64) Polynomial : std::array<int16_t, P::kDegree> {};

  // Reads a polynomial (section 3.11.5). False if a field has the forbidden value.
  template <int kBits>
  static bool decode(SignedFields<kBits> encoded, Polynomial& a) {
    for (int i = 0; i < P::kDegree; i += 8) {  // Eight fields fill kBits bytes.
      const SignedFields<kBits> eight = {encoded.fields + i / 8 * kBits};
      unrolled<8>([&](auto k) HWY_ATTR { a[i + k] = static_cast<int16_t>(eight[k]); });
    }
    return is_within(a, -encoded.kForbidden - 1);
  }

  static bool is_within(const Polynomial& a, int16_t bound) {
    Residues largest = splat<int16_t>(0);
    for (int i = 0; i < P::kDegree; i += kResidues) {
      largest = hn::Max(largest, hn::Abs(load(&a[i])));
    }
    return hn::AllFalse(kFull<int16_t>, largest > splat(bound));
  }

  // Computes h = g/f (Algorithm 4, step 9) and G = hF, modulo q. False if f has no inverse or G is
  // too large.
  bool complete_basis(VerifyingKey<P>& verifying) {
    using mod12289::centre, mod12289::multiply;
    constexpr int kBound = 1 << (kBigFBits - 1);
    Polynomial inverse;
    Ntt::template forward<kBound>(f_.data(), inverse.data());
    Ntt::template forward<kBound>(g_.data(), verifying.data());
    Ntt::template forward<kBound>(big_f_.data(), big_g_.data());
    mod12289::invert_each(inverse);
    const Residues scale = splat<int16_t>(mod12289::inverse_degree(P::kLogDegree));
    Residues least = splat<int16_t>(1);
    for (int i = 0; i < P::kDegree; i += kResidues) {
      const Residues over_f = load(&inverse[i]);
      const Residues h = centre(multiply(multiply(load(&verifying[i]), over_f), scale));
      least = hn::Min(least, hn::Abs(over_f));
      store(h, &verifying[i]);
      store(multiply(load(&big_g_[i]), h), &big_g_[i]);
    }
    Ntt::unscaled_inverse(big_g_.data());
    for (int i = 0; i < P::kDegree; i += kResidues) store(centre(load(&big_g_[i])), &big_g_[i]);
    bool sound = hn::AllFalse(kFull<int16_t>, least == splat<int16_t>(0));
    sound &= is_within(big_g_, kMaxBigCoefficient);
    return sound;
  }

  // The FFT of four polynomials, a lane to each.
  static void transform(const std::array<Polynomial*, 4>& from,
                        const std::array<Spectrum<P>*, 4>& to) {
    std::array<Complexes, P::kSpectrumSize> spectra;
    for (int first = 0; first < 4; first += kReals) {
      ShortPolynomials lanes;
      for (int lane = 0; lane < kReals; ++lane) lanes[lane] = from[(first + lane) % 4]->data();
      to_spectra(lanes, P::kLogDegree, spectra.data());
      for (int lane = 0; lane < std::min(kReals, 4); ++lane) {
        for (int p = 0; p < P::kSpectrumSize; ++p) {
          (*to[first + lane])[p] = {part_of(spectra[p], lane), part_of(spectra[p], kReals + lane)};
        }
      }
    }
  }

  // LDL* (Algorithm 8) of the basis's Gram matrix, with a lane to each root. False unless
  // fG - gF = q over the integers.
  static bool ldl_of_root(Basis<P>& key, Diagonal<P>& diagonal) {
    const Complexes q = {splat<double>(kQ), splat(0.0)};
    bool sound = true;
    for (int p = 0; p < P::kSpectrumSize; p += kReals) {
      const Complexes f = load_complexes(&key.f[p]);
      const Complexes g = load_complexes(&key.g[p]);
      const Complexes big_f = load_complexes(&key.big_f[p]);
      const Complexes big_g = load_complexes(&key.big_g[p]);
      sound &= hn::AllTrue(kFull<double>, squared_norm(f * big_g - g * big_f - q) < splat(1.0));
      const Reals first = squared_norm(f) + squared_norm(g);
      const Reals inverse = splat(1.0) / first;
      store_complexes((big_g * conjugate(g) + big_f * conjugate(f)) * inverse, &key.root_l[p]);
      store(first, &diagonal[p]);
      store(splat(double{kQ} * kQ) * inverse, &diagonal[P::kSpectrumSize + p]);
    }
    return sound;
  }

  Polynomial f_;
  Polynomial g_;
  Polynomial big_f_;
  Polynomial big_g_;
};

// Writes the public key of an expanded one.
template <class P>
void write_public_key(const VerifyingKey<P>& verifying, uint8_t* out) {
  VerifyingKey<P> coefficients = verifying;
  mod12289::Transform<P::kLogDegree>::unscaled_inverse(coefficients.data());
  mod12289::Polynomial<P::kLogDegree> h;
  for (int i = 0; i < P::kDegree; ++i) h[i] = coefficients[i];
  encode_public_key<P>(SoloTeam{}, h, out);
}

// What the kernel ExpandSigningKey does. The sampler's own precomputation is the scalar code's.
template <class P, class Key>
void expand_signing_keys(Queue /*queue*/, const KeyWave& wave) {
  BasisExpander<P> expander;
  Diagonal<P> diagonal;
  for (uint32_t index = 0; index < wave.count; ++index) {
    const KeyTask task = wave.tasks[index];
    auto& key = *static_cast<Key*>(task.expanded);
    bool sound = expander.expand(task.encoded, key, diagonal);
    sound &= key.precompute(SoloTeam{}, diagonal);
    sound = made_public(sound, because::kKeyIsSound);
    wave.outcomes[index] = {sound ? Result::kAccepted : Result::kRejected, 0};
    if (!sound) continue;
    make_public(&key.verifying, sizeof key.verifying, because::kPublicKey);
    if (task.public_key != nullptr) write_public_key<P>(key.verifying, task.public_key);
  }
}

}  // namespace gpusign::falcon::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
