#pragma once

#include "gpu/schemes/classical/libcrypto.h"

namespace gpusign::classical {

inline constexpr KeyKind kP256 = {"EC", ClassicalMethod::kEcdsa, "prime256v1"};
inline constexpr KeyKind kP384 = {"EC", ClassicalMethod::kEcdsa, "secp384r1"};
inline constexpr KeyKind kRsa2048 = {"RSA", ClassicalMethod::kRsaPkcs1, nullptr, 2048};
inline constexpr KeyKind kRsa3072 = {"RSA", ClassicalMethod::kRsaPkcs1, nullptr, 3072};
inline constexpr KeyKind kRsa4096 = {"RSA", ClassicalMethod::kRsaPkcs1, nullptr, 4096};

// The engine's verifier for one of the kinds above, which for RSA also takes shorter moduli. Null
// for any other kind.
const Algorithm* verifier_of(const KeyKind& kind);

}  // namespace gpusign::classical
