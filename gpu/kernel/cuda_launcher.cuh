// The launcher that runs a scheme's kernels on the card, and chooses the shape of each launch.
#pragma once

#include <algorithm>

#include "gpu/kernel/cuda_check.h"
#include "gpu/kernel/kernel.h"
#include "gpu/math/team.h"

namespace gpusign {

// A team of `kLanes` neighbouring threads in one warp.
template <int kLanes>
struct WarpTeam {
  static constexpr int kSize = kLanes;
  static constexpr unsigned kWholeWarp = ~0U;

  __device__ static int lane() { return threadIdx.x % kLanes; }
  __device__ static void sync() { __syncwarp(); }
  template <class T>
  __device__ static T shuffle(T value, int lane) {
    return __shfl_sync(kWholeWarp, value, lane, kLanes);
  }
  template <class T>
  __device__ static T* shuffle(T* pointer, int lane) {
    return reinterpret_cast<T*>(shuffle(reinterpret_cast<uintptr_t>(pointer), lane));
  }
  __device__ static uint32_t ballot(bool vote) {
    return __ballot_sync(kWholeWarp, vote) >> (threadIdx.x % 32 - lane()) &
           kWholeWarp >> (32 - kLanes);
  }
  __device__ static bool any_in_warp(bool vote) { return __any_sync(kWholeWarp, vote); }
};

// The threads in a block. Small blocks spread a small wave over the whole card. Where shared memory
// limits occupancy, a block is one warp, so that the least is wasted.
template <class Kernel>
inline constexpr int kBlockThreads = sizeof(typename Kernel::Shared) * (32 / Kernel::kLanes) > 8192
                                         ? 32
                                         : 64;

// How many blocks must fit in a multiprocessor's 2^16 registers; 0 leaves it to the compiler.
// It is at most 16, the most blocks that some cards hold.
template <class Kernel>
constexpr int resident_blocks() {
  if constexpr (requires { Kernel::kRegisters; }) {
    return std::min(65536 / (Kernel::kRegisters * kBlockThreads<Kernel>), 16);
  } else {
    return 0;
  }
}

template <class Kernel, class Arguments>
__global__ void __launch_bounds__(kBlockThreads<Kernel>, resident_blocks<Kernel>())
    run_kernel(const Arguments wave, const uint32_t count) {
  constexpr int kLanes = Kernel::kLanes;
  constexpr int kTeams = kBlockThreads<Kernel> / kLanes;
  const uint32_t index = blockIdx.x * kTeams + threadIdx.x / kLanes;
  if constexpr (kLanes == 1) {
    NoShared nothing;
    if (index < count) Kernel::run(SoloTeam{}, wave, index, nothing);
  } else {
    constexpr uint32_t kTeamsInWarp = 32 / kLanes;
    static_assert(kTeamsInWarp <= kMaxTeamsInWarp);
    if (index - index % kTeamsInWarp >= count) return;
    __shared__ typename Kernel::Shared shared[kTeams];
    auto& own = shared[threadIdx.x / kLanes];
    const WarpTeam<kLanes> team;
    Kernel::run(team, wave, index, own);
    if constexpr (Kernel::kSecret) {
      team.sync();
      auto* words = reinterpret_cast<volatile uint64_t*>(&own);
      for (int i = team.lane(); i < sizeof own / 8; i += kLanes) words[i] = 0;
    }
  }
}

struct CudaLauncher {
  static constexpr uint32_t kWarpSize = 32;
  static constexpr uint32_t kFewestWarps = 64;

  template <class Kernel, class Arguments>
  static void launch(Queue queue, const Arguments& wave, uint32_t count) {
    constexpr uint32_t kTeams = kBlockThreads<Kernel> / Kernel::kLanes;
    run_kernel<Kernel><<<(count + kTeams - 1) / kTeams, kBlockThreads<Kernel>, 0,
                         static_cast<cudaStream_t>(queue)>>>(wave, count);
    check_cuda(cudaGetLastError(), "launching a kernel");
  }
};

}  // namespace gpusign
