// ECDSA verification (FIPS 186-5, 6.4.2), one thread to a signature.
#pragma once

#include "gpu/schemes/classical/hash.h"
#include "gpu/schemes/classical/point_tables.h"

namespace gpusign::classical {

// The DER of an Ecdsa-Sig-Value (RFC 3279, 2.2.3). Its lengths all take one byte on these curves.
inline constexpr int kLeastEcdsaSignatureBytes = 8;
constexpr int most_ecdsa_signature_bytes(int scalar_bytes) { return 2 + 2 * (3 + scalar_bytes); }

// Reads r or s at `at`, and moves on. False unless it is a DER INTEGER from 1 to n - 1.
template <class C>
GPUSIGN_HD bool read_scalar(const uint8_t* bytes, int size, int& at, Integer<C>& value) {
  if (size - at < 3 || bytes[at] != 0x02) return false;
  int length = bytes[at + 1];
  const uint8_t* content = bytes + at + 2;
  at += 2 + length;
  if (length == 0 || at > size || content[0] >= 0x80) return false;
  if (content[0] == 0) {  // It may only keep the next byte's top bit from being the sign.
    if (length == 1 || content[1] < 0x80) return false;
    ++content;
    --length;
  }
  value = limbs_of_bytes<C::kBytes / 4>(content, length);
  return length <= C::kBytes && is_below(value, GroupOrder<C>::value());
}

template <class C>
GPUSIGN_HD bool read_signature(const uint8_t* bytes, int size, Integer<C>& r, Integer<C>& s) {
  static_assert(most_ecdsa_signature_bytes(C::kBytes) < 0x80);
  int at = 2;
  return bytes[0] == 0x30 && bytes[1] == size - 2 && read_scalar<C>(bytes, size, at, r) &&
         read_scalar<C>(bytes, size, at, s) && at == size;
}

template <class C>
struct EcdsaScratch {
  Scalar<C> s;  // Its inverse, after InvertScalars.
  Integer<C> r;
  Digest digest;
};

template <class C>
GPUSIGN_HD EcdsaScratch<C>& ecdsa_scratch(const Wave& wave, uint32_t index) {
  return static_cast<EcdsaScratch<C>*>(wave.scratch)[index];
}

// Steps 1 and 2: r and s, and the message's hash.
template <class C>
struct UnpackEcdsa : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const Wave& wave, uint32_t index,
                             NoShared& /*shared*/) {
    const Task task = wave.tasks[index];
    EcdsaScratch<C>& scratch = ecdsa_scratch<C>(wave, index);
    Integer<C> s{};
    const bool well_formed = method_of(task).kind == ClassicalMethod::kEcdsa &&
                             read_signature<C>(task.signature, task.signature_size, scratch.r, s);
    wave.outcomes[index] = {well_formed ? Result::kUnfinished : Result::kRejected, 0};
    // A zero would spoil the inverses of its whole group.
    scratch.s = well_formed ? Scalar<C>(s) : Scalar<C>::one();
    if (well_formed) hash_message(task, scratch.digest);
  }
};

// Step 4: 1/s modulo n, for a group of signatures that share one inversion.
template <class C>
struct InvertScalars : ThreadKernel {
  static constexpr uint32_t kGroup = 8;

  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const Wave& wave, uint32_t index,
                             NoShared& /*shared*/) {
    const uint32_t first = index * kGroup;
    std::array<Scalar<C>, kGroup> values;
    for (uint32_t i = 0; i < kGroup; ++i) {
      values[i] = first + i < wave.count ? ecdsa_scratch<C>(wave, first + i).s : Scalar<C>::one();
    }
    invert_all(values);
    for (uint32_t i = 0; i < kGroup && first + i < wave.count; ++i) {
      ecdsa_scratch<C>(wave, first + i).s = values[i];
    }
  }
};

// Whether the point's affine x is r modulo n. Since n < p < 2n, it is then r, or r + n if that is
// below p. The comparison is made with x·z², which saves an inversion.
template <class C>
GPUSIGN_HD bool has_x_modulo_n(const Point<C>& point, Integer<C> r) {
  if (point.is_at_infinity()) return false;
  const Coordinate<C> zz = point.z * point.z;
  if ((Coordinate<C>(r) * zz - point.x).is_zero()) return true;
  return add_limbs(r, GroupOrder<C>::value()) == 0 && is_below(r, FieldPrime<C>::value()) &&
         (Coordinate<C>(r) * zz - point.x).is_zero();
}

// Step 3, and steps 5 to 9: whether (e/s)·G + (r/s)·Q has r as its x.
template <class Tables>
struct CheckPoint : ThreadKernel {
  using C = typename Tables::Curve;

  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const Wave& wave, uint32_t index,
                             NoShared& /*shared*/) {
    Outcome& outcome = wave.outcomes[index];
    if (outcome.result != Result::kUnfinished) return;
    const Task task = wave.tasks[index];
    const EcdsaScratch<C>& scratch = ecdsa_scratch<C>(wave, index);
    // The hash's leftmost bits, as many as n has.
    const int e_bytes = smaller(digest_bytes(method_of(task).hash), int{C::kBytes});
    const Scalar<C> e(limbs_of_bytes<C::kBytes / 4>(scratch.digest.data(), e_bytes));
    const Point<C> point = in_main_memory<Tables>(task.key).combine(
        {(e * scratch.s).integer(), (Scalar<C>(scratch.r) * scratch.s).integer()});
    outcome.result = has_x_modulo_n(point, scratch.r) ? Result::kAccepted : Result::kRejected;
  }
};

}  // namespace gpusign::classical
