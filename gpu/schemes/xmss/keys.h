// Expanded keys, and the hashes of a message under them.
#pragma once

#include "gpu/kernel/kernel.h"
#include "gpu/schemes/xmss/hashes.h"

namespace gpusign::xmss {

// An expanded key. A verifier's has only the first three fields.
struct alignas(16) Key {
  Node root;
  Node seed;
  Node seed_state;     // keyed_state of PRF under SEED
  Node sk_seed_state;  // keyed_state of PRF_keygen under SK_SEED
  Node sk_prf_state;   // keyed_state of PRF under SK_PRF
};

GPUSIGN_HD void expand_public_part(const uint8_t* encoded, Key& key) {
  key.root = load_node(encoded + kRootAt);
  key.seed = load_node(encoded + kSeedAt);
  key.seed_state = keyed_state(kPrf, key.seed);
}

GPUSIGN_HD void expand_secret_key(const uint8_t* encoded, Key& key) {
  expand_public_part(encoded, key);
  key.sk_seed_state = keyed_state(kPrfKeygen, load_node(encoded + kSkSeedAt));
  key.sk_prf_state = keyed_state(kPrf, load_node(encoded + kSkPrfAt));
}

GPUSIGN_HD Node checksum_of(const uint8_t* secret_key) {
  return finish_hash(sha2_initial_state<uint32_t>(), 0, secret_key, kChecksumAt);
}

struct KeyArgs {
  KeyWave wave;
  int height;
  bool secret;
};

struct ExpandKey : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const KeyArgs& args, uint32_t index,
                             Shared& /*shared*/) {
    const KeyTask& task = args.wave.tasks[index];
    Key& key = *static_cast<Key*>(task.expanded);
    bool sound = load_word(task.encoded) == identifier_of(args.height);
    if (args.secret) {
      expand_secret_key(task.encoded, key);
      sound &=
          made_public(same_node(checksum_of(task.encoded), load_node(task.encoded + kChecksumAt)),
                      because::kKeyIsSound);
    } else {
      expand_public_part(task.encoded, key);
    }
    if (task.public_key != nullptr) std::memcpy(task.public_key, task.encoded, kPublicKeyBytes);
    args.wave.outcomes[index].result = sound ? Result::kAccepted : Result::kRejected;
  }
};

// r = PRF(SK_PRF, toByte(idx_sig, 32)), of XMSS_sign (Algorithm 12).
GPUSIGN_HD Node randomizer_of(const Key& key, uint32_t idx_sig) {
  return made_public(compress_once(key.sk_prf_state, block_of(to_byte(idx_sig), padding_of(96))),
                     because::kSignature);
}

// What the kernels get in place of a long message: its H_msg, and the r and idx_sig that went in.
struct Digest {
  Node hash;
  Node randomizer;
  uint32_t idx_sig;
};

// Sets `hash` to H_msg(r ‖ root ‖ toByte(idx_sig, n), M) (Algorithms 12 and 14). False if the host
// hashed the message under another r or idx_sig.
GPUSIGN_HD bool hash_message(const Task& task, const Node& randomizer, uint32_t idx_sig,
                             Node& hash) {
  if (task.digested) {
    const auto digest = load_aligned<Digest>(task.message);
    hash = digest.hash;
    return same_node(digest.randomizer, randomizer) && digest.idx_sig == idx_sig;
  }
  const Node& root = static_cast<const Key*>(task.key)->root;
  const Node state =
      compress_once(keyed_state(kHMsg, randomizer), block_of(root, to_byte(idx_sig)));
  hash = finish_hash(state, 4 * kNodeBytes, task.message, task.message_size);
  return true;
}

}  // namespace gpusign::xmss
