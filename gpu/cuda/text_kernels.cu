#include "gpu/cuda/text_kernels.h"
#include "gpu/kernel/cuda_launcher.cuh"
#include "gpu/kernel/decode_text.h"
#include "gpu/kernel/hash_text.h"

namespace gpusign {

void launch_decode_text(Queue queue, const TextWave& wave) {
  CudaLauncher::launch<DecodeText>(queue, wave, wave.count);
}

void launch_hash_text(Queue queue, const HashWave& wave) {
  CudaLauncher::launch<HashText>(queue, wave, wave.count);
}

}  // namespace gpusign
