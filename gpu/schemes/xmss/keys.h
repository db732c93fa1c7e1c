// Expanded keys, and the hashes of a message under them.
#pragma once

#include "gpu/schemes/kernel.h"
#include "gpu/schemes/xmss/hashes.h"

namespace gpusign::xmss {

// A verifier's has only the first three.
struct alignas(16) Key {
  Node root;
  Node seed;
  Node seeded;        // PRF under SEED
  Node chain_secret;  // PRF_keygen under SK_SEED
  Node randomizing;   // PRF under SK_PRF
};

GPUSIGN_HD void expand_public_part(const uint8_t* encoded, Key& key) {
  key.root = load_node(encoded + kRootAt);
  key.seed = load_node(encoded + kSeedAt);
  key.seeded = keyed_state(kPrf, key.seed);
}

GPUSIGN_HD void expand_secret_key(const uint8_t* encoded, Key& key) {
  expand_public_part(encoded, key);
  key.chain_secret = keyed_state(kPrfKeygen, load_node(encoded + kChainSeedAt));
  key.randomizing = keyed_state(kPrf, load_node(encoded + kPrfKeyAt));
}

GPUSIGN_HD Node checksum_of(const uint8_t* secret_key) {
  return finish_hash(sha2_initial_state<uint32_t>(), 0, secret_key, kChecksumAt);
}

struct KeyJob {
  KeyWave wave;
  int height;
  bool secret;
};

struct ExpandKey : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const KeyJob& job, uint32_t index,
                             Shared& /*shared*/) {
    const KeyTask& task = job.wave.tasks[index];
    Key& key = *static_cast<Key*>(task.expanded);
    bool sound = load_word(task.encoded) == identifier_of(job.height);
    if (job.secret) {
      expand_secret_key(task.encoded, key);
      sound &=
          made_public(same_node(checksum_of(task.encoded), load_node(task.encoded + kChecksumAt)),
                      because::kKeyIsSound);
    } else {
      expand_public_part(task.encoded, key);
    }
    if (task.public_key != nullptr) std::memcpy(task.public_key, task.encoded, kPublicKeyBytes);
    job.wave.outcomes[index].result = sound ? Result::kAccepted : Result::kRejected;
  }
};

// Algorithm 12's r.
GPUSIGN_HD Node randomizer_of(const Key& key, uint32_t leaf) {
  return made_public(compress_once(key.randomizing, block_of(node_of(leaf), padding_of(96))),
                     because::kSignature);
}

// What the host makes of a long message.
struct Digest {
  Node hash;        // H_msg,
  Node randomizer;  // under this
  uint32_t leaf;    // and this.
};

// False if the host hashed the message under another r or index.
GPUSIGN_HD bool hash_message(const Task& task, const Node& randomizer, uint32_t leaf, Node& hash) {
  if (task.digested) {
    const auto digest = load_aligned<Digest>(task.message);
    hash = digest.hash;
    return same_node(digest.randomizer, randomizer) && digest.leaf == leaf;
  }
  const Node& root = static_cast<const Key*>(task.key)->root;
  const Node state =
      compress_once(keyed_state(kMessage, randomizer), block_of(root, node_of(leaf)));
  hash = finish_hash(state, 4 * kNodeBytes, task.message, task.message_size);
  return true;
}

}  // namespace gpusign::xmss
