// NTRUSolve (Falcon, Algorithm 6): completes a short pair (f, g) to an NTRU basis, on the host. Its
// running time depends on f and g.
#pragma once

#include <optional>
#include <span>

#include "gpu/base/secret.h"

namespace gpusign {

struct NtruCompletion {
  SecretVector<int32_t> big_f;
  SecretVector<int32_t> big_g;
};

// The (F, G) with fG - gF = q in Z[x]/(x^n + 1) that is Babai-reduced: every coefficient of
// (Ff* + Gg*)/(ff* + gg*) lies in [-1/2, 1/2], up to rounding error. Ties apart there is only one,
// so any solver that reduces fully finds the same. The equation is tested exactly before returning.
//
// Gives nothing if f = 0, if the resultants of f and g with x^n + 1 share a factor, or if binary64
// cannot resolve the answer. For a pair of Falcon's size the last takes some |f(ζ)| below about
// 2^-18, which about one random f in 2^40 has.
//
// Throws std::invalid_argument unless f and g have the same size n, a power of two from 2 to 1024.
// Thread-safe. Opens a GmpWipingScope, whose effect on GMP outlasts the call.
std::optional<NtruCompletion> ntru_solve(std::span<const int32_t> f, std::span<const int32_t> g,
                                         int32_t q);

}  // namespace gpusign
