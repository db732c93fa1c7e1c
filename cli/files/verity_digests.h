// fs-verity's digests of whole files. The engine hashes their blocks, on the card or in the vector
// lanes of every core, and the host the far smaller levels above.
#pragma once

#include "cli/files/probe.h"
#include "cli/job/engines.h"
#include "gpu/base/slot_pool.h"

namespace gpusign {

class VerityDigests {
 public:
  VerityDigests(const Tree& root, JobEngine& engine, const EngineOptions& options);

  // Several threads may call it at once. `files_ahead` is a guess at how many more the job has.
  void digest(HashKind hash, std::span<Probe* const> files, Tally& tally, uint64_t files_ahead);

 private:
  class Reading;
  struct Buffers {
    HostBuffer blocks;
    Batch batch;
  };

  const Tree& root_;
  JobEngine& engine_;
  WorkerPool readers_;  // More than there are cores, since some wait for the card.
  SlotPool<Buffers> buffers_;
};

}  // namespace gpusign
