// Kernels that take their randomness from a tape, to follow another implementation's.
#pragma once

#include "gpu/schemes/falcon/kernels.h"

namespace gpusign::test {

// The 96 bits that make a candidate, and its tail.
struct Trial {
  std::array<uint32_t, 3> words;
  uint64_t tail;
};

struct Tape {
  ChaChaBlock salt;
  std::array<Trial, 2 * falcon::kCandidatesInList<falcon::Falcon1024>> trials;
};

// The wave's `secret` points at a Tape.
class TapeCoins {
 public:
  GPUSIGN_HD TapeCoins(const ChaChaKey* secret, uint64_t /*stream*/)
      : tape_(reinterpret_cast<const Tape*>(secret)) {}

  GPUSIGN_HD ChaChaBlock block(uint32_t purpose, uint32_t counter) const {
    if (purpose == falcon::kForSalt) return tape_->salt;
    if (purpose == falcon::kForTails) {
      const uint64_t tail = tape_->trials[counter].tail;
      return {static_cast<uint32_t>(tail), static_cast<uint32_t>(tail >> 32)};
    }
    ChaChaBlock words;
    for (uint32_t i = 0, at = 16 * counter; i < 16; ++i, ++at) {
      words[i] = tape_->trials[at / 3].words[at % 3];
    }
    return words;
  }

 private:
  const Tape* tape_;
};

// One call of SamplerZ, made for both parts of a pair.
struct SamplerCall {
  static constexpr int kTrials = 32;
  double centre;
  double inverse_sigma;
  double sigma_min;
  std::array<Trial, kTrials> trials;
  Complex residual;
  std::array<gaussian::Candidate, 2 * kTrials> lists;  // scratch
};

struct ReplaySampler {
  static constexpr int kLanes = 8;
  static constexpr bool kSecret = false;
  using Shared = NoShared;

  struct Tails {
    GPUSIGN_HD uint64_t operator()(int i) const {
      return call->trials[i % SamplerCall::kTrials].tail;
    }
    const SamplerCall* call;
  };

  // The count is a multiple of kMaxTeamsInWarp.
  template <class Team>
  GPUSIGN_HD static void run(const Team& team, SamplerCall* calls, uint32_t index,
                             Shared& /*shared*/) {
    SamplerCall& call = calls[index];
    auto& lists = call.lists;
    for (int i = team.lane(); i < 2 * SamplerCall::kTrials; i += Team::kSize) {
      const auto& words = call.trials[i % SamplerCall::kTrials].words;
      lists[i] = gaussian::make_candidate(words[0], words[1], words[2]);
    }
    team.sync();
    gaussian::PairSampler<Team, Tails, SamplerCall::kTrials> sampler(team, lists.data(), {&call});
    const Complex residual = sampler.residual({call.centre, call.centre},
                                              gaussian::Width(call.inverse_sigma, call.sigma_min));
    if (team.lane() == 0) call.residual = residual;
  }
};

struct ReplayKernels {
  Routine sign_512;
  Routine sign_1024;
  void (*sample)(Queue, SamplerCall*, uint32_t count);
};

template <class Launcher>
ReplayKernels make_replay_kernels() {
  return {falcon::make_kernels<falcon::Falcon512, Launcher, TapeCoins>().sign,
          falcon::make_kernels<falcon::Falcon1024, Launcher, TapeCoins>().sign,
          [](Queue queue, SamplerCall* calls, uint32_t count) {
            Launcher::template launch<ReplaySampler>(queue, calls, count);
          }};
}

ReplayKernels cuda_replay_kernels();

}  // namespace gpusign::test
