// The ways in which an input file spells a message or a signature, which the engine can decode.
#pragma once

#include <cstdint>

namespace gpusign {

enum class Coding : uint8_t {
  kNone,    // It is not in the file's text, but already decoded.
  kBytes,   // The bytes themselves, at any alignment.
  kHex,     // In either case.
  kBase64,  // In either alphabet, with no padding.
};

// The bytes that `size` characters stand for, if they are well formed.
constexpr uint32_t decoded_size(Coding coding, uint32_t size) {
  if (coding == Coding::kHex) return size / 2;
  return coding == Coding::kBase64 ? static_cast<uint32_t>(uint64_t{size} * 3 / 4) : size;
}

}  // namespace gpusign
