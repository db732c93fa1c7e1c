// What the engine hands to a scheme's kernels. Every pointer here is an address on the processor
// that runs them, and bytes are aligned and padded as in a Batch.
//
// A kernel is a type with
//   kLanes      how many GPU lanes share one index, as a team
//   Shared      memory private to those lanes; NoShared if they need none
//   kSecret     whether Shared must be wiped afterwards
//   kRegisters  optional: the most that a GPU lane may have, so that more warps fit
//   run(team, wave, index, shared)
// and a launcher runs it for each index below a count:
//   Launcher::launch<Kernel>(queue, wave, count)
// The launcher's kWarpSize is the most lanes that it gives a team. A wave that would fill fewer
// than its kFewestWarps leaves the processor idle, so a scheme may spend the rest on a lower
// latency. Teams that share a warp must all run, so with 1 < kLanes < 32 the index can reach the
// next multiple of kMaxTeamsInWarp. Scratch is there for those spare teams; tasks are not.
#pragma once

#include "gpu/math/chacha20.h"
#include "gpu/math/made_public.h"

namespace gpusign {

inline constexpr uint32_t kMaxTeamsInWarp = 8;

struct NoShared {};

// The base of a kernel that gives each index one thread.
struct ThreadKernel {
  static constexpr int kLanes = 1;
  static constexpr bool kSecret = false;
  using Shared = NoShared;
};

enum class Result : uint8_t {
  kRejected,
  kUnfinished,  // No kernel has objected so far.
  kRetry,       // This attempt gave no signature; another, with new randomness, may.
  kAccepted,
};

// What the kernels report of one task or one key.
struct Outcome {
  Result result;
  uint16_t signature_size;
};

// One key's expansion, within a KeyWave.
struct KeyTask {
  const uint8_t* encoded;  // The engine has checked its length.
  void* expanded;
  uint8_t* public_key;  // Null, or where a signing key's public half goes.
};

// Keys of one scheme that are expanded together.
struct KeyWave {
  const KeyTask* tasks;
  Outcome* outcomes;
  uint32_t count;
};

// One item's work in a wave: a message to sign, or a signature to verify.
struct Task {
  const void* key;  // Expanded and found sound, if the routine expands keys.
  const uint8_t* message;
  const uint8_t* context;  // For XMSS signing, idx_sig ‖ auth, whatever `context_size` says.
  uint8_t* signature;
  uint16_t message_size;
  uint16_t signature_size;  // For signing, the size of the buffer.
  uint8_t context_size;
  uint8_t form;
  bool prehashed;
  bool digested;  // `message` holds what Scheme::digest makes of it.
};
static_assert(sizeof(Task) == 40);

// Tasks of one scheme that are launched together.
struct Wave {
  const Task* tasks;
  Outcome* outcomes;
  void* scratch;
  uint32_t count;
  const ChaChaKey* secret;
  uint64_t first_stream;  // Task i owns stream first_stream + i.
  bool deterministic;     // Ignored by schemes that have no deterministic variant.
};

// One attempt's randomness. Each purpose has its own ChaCha20 nonce, so what is published (a salt)
// says nothing about the rest.
class StreamCoins {
 public:
  GPUSIGN_HD StreamCoins(const ChaChaKey* secret, uint64_t stream)
      : secret_(secret), stream_(stream) {}

  [[nodiscard]] GPUSIGN_HD ChaChaBlock block(uint32_t purpose, uint32_t counter) const {
    return chacha20_block(*secret_, {counter, purpose, static_cast<uint32_t>(stream_),
                                     static_cast<uint32_t>(stream_ >> 32)});
  }

 private:
  const ChaChaKey* secret_;
  uint64_t stream_;
};

// The launcher's own handle for a line of work that runs in order: on CUDA, a stream.
using Queue = void*;

// One operation of one scheme, compiled for one launcher.
struct Routine {
  [[nodiscard]] size_t scratch_for(size_t tasks) const {
    return wave_bytes + (tasks + spare_tasks) * task_bytes;
  }

  size_t key_bytes;   // an expanded key
  size_t task_bytes;  // scratch for each task
  size_t wave_bytes;  // scratch however few the tasks
  void (*expand)(Queue, const KeyWave&);
  void (*run)(Queue, const Wave&);
  size_t spare_tasks = kMaxTeamsInWarp;  // Extra scratch, for when teams share a warp.
  uint32_t least_uses = 0;  // Of a busy routine: the signatures of a key that repay its expansion.
};

template <class Launcher, class Kernel>
void launch_expansion(Queue queue, const KeyWave& wave) {
  Launcher::template launch<Kernel>(queue, wave, wave.count);
}

// A scheme's routines, compiled for one launcher.
struct Kernels {
  Routine sign{};
  Routine verify{};
  // An optional verifier for keys that serve one signature. It has no `expand`: its tasks get
  // encoded keys. So only a scheme in which any bytes of the right length are a public key can
  // offer it.
  Routine verify_once{};
  // Optional routines for busy keys. They are quicker, but their keys are larger.
  Routine verify_busy{};
  Routine sign_busy{};
};

}  // namespace gpusign
