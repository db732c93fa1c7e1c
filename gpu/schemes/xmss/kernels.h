// The order in which XMSS's kernels run, for any launcher.
#pragma once

#include "gpu/schemes/xmss/sign.h"
#include "gpu/schemes/xmss/verify.h"

namespace gpusign::xmss {

template <class Launcher, class Sha>
class Launches {
 public:
  static void expand(Queue queue, const KeyJob& job) {
    Launcher::template launch<ExpandKey>(queue, job, job.wave.count);
  }

  static void sign(Queue queue, const Job& job) {
    launch<ClearCounts>(queue, job, 1);
    launch<BeginSignature>(queue, job, job.wave.count);
    launch<SortChains>(queue, job, job.chains());
    launch<DeriveSecrets<Sha>>(queue, job, groups(job.chains()));
    launch<WalkChains<Sha>>(queue, job, groups(job.chains()));
    launch<WriteChains>(queue, job, job.chains());
    verify(queue, job);
  }

  static void verify(Queue queue, Job job) {
    launch<ClearCounts>(queue, job, 1);
    launch<Unpack>(queue, job, job.wave.count);
    launch<ReadChains>(queue, job, job.chains());
    launch<WalkChains<Sha>>(queue, job, groups(job.chains()));
    for (job.level = 0; job.level < kLTreeLevels + job.height; ++job.level) {
      launch<JoinNodes<Sha>>(queue, job, groups(job.wave.count * pairs_at(job.level)));
    }
    launch<CheckRoot>(queue, job, job.wave.count);
  }

 private:
  static uint32_t groups(uint32_t pieces) { return (pieces + Sha::kWidth - 1) / Sha::kWidth; }

  template <class Step>
  static void launch(Queue queue, const Job& job, uint32_t count) {
    Launcher::template launch<JobKernel<Step>>(queue, job, count);
  }
};

template <int kHeight, class Launcher, class Sha = OneLane>
constexpr Kernels make_kernels() {
  using L = Launches<Launcher, Sha>;
  return {{sizeof(Key), sizeof(TaskScratch), sizeof(ChainCounts),
           [](Queue queue, const KeyWave& wave) {
             L::expand(queue, {wave, kHeight, true});
           },
           [](Queue queue, const Wave& wave) {
             L::sign(queue, {wave, kHeight, 0});
           }},
          {sizeof(Key), sizeof(TaskScratch), sizeof(ChainCounts),
           [](Queue queue, const KeyWave& wave) {
             L::expand(queue, {wave, kHeight, false});
           },
           [](Queue queue, const Wave& wave) {
             L::verify(queue, {wave, kHeight, 0});
           }}};
}

template <int kHeight>
const Kernels* cuda_kernels();

}  // namespace gpusign::xmss
