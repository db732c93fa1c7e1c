// treeSig and XMSS_sign (RFC 8391, Algorithms 11 and 12). The authentication path comes with the
// task, so no kernel needs the tree. A signature follows from key, idx_sig and message alone, and
// is never tried again.
#pragma once

#include "gpu/schemes/xmss/chains.h"

namespace gpusign::xmss {

// Writes idx_sig, r and auth, and plans the chains of sig_ots.
struct BeginSignature {
  GPUSIGN_HD static void run(const WaveArgs& args, uint32_t index) {
    const Task& task = args.wave.tasks[index];
    const uint32_t idx_sig = load_word(task.context);
    const Node randomizer = randomizer_of(args.key(index), idx_sig);
    store_word(task.signature, idx_sig);
    store_node(task.signature + kRandomizerAt, randomizer);
    for (int at = 0; at < args.height * kNodeBytes; at += 4) {
      store_word(task.signature + kAuthAt + at, load_word(task.context + kLeafAuthAt + at));
    }
    Node hash;
    hash_message(task, randomizer, idx_sig, hash);  // The self-check catches a mismatch.
    args.scratch(index).idx_sig = idx_sig;
    plan_chains(args, index, hash, true);
  }
};

// The WOTS+ private key, by PRF_keygen, a lane to each chain. It lies in scratch only until
// RunChains puts the signature's values in its place.
template <class Sha>
struct DeriveWotsSecrets {
  GPUSIGN_HD static void run(const WaveArgs& args, uint32_t group) {
    const uint32_t first = group * Sha::kWidth;
    const Hashes<Sha> hashes(args.chains() - first);
    Nodes<Sha::kWidth> secret{};
    Nodes<Sha::kWidth> seed{};
    Nodes<Sha::kWidth> address{};
    for (int lane = 0; lane < hashes.lanes(); ++lane) {
      const uint32_t chain = first + lane;
      secret.set(lane, args.key(chain / kWotsLen).sk_seed_state);
      seed.set(lane, args.key(chain / kWotsLen).seed);
      address.set(lane, ots_address(args.scratch(chain / kWotsLen).idx_sig, chain % kWotsLen, 0));
    }
    secret = hashes.prf_keygen(secret, seed, address);
    for (int lane = 0; lane < hashes.lanes(); ++lane) {
      args.node(first + lane) = secret.get(lane);
    }
#ifndef __CUDA_ARCH__
    explicit_bzero(&secret, sizeof secret);
#endif
  }
};

// Writes sig_ots.
struct WriteChains {
  GPUSIGN_HD static void run(const WaveArgs& args, uint32_t chain) {
    store_node(args.in_signature(chain), args.node(chain));
    make_public(args.in_signature(chain), kNodeBytes, because::kSignature);
  }
};

}  // namespace gpusign::xmss
