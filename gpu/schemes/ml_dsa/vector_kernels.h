// What the vector code exports, for each instruction set.
#pragma once

#include "gpu/base/instruction_set.h"
#include "gpu/base/secret.h"
#include "gpu/kernel/kernel.h"
#include "gpu/schemes/ml_dsa/params.h"

namespace gpusign::ml_dsa {

// A source of rnd, the randomness of a hedged signature, for one task of a wave.
using DrawRnd = void (*)(const Wave& wave, uint32_t index, Hash& rnd);

// The DrawRnd of `Coins`, which is StreamCoins except where a test supplies a known answer's rnd.
template <class Coins>
void draw_rnd(const Wave& wave, uint32_t index, Hash& rnd) {
  ChaChaBlock block = Coins(wave.secret, wave.first_stream + index).block(0, 0);
  std::memcpy(rnd.data(), block.data(), sizeof rnd);
  explicit_bzero(&block, sizeof block);
}

template <class P, InstructionSet kSet>
struct VectorCode {
  static const Kernels* kernels();
  // What kernels()->sign runs, with draw_rnd<StreamCoins>.
  static void sign(const Wave& wave, DrawRnd draw);
  // The vector form of keygen.h's function of this name.
  static void complete_secret_key(const SecretBytes& rho_prime, SecretBytes& key);
};

}  // namespace gpusign::ml_dsa
