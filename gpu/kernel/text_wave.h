// What the engine hands to a device's decoder and hasher of text, which run before a scheme's
// kernels.
#pragma once

#include <array>

#include "gpu/api/batch.h"

namespace gpusign {

// A message or a signature in the text, and where its bytes go.
struct TextPart {
  uint32_t offset;
  uint32_t out;  // A multiple of 8. The room there is `size`, rounded up to one.
  uint32_t size : 24;
  Coding coding : 8;
};
static_assert(sizeof(TextPart) == 12);

// One task's message and signature. A part with Coding::kNone is empty.
using TextTask = std::array<TextPart, 2>;

struct TextWave {
  const TextTask* tasks;
  const uint8_t* text;
  uint8_t* out;
  bool* well_formed;  // One for each task.
  uint32_t count;
};

struct HashWave {
  const TextHash* tasks;
  const uint8_t* text;
  uint8_t* out;
  uint32_t count;
};

}  // namespace gpusign
