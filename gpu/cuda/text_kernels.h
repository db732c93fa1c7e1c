#pragma once

#include "gpu/kernel/kernel.h"
#include "gpu/kernel/text_wave.h"

namespace gpusign {

// They launch DecodeText and HashText on the card.
void launch_decode_text(Queue queue, const TextWave& wave);
void launch_hash_text(Queue queue, const HashWave& wave);

}  // namespace gpusign
