#include "gpu/cuda/decode_text.h"
#include "gpu/kernel/cuda_launcher.cuh"
#include "gpu/kernel/decode_text.h"

namespace gpusign {

void launch_decode_text(Queue queue, const TextWave& wave) {
  CudaLauncher::launch<DecodeText>(queue, wave, wave.count);
}

}  // namespace gpusign
