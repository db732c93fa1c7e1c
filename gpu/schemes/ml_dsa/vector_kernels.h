// What the vector code exports, for each instruction set.
#pragma once

#include "gpu/instruction_set.h"
#include "gpu/schemes/kernel.h"
#include "gpu/schemes/ml_dsa/params.h"
#include "gpu/secret.h"

namespace gpusign::ml_dsa {

// The randomness of a wave's task.
using DrawHedge = void (*)(const Wave& wave, uint32_t index, Hash& fresh);

// `Coins` is StreamCoins, except where a test supplies the randomness of a known answer.
template <class Coins>
void draw_hedge(const Wave& wave, uint32_t index, Hash& fresh) {
  ChaChaBlock block = Coins(wave.secret, wave.first_stream + index).block(0, 0);
  std::memcpy(fresh.data(), block.data(), sizeof fresh);
  explicit_bzero(&block, sizeof block);
}

template <class P, InstructionSet kSet>
struct VectorCode {
  static const Kernels* kernels();
  // What kernels()->sign runs, with draw_hedge<StreamCoins>.
  static void sign(const Wave& wave, DrawHedge draw);
  // As in keygen.h.
  static void grow_secret_key(const SecretBytes& secret_seed, SecretBytes& key);
};

}  // namespace gpusign::ml_dsa
