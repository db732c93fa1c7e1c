// The order in which XMSS's kernels run, for any launcher.
#pragma once

#include "gpu/schemes/xmss/sign.h"
#include "gpu/schemes/xmss/verify.h"

namespace gpusign::xmss {

template <class Launcher, class Sha>
class Launches {
 public:
  static void expand(Queue queue, const KeyArgs& args) {
    Launcher::template launch<ExpandKey>(queue, args, args.wave.count);
  }

  static void sign(Queue queue, const WaveArgs& args) {
    launch<ClearCounts>(queue, args, 1);
    launch<BeginSignature>(queue, args, args.wave.count);
    launch<SortChains>(queue, args, args.chains());
    launch<DeriveWotsSecrets<Sha>>(queue, args, groups(args.chains()));
    launch<RunChains<Sha>>(queue, args, groups(args.chains()));
    launch<WriteChains>(queue, args, args.chains());
    verify(queue, args);
  }

  static void verify(Queue queue, WaveArgs args) {
    launch<ClearCounts>(queue, args, 1);
    launch<Unpack>(queue, args, args.wave.count);
    launch<ReadChains>(queue, args, args.chains());
    launch<RunChains<Sha>>(queue, args, groups(args.chains()));
    for (args.level = 0; args.level < kLTreeLevels + args.height; ++args.level) {
      launch<RandHashLevel<Sha>>(queue, args, groups(args.wave.count * pairs_at(args.level)));
    }
    launch<CheckRoot>(queue, args, args.wave.count);
  }

 private:
  static uint32_t groups(uint32_t count) { return (count + Sha::kWidth - 1) / Sha::kWidth; }

  template <class Step>
  static void launch(Queue queue, const WaveArgs& args, uint32_t count) {
    Launcher::template launch<StepKernel<Step>>(queue, args, count);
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
