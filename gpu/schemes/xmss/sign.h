// Algorithms 11 and 12. The path comes with the task, so no kernel needs the tree. A signature
// follows from key, leaf and message alone, and is never tried again.
#pragma once

#include "gpu/schemes/xmss/chains.h"

namespace gpusign::xmss {

// Writes all but the chains.
struct BeginSignature {
  GPUSIGN_HD static void run(const Job& job, uint32_t index) {
    const Task& task = job.wave.tasks[index];
    const uint32_t leaf = load_word(task.context);
    const Node randomizer = randomizer_of(job.key(index), leaf);
    store_word(task.signature, leaf);
    store_node(task.signature + kRandomizerAt, randomizer);
    for (int at = 0; at < job.height * kNodeBytes; at += 4) {
      store_word(task.signature + kPathAt + at, load_word(task.context + kLeafPathAt + at));
    }
    Node hash;
    hash_message(task, randomizer, leaf, hash);  // The self-check minds a mismatch.
    job.scratch(index).leaf = leaf;
    plan_chains(job, index, hash, true);
  }
};

// The secrets lie in scratch only until WalkChains puts the signature's values in their place.
template <class Sha>
struct DeriveSecrets {
  GPUSIGN_HD static void run(const Job& job, uint32_t group) {
    const uint32_t first = group * Sha::kWidth;
    const Hashes<Sha> hashes(job.chains() - first);
    Nodes<Sha::kWidth> secret{};
    Nodes<Sha::kWidth> seed{};
    Nodes<Sha::kWidth> address{};
    for (int lane = 0; lane < hashes.lanes(); ++lane) {
      const uint32_t chain = first + lane;
      secret.set(lane, job.key(chain / kChains).chain_secret);
      seed.set(lane, job.key(chain / kChains).seed);
      address.set(lane, chain_address(job.scratch(chain / kChains).leaf, chain % kChains, 0));
    }
    secret = hashes.chain_secret(secret, seed, address);
    for (int lane = 0; lane < hashes.lanes(); ++lane) {
      job.node(first + lane) = secret.get(lane);
    }
#ifndef __CUDA_ARCH__
    explicit_bzero(&secret, sizeof secret);
#endif
  }
};

struct WriteChains {
  GPUSIGN_HD static void run(const Job& job, uint32_t chain) {
    store_node(job.in_signature(chain), job.node(chain));
    make_public(job.in_signature(chain), kNodeBytes, because::kSignature);
  }
};

}  // namespace gpusign::xmss
