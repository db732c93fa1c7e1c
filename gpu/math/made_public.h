// Marks the places where a value that comes from a secret stops being one. Only after that may a
// branch or an address depend on it. The marks change nothing; tests/secrets/taint_check.cpp hears
// of them through a hook, so that Valgrind can check the very objects that are shipped.
#pragma once

#include "gpu/base/portable.h"

namespace gpusign {

// The hook, which is null except in that test.
inline void (*on_made_public)(const void* bytes, size_t size, const char* reason) = nullptr;

// Declassifies `size` bytes. `reason` says why it is safe to show them.
GPUSIGN_HD void make_public([[maybe_unused]] const void* bytes, [[maybe_unused]] size_t size,
                            [[maybe_unused]] const char* reason) {
#ifndef __CUDA_ARCH__
  if (on_made_public != nullptr) [[unlikely]] {
    on_made_public(bytes, size, reason);
  }
#endif
}

// Declassifies a value in a register, where it stays if there is no hook.
template <class T>
GPUSIGN_HD T made_public(T value, [[maybe_unused]] const char* reason) {
#ifndef __CUDA_ARCH__
  if (on_made_public != nullptr) [[unlikely]] {
    T copy = value;
    on_made_public(&copy, sizeof copy, reason);
    return copy;
  }
#endif
  return value;
}

// The reasons that several schemes share.
namespace because {
inline constexpr const char* kKeyIsSound = "whether a key is sound is reported";
inline constexpr const char* kPublicKey = "it is part of the public key";
inline constexpr const char* kSalt = "a salt is published, and says nothing of other randomness";
inline constexpr const char* kRetry = "a retry starts afresh, and shows nothing of what failed";
inline constexpr const char* kSignature = "it is part of the finished signature";
}  // namespace because

}  // namespace gpusign
