// A team is the set of lanes that share one index of a kernel: a single thread on the CPU, a warp
// or part of one on the GPU. Cooperative code is a template over this interface:
//
//   kSize              lanes in the team, a power of two up to 32
//   lane()             this lane's number
//   sync()             makes earlier writes visible to the whole team
//   shuffle(x, lane)   the x of that lane
//   ballot(p)          bit i is lane i's p
//   any_in_warp(p)     whether p holds for any lane of any team in the warp
//
// Teams that share a warp move in step: every lane of the warp must reach each call but lane().
#pragma once

#include "gpu/base/portable.h"

namespace gpusign {

struct SoloTeam {
  static constexpr int kSize = 1;
  GPUSIGN_HD static int lane() { return 0; }
  GPUSIGN_HD static void sync() {}
  template <class T>
  GPUSIGN_HD static T shuffle(T value, int /*lane*/) {
    return value;
  }
  GPUSIGN_HD static uint32_t ballot(bool vote) { return static_cast<uint32_t>(vote); }
  GPUSIGN_HD static bool any_in_warp(bool vote) { return vote; }
};

// Calls write(p, read(p)) for this lane's places p below kCount. A group of reads goes before any
// of its writes, so that their latencies overlap.
template <int kCount, int kGroup, class Team, class Read, class Write>
GPUSIGN_HD void for_own_places(const Team& team, const Read& read, const Write& write) {
  static_assert(kCount % (kGroup * Team::kSize) == 0);
  GPUSIGN_UNROLL(1)
  for (int first = team.lane(); first < kCount; first += kGroup * Team::kSize) {
    std::array<decltype(read(0)), kGroup> values;
    GPUSIGN_UNROLL(8)
    for (int i = 0; i < kGroup; ++i) values[i] = read(first + i * Team::kSize);
    GPUSIGN_UNROLL(8)
    for (int i = 0; i < kGroup; ++i) write(first + i * Team::kSize, values[i]);
  }
}

// The sum of `value` over the team. Every lane gets it.
template <class Team, class T>
GPUSIGN_HD T team_sum(const Team& team, T value) {
  GPUSIGN_UNROLL(5)
  for (int distance = Team::kSize / 2; distance > 0; distance /= 2) {
    value += team.shuffle(value, team.lane() ^ distance);
  }
  return value;
}

}  // namespace gpusign
