#pragma once

#include "gpu/kernel/kernel.h"
#include "gpu/kernel/text_wave.h"

namespace gpusign {

// Launches DecodeText on the card.
void launch_decode_text(Queue queue, const TextWave& wave);

}  // namespace gpusign
